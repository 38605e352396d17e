/* SPDX-License-Identifier: MIT */

/* A window that slides over a payload, and unpacks it if need be. What it has passed is released.
 */
#pragma once

#include <zstd.h>

#include "formats/rgp/capture.h"

/* A decoder may look this far past the last token that it takes. */
#define TT_LOOKAHEAD_BYTES 4096

struct tt_window {
   struct tt_bytes bytes; /* more than the lookahead; or the last, with as many zeroes after them */
   uint64_t offset;       /* of the bytes, in the unpacked payload */
   bool is_last;
   const char *error; /* why the payload ended early, or NULL */

   const struct input *input;
   const struct tt_payload *payload;
   uint8_t *buffer;
   ZSTD_DCtx *zstd;
   size_t taken, released; /* of the payload's bytes in the file */
};

void tt_window_init(struct tt_window *window, const struct input *input,
                    const struct tt_payload *payload);
void tt_window_finish(struct tt_window *window);

/* Drops the first bytes, and takes in as many. Not for the last window. */
void tt_window_slide(struct tt_window *window, size_t bytes);
