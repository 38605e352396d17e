/* SPDX-License-Identifier: MIT */

/*
 * Scans text that has been through a mail program or a bug tracker. Line ends,
 * indentation, quote marks, empty lines, spacing, colours and letter case
 * do not matter.
 */
#pragma once

#include "formats/stream/input.h"

struct text_span {
   const char *at, *end;
};

/* How the lines are written, as far as those before have shown. */
struct line_style {
   char separator;
   bool is_tightly_quoted; /* with no blank after the marks */
   unsigned quote_depth;

   /* Optional, and the caller's to set: for what stands between the quote marks and the text. */
   void (*skip_prefix)(struct text_span *line);
};

/* A copy reads ahead without moving the original. */
struct line_reader {
   const struct input *input;
   struct text_span rest;
   uint64_t number; /* of the last line, from 1 */
   size_t released;
   struct line_style style;
};

void line_reader_init(struct line_reader *reader, const struct input *input);

/* The next line that is not empty, trimmed. */
bool line_reader_next(struct line_reader *reader, struct text_span *line);

/* Whether the input is text, and its first 2 MiB hold one of the phrases. NULL ends them. */
bool text_holds(const struct input *input, const char *const *phrases);

/* Outside ASCII, a dump holds only no-break spaces and byte order marks where this is asked. */
static inline bool
is_blank(char c)
{
   return (unsigned char)c <= ' ' || (unsigned char)c >= 0x80;
}

static inline bool
span_is_empty(struct text_span span)
{
   return span.at == span.end;
}

void span_skip_blanks(struct text_span *span);

/* Moves past a terminal's code for a colour, or for clearing the line, if one is next. */
bool span_skip_colour(struct text_span *span);

/* Copies the text without its colours, and cuts it to fit. */
void span_copy(char *out, size_t size, struct text_span span);

/* These skip blanks first, and move the span only if they succeed. */

/* A space in the phrase stands for any number of blanks. */
bool span_take(struct text_span *span, const char *phrase);

/* Moves past the phrase, if it starts within the first few hundred bytes. */
bool span_find(struct text_span *span, const char *phrase);

/* A number of at most 16 hex digits, with or without 0x. Returns how many it has. */
unsigned span_take_hex(struct text_span *span, uint64_t *value);

/* A number of at most nine decimal digits. */
bool span_take_decimal(struct text_span *span, unsigned *value);
