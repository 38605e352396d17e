/* SPDX-License-Identifier: MIT */
#include "formats/stream/log_prefix.h"

#include <ctype.h>

#define MAX_PART 100

static bool
is_at_word_end(struct text_span text)
{
   return span_is_empty(text) || is_blank(*text.at);
}

static bool
is_one_of(char c, const char *set)
{
   return c && strchr(set, c);
}

/* "[ 88.1]", "[Sun Mar  1 12:00:07 2026]" or "[drm:function [xe]]". */
static bool
take_bracket(struct text_span *text)
{
   unsigned depth = 0;

   if (span_is_empty(*text) || *text->at != '[')
      return false;

   for (const char *c = text->at; c < text->end && c < text->at + MAX_PART; c++) {
      depth += (*c == '[') - (*c == ']');
      if (!depth) {
         text->at = c + 1;
         return true;
      }
      if (!isalnum((unsigned char)*c) && !is_blank(*c) && !is_one_of(*c, "[].:,+-_"))
         break;
   }
   return false;
}

/* A level such as "<3>", and brackets, with nothing between them. */
static bool
take_tags(struct text_span *text)
{
   unsigned level, count = 0;

   if (span_take(text, "<")) {
      if (!span_take_decimal(text, &level) || !span_take(text, ">"))
         return false;
      count++;
   }
   while (take_bracket(text))
      count++;
   return count;
}

/* A date, a time of day or a PCI address. */
static bool
take_figures(struct text_span *text)
{
   const char *const start = text->at;
   unsigned separators = 0;

   for (; !is_at_word_end(*text) && text->at < start + MAX_PART; text->at++) {
      if (!isxdigit((unsigned char)*text->at) && !is_one_of(*text->at, ":-.,+TZ"))
         return false;
      separators += is_one_of(*text->at, ":-");
   }
   return separators >= 2 && text->at - start >= 8 && isdigit((unsigned char)*start);
}

/* "GT0:", or "Capture 1.7:" where xe numbers the lines of a long dump. */
static bool
take_numbered(struct text_span *text)
{
   unsigned number;

   return (span_take(text, "GT") || span_take(text, "Tile") || span_take(text, "Capture")) &&
          span_take_decimal(text, &number) &&
          (!span_take(text, ".") || span_take_decimal(text, &number)) && span_take(text, ":");
}

/* Markdown eats the stars of *ERROR*, and a colour can come between a word and its colon. */
static bool
take_fixed(struct text_span *text)
{
   return span_take(text, "xe") || span_take(text, "i915") || span_take(text, "*ERROR*") ||
          span_take(text, "_ERROR_") || span_take(text, "ERROR") ||
          (span_take(text, ":") && !span_is_empty(*text));
}

/* Of dmesg -x: "kern  :err   :". */
static bool
take_facility(struct text_span *text)
{
   return span_take(text, "kern :") && span_find(text, ":");
}

/* Syslog's date and host come in too many forms to take apart. */
static bool
take_up_to_kernel(struct text_span *text)
{
   struct text_span start = {text->at, text->at + MIN2(text->end - text->at, MAX_PART)};

   if (!span_find(&start, "kernel:"))
      return false;
   text->at = start.at;
   return true;
}

/* Of /dev/kmsg: level, sequence number, time and flags. */
static void
skip_record_head(struct text_span *line)
{
   struct text_span rest = *line;
   uint64_t number;

   for (unsigned i = 0; i < 3; i++) {
      if (!span_take_hex(&rest, &number) || !span_take(&rest, ","))
         return;
   }
   if (span_take(&rest, "-") && span_find(&rest, ";"))
      *line = rest;
}

static bool
take_part(struct text_span *line)
{
   static bool (*const parts[])(struct text_span *) = {
      take_tags, take_figures, take_numbered, take_fixed, take_facility, take_up_to_kernel,
   };

   span_skip_blanks(line);
   for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
      struct text_span rest = *line;

      if (parts[i](&rest) && is_at_word_end(rest)) {
         *line = rest;
         return true;
      }
   }
   return false;
}

void
span_skip_log_prefix(struct text_span *line)
{
   const char *const start = line->at;

   skip_record_head(line);
   while (take_part(line))
      continue;

   /* A tab, as rsyslog and /dev/kmsg spell it. */
   while (line->at > start && (span_take(line, "#011") || span_take(line, "\\x09")))
      continue;
   span_skip_blanks(line);
}
