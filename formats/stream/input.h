/* SPDX-License-Identifier: MIT */

/* How the decoders of command streams read an input. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/input.h"
#include "formats/need.h"
#include "util/text.h"

/* For a reader that has come as far as `position`. `released` starts as 0, and may be ahead. */
static inline void
stream_input_advance(const struct input *input, size_t *released, size_t position)
{
   if (position >= *released + (4u << 20)) {
      input_release(input, input->data + *released, position - *released);
      *released = position;
   }
}

/* Streams are full of zero bytes. A log can have a stray one. */
static inline bool
stream_input_is_text(const struct input *input)
{
   const size_t sample = MIN2(input->size, 4096);
   size_t zeroes = 0;

   for (size_t i = 0; i < sample; i++)
      zeroes += !input->data[i];
   return zeroes <= sample / 256 + (sample >= 64);
}

static inline uint32_t
stream_dword_at(const uint8_t *bytes, size_t index)
{
   uint32_t dword;
   memcpy(&dword, bytes + 4 * index, sizeof(dword));
   return dword;
}
