/* SPDX-License-Identifier: MIT */
#include "formats/stream/lines.h"

#include <ctype.h>

/* Longer lines are data. */
#define MAX_SEARCH 512

#define MAX_COLOUR 24

#define MAX_TEXT_ABOVE (2u << 20)

void
line_reader_init(struct line_reader *reader, const struct input *input)
{
   const char *text = (const char *)input->data;
   const size_t sample = MIN2(input->size, 1u << 16);

   *reader = (struct line_reader){
      .input = input,
      .rest = {text, text + input->size},
      .style.separator = !memchr(text, '\n', sample) && memchr(text, '\r', sample) ? '\r' : '\n',
   };
}

/* A line can be a gigabyte long, and need not stay resident while its end is sought. */
static const char *
find_line_end(struct line_reader *reader)
{
   for (const char *at = reader->rest.at; at < reader->rest.end;) {
      const size_t part = MIN2(reader->rest.end - at, 1 << 20);
      const char *end = memchr(at, reader->style.separator, part);

      stream_input_advance(reader->input, &reader->released,
                           at - (const char *)reader->input->data);
      if (end)
         return end;
      at += part;
   }
   return reader->rest.end;
}

static void
trim_end(struct text_span *line)
{
   for (;;) {
      while (line->end > line->at && (unsigned char)line->end[-1] <= ' ')
         line->end--;

      const size_t reach = MIN2(line->end - line->at, MAX_COLOUR);
      const char *const escape = memrchr(line->end - reach, '\033', reach);
      struct text_span code = {escape, line->end};
      if (!escape || !span_skip_colour(&code) || !span_is_empty(code))
         return;
      line->end = escape;
   }
}

static bool
has_several_words(struct text_span text)
{
   for (const char *c = text.at; c < text.end && c < text.at + MAX_SEARCH; c++) {
      if (is_blank(*c))
         return true;
   }
   return false;
}

/*
 * '>' is a digit of ascii85 too. So where no blank follows the marks and the rest is
 * one word, only as many go as the last line of several words had.
 */
static void
skip_quote_marks(struct line_style *style, struct text_span *line)
{
   struct text_span rest = *line;
   unsigned depth = 0, spaced = 0;

   while (!span_is_empty(rest) && (*rest.at == '>' || *rest.at == '|')) {
      depth++;
      if (++rest.at < rest.end && is_blank(*rest.at)) {
         span_skip_blanks(&rest);
         *line = rest;
         spaced = depth;
      }
   }

   if (has_several_words(rest)) {
      style->quote_depth = depth;
      style->is_tightly_quoted = depth > spaced;
      *line = rest;

      /* Markdown's fence, without the line end that it needs. */
      while (span_take(line, "`"))
         span_skip_blanks(line);
   } else if (style->is_tightly_quoted || span_is_empty(rest)) {
      line->at += CLAMP(style->quote_depth, spaced, depth) - spaced;
   }
}

bool
line_reader_next(struct line_reader *reader, struct text_span *line)
{
   while (!span_is_empty(reader->rest)) {
      *line = (struct text_span){reader->rest.at, find_line_end(reader)};
      reader->rest.at = line->end + (line->end < reader->rest.end);
      reader->number++;

      trim_end(line);
      span_skip_blanks(line);
      skip_quote_marks(&reader->style, line);
      if (reader->style.skip_prefix)
         reader->style.skip_prefix(line);
      if (!span_is_empty(*line))
         return true;
   }
   return false;
}

bool
text_holds(const struct input *input, const char *const *phrases)
{
   struct input start = *input;
   struct line_reader reader;

   start.size = MIN2(start.size, MAX_TEXT_ABOVE);
   line_reader_init(&reader, &start);
   if (!stream_input_is_text(input))
      return false;

   for (struct text_span line; line_reader_next(&reader, &line);) {
      for (const char *const *phrase = phrases; *phrase; phrase++) {
         if (span_find(&line, *phrase))
            return true;
      }
   }
   return false;
}

void
span_skip_blanks(struct text_span *span)
{
   while (span->at < span->end && is_blank(*span->at)) {
      if (*span->at++ != '\033')
         continue;

      /* A terminal's colour code ends with a letter. */
      while (span->at < span->end && *span->at >= '0' && *span->at <= '[' &&
             !isalpha((unsigned char)*span->at))
         span->at++;
      span->at += span->at < span->end && isalpha((unsigned char)*span->at);
   }
}

bool
span_skip_colour(struct text_span *span)
{
   if (span->end - span->at < 3 || span->at[0] != '\033' || span->at[1] != '[')
      return false;

   const char *c = span->at + 2;
   while (c < span->end && *c >= '0' && *c <= ';')
      c++;
   if (c == span->end || (*c != 'm' && *c != 'K'))
      return false;
   span->at = c + 1;
   return true;
}

void
span_copy(char *out, size_t size, struct text_span span)
{
   size_t length = 0;

   while (!span_is_empty(span) && length + 1 < size) {
      if (span_skip_colour(&span))
         continue;
      if (length || (*span.at != ' ' && *span.at != '\t'))
         out[length++] = *span.at;
      span.at++;
   }
   out[length] = '\0';
}

/* Not tolower(): in a Turkish locale, I and i are different letters. */
static int
lower(char c)
{
   return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool
span_take(struct text_span *span, const char *phrase)
{
   struct text_span rest = *span;

   span_skip_blanks(&rest);
   for (; *phrase; phrase++) {
      while (span_skip_colour(&rest))
         continue;
      if (*phrase == ' ')
         span_skip_blanks(&rest);
      else if (span_is_empty(rest) || lower(*rest.at++) != lower(*phrase))
         return false;
   }
   *span = rest;
   return true;
}

bool
span_find(struct text_span *span, const char *phrase)
{
   const char *const last = span->at + MIN2(span->end - span->at, MAX_SEARCH);

   for (const char *at = span->at; at < last; at++) {
      struct text_span rest = {at, span->end};
      if (lower(*at) == lower(*phrase) && span_take(&rest, phrase)) {
         *span = rest;
         return true;
      }
   }
   return false;
}

unsigned
span_take_hex(struct text_span *span, uint64_t *value)
{
   struct text_span rest = *span;
   uint64_t number = 0;
   unsigned digits = 0;

   span_skip_blanks(&rest);
   span_take(&rest, "0x");
   for (; rest.at < rest.end && isxdigit((unsigned char)*rest.at); rest.at++) {
      if (++digits > 16)
         return 0;
      number = number << 4 | (*rest.at <= '9' ? *rest.at - '0' : lower(*rest.at) - 'a' + 10);
   }
   if (digits) {
      *span = rest;
      *value = number;
   }
   return digits;
}

bool
span_take_decimal(struct text_span *span, unsigned *value)
{
   struct text_span rest = *span;
   unsigned number = 0, digits = 0;

   span_skip_blanks(&rest);
   for (; rest.at < rest.end && isdigit((unsigned char)*rest.at); rest.at++) {
      if (++digits > 9)
         return false;
      number = 10 * number + (*rest.at - '0');
   }
   if (digits) {
      *span = rest;
      *value = number;
   }
   return digits;
}
