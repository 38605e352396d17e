/* SPDX-License-Identifier: MIT */
#include "formats/stream/hex.h"

#include <ctype.h>
#include <inttypes.h>

struct word {
   struct text_span text;
   uint64_t value;
   unsigned digits; /* 0: not a hex number */
   bool has_prefix;
};

static struct word
take_word(struct text_span *line)
{
   struct word word = {0};

   do
      span_skip_blanks(line);
   while (span_take(line, ",") || span_take(line, "{"));
   word.text.at = line->at;
   while (line->at < line->end && (isalnum((unsigned char)*line->at) || *line->at == '_'))
      line->at++;
   word.text.end = line->at;

   struct text_span rest = word.text;
   word.has_prefix = span_take(&(struct text_span){rest.at, rest.end}, "0x");
   word.digits = span_take_hex(&rest, &word.value);
   if (word.has_prefix)
      span_take(&rest, "u"); /* as C has it */
   if (!span_is_empty(rest))
      word.digits = 0;
   return word;
}

static bool
is_dword(struct word word)
{
   return word.digits == 8 || (word.has_prefix && word.digits && word.digits < 8);
}

/* With a digit lost, doubled or mistyped. Taking it for a remark would shift all that follows. */
static bool
is_damaged_dword(struct word word)
{
   const ptrdiff_t length = word.text.end - word.text.at;
   ptrdiff_t digits = 0;
   bool has_figure = false;

   for (const char *c = word.text.at; c < word.text.end; c++) {
      digits += !!isxdigit((unsigned char)*c);
      has_figure |= isdigit((unsigned char)*c);
   }
   return !is_dword(word) && has_figure && length >= 6 && digits + word.has_prefix >= length - 1;
}

static unsigned
count_dwords(struct text_span line)
{
   unsigned count = 0;

   while (is_dword(take_word(&line)))
      count++;
   return count;
}

/* "ADDRESS:", or as a debugger prints it, "ADDRESS <symbol+16>:". Dwords must follow. */
static bool
take_address(struct text_span *line, uint64_t *address)
{
   struct text_span rest = *line;
   const struct word word = take_word(&rest);

   if (!word.digits || !(span_take(&rest, "<") ? span_find(&rest, ">:") : span_take(&rest, ":")))
      return false;
   if (!count_dwords(rest))
      return false;

   *line = rest;
   *address = word.value;
   return true;
}

/* What a kernel's log puts first: "[ 12.345]", "[drm]", or anything up to "ib[4]=". */
static void
skip_log_prefix(struct text_span *line)
{
   struct text_span rest = *line;

   if (is_dword(take_word(&(struct text_span){rest.at, rest.end})) || span_take(&rest, "#"))
      return;
   if (span_find(&rest, "] =")) {
      span_take(&rest, "=");
      *line = rest;
      return;
   }
   while (span_take(&rest, "[") && span_find(&rest, "]"))
      *line = rest;
}

/* As xxd and hexdump print by default. The offset would pass for a dword. */
static bool
shows_bytes(struct text_span line)
{
   const bool has_offset = take_word(&line).digits >= 6;

   span_take(&line, ":");
   const struct word first = take_word(&line), second = take_word(&line);
   return has_offset && !first.has_prefix && (first.digits == 2 || first.digits == 4) &&
          second.digits == first.digits;
}

/* Without a colon, an address column shows only in that it counts the bytes of each line. */
static bool
finds_bare_addresses(struct line_reader lines)
{
   uint64_t expected = 0;
   bool is_second = false;

   for (struct text_span line; line_reader_next(&lines, &line);) {
      const struct word first = take_word(&line);
      const unsigned count = count_dwords(line);

      if (is_second && first.digits)
         return first.value == expected;
      if (!count && is_dword(first))
         return false;
      if (count && first.digits) {
         expected = first.value + 4ull * count;
         is_second = true;
      }
   }
   return false;
}

void
hex_reader_init(struct hex_reader *reader, const struct input *input, uint64_t origin)
{
   *reader = (struct hex_reader){.next = origin, .origin = origin, .run_end = STREAM_NO_END};
   line_reader_init(&reader->lines, input);
   reader->has_bare_addresses = finds_bare_addresses(reader->lines);
}

void
hex_reader_finish(struct hex_reader *reader)
{
   gt_array_finish(&reader->dwords);
   gt_array_finish(&reader->runs);
}

static void
add_dword(struct hex_reader *reader, uint32_t dword)
{
   const uint64_t address = reader->next & STREAM_ADDRESS_MASK;

   if (address != reader->run_end)
      need_memory(gt_array_push(&reader->runs, (struct hex_run){address, reader->dwords.count}));
   need_memory(gt_array_push(&reader->dwords, dword));
   gt_array_last(&reader->runs)->count++;
   reader->run_end = reader->next = address + 4;
}

/* Moves the line to its first dword, if it has any. */
static void
take_lead(struct hex_reader *reader, struct text_span *line)
{
   uint64_t address;

   skip_log_prefix(line);
   if (take_address(line, &address)) {
      reader->next = reader->origin + address;
   } else if (reader->has_bare_addresses) {
      const struct word first = take_word(line);
      if (first.digits)
         reader->next = reader->origin + first.value;
      else
         line->at = line->end;
   }
}

bool
hex_reader_add_line(struct hex_reader *reader, struct text_span line)
{
   const char *path = reader->lines.input->path;

   if (reader->has_bare_addresses && line.end - line.at == 1 && *line.at == '*') {
      gt_message("%s, line %" PRIu64 ": repeated lines were left out; run od or hexdump with -v",
                 path, reader->lines.number);
      return false;
   }
   take_lead(reader, &line);

   /* Mesa repeats a dword in the remark after it, but in the other spelling. */
   struct word word = take_word(&line);
   const bool has_prefix = word.has_prefix;
   for (; is_dword(word) && word.has_prefix == has_prefix; word = take_word(&line))
      add_dword(reader, word.value);

   if (reader->dwords.count && word.has_prefix == has_prefix && is_damaged_dword(word)) {
      gt_message("%s, line %" PRIu64 ": %.*s is not a dword of eight hex digits", path,
                 reader->lines.number, (int)MIN2(word.text.end - word.text.at, 40), word.text.at);
      return false;
   }
   return true;
}

void
hex_reader_fill_image(const struct hex_reader *reader, struct stream_image *image)
{
   gt_array_foreach(run, &reader->runs) {
      const uint8_t *data = (const uint8_t *)&reader->dwords.items[run->first];
      stream_image_add(image, run->address, (struct stream_bytes){data, 4ull * run->count});
   }
}

bool
hex_first_dword(const struct input *input, uint32_t *dword)
{
   struct hex_reader reader;

   hex_reader_init(&reader, input, 0);
   for (struct text_span line; line_reader_next(&reader.lines, &line) && !shows_bytes(line);) {
      take_lead(&reader, &line);

      const struct word word = take_word(&line);
      if (is_dword(word)) {
         *dword = word.value;
         return true;
      }
   }
   return false;
}
