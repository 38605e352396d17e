/* SPDX-License-Identifier: MIT */
#include "formats/stream/lines.h"

#include <ctype.h>

/* Longer lines are data. */
#define MAX_SEARCH 512

#define MAX_TEXT_ABOVE (2u << 20)

void
line_reader_init(struct line_reader *reader, const struct input *input)
{
   const char *text = (const char *)input->data;
   const size_t sample = MIN2(input->size, 1u << 16);

   *reader = (struct line_reader){
      .input = input,
      .rest = {text, text + input->size},
      .separator = !memchr(text, '\n', sample) && memchr(text, '\r', sample) ? '\r' : '\n',
   };
}

/* A line can be a gigabyte long, and need not stay resident while its end is sought. */
static const char *
find_line_end(struct line_reader *reader)
{
   for (const char *at = reader->rest.at; at < reader->rest.end;) {
      const size_t part = MIN2(reader->rest.end - at, 1 << 20);
      const char *end = memchr(at, reader->separator, part);

      stream_input_advance(reader->input, &reader->released,
                           at - (const char *)reader->input->data);
      if (end)
         return end;
      at += part;
   }
   return reader->rest.end;
}

bool
line_reader_next(struct line_reader *reader, struct text_span *line)
{
   while (!span_is_empty(reader->rest)) {
      *line = (struct text_span){reader->rest.at, find_line_end(reader)};
      reader->rest.at = line->end + (line->end < reader->rest.end);
      reader->number++;

      while (line->end > line->at && (unsigned char)line->end[-1] <= ' ')
         line->end--;
      span_skip_blanks(line);
      while (line->end - line->at > 1 && line->at[0] == '>' && is_blank(line->at[1])) {
         line->at++;
         span_skip_blanks(line);
      }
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
