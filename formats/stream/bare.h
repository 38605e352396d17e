/* SPDX-License-Identifier: MIT */

/* A stream with no container around it: a buffer's bytes, or its dwords in hex. */
#pragma once

#include "formats/stream/hex.h"
#include "formats/stream/listing.h"

struct stream_bare {
   const char *name;
   const char *engine; /* or NULL */
   const char *device; /* or NULL */
   const struct stream_dialect *dialect;
   unsigned level;
   bool has_size; /* the end of the buffer ends the stream, as no command does */

   /* Optional. Sees each line of hex text before it is read, and may move hex->next. */
   void (*before_line)(struct stream_bare *bare, struct hex_reader *hex, struct text_span line);
};

/* False if it has none. */
bool stream_bare_first_dword(const struct input *input, uint32_t *dword);

/* False after a message. */
bool stream_list_bare(struct stream_listing *listing, struct stream_bare *bare,
                      const struct input *input, const struct stream_options *options);
