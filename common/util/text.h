/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

/* Direction overrides and line separators, with which a name could pass for another. */
static inline bool
gt_reorders_text(unsigned character)
{
   return character == 0x61c || character == 0x200e || character == 0x200f ||
          (character >= 0x2028 && character <= 0x202e) ||
          (character >= 0x2066 && character <= 0x2069);
}

/*
 * Copies text for a terminal. What the locale cannot print (control
 * characters, invalid sequences) becomes \xNN, and so does what reorders text.
 * Cuts the text to fit.
 */
void gt_text_escape(char *out, size_t size, const char *text);

/* Writes "gputap: ", the escaped message and a newline to stderr, in one write. */
void gt_message(const char *format, ...) GT_PRINTF(1, 2);

/* With GPUTAP_DEBUG=1, the same for a decision that a layer has taken. Not for hot paths. */
void gt_debug(const char *format, ...) GT_PRINTF(1, 2);

/* The length of the text, cut to at most `limit` bytes between two UTF-8 characters. */
size_t gt_text_prefix(const char *text, size_t limit);

#define GT_LEAST_FIT 16

/*
 * Copies text into `size` bytes and returns its length there. One that does
 * not fit ends in an ellipsis and a hash of the whole, so that two of them stay apart.
 */
size_t gt_text_fit(char *out, size_t size, const char *text);
