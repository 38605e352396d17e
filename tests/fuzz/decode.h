/* SPDX-License-Identifier: MIT */

/* What the targets of `gputap decode` share. */
#pragma once

#include "decode/formats.h"
#include "decode/view.h"

/* The size picks the view and the options, so that an input stays a file that the command takes. */
static inline void
fuzz_decode(const uint8_t *data, size_t size, struct stream_options options)
{
   struct decode_view *view = size % 3 ? text_view_create(stdout) : json_view_create(stdout);

   if (size % 5 == 0)
      view = stats_view_create(view);
   options.keeps_going = size % 7 < 3;
   options.nesting = size % 11 < 3 ? STREAM_NESTING_ON : STREAM_NESTING_AS_CAPTURED;

   view->listing.dwords_left = 4000;
   decode_input(&(struct input){"input", data, size}, &options, &view->listing);
   view->destroy(view);
}
