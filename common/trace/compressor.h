/* SPDX-License-Identifier: MIT */

/*
 * --compress, for a process that writes its own file. Under `record` the command compresses,
 * after the run. The layers link no zlib, so this loads the system's.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False, after a message, if there is none. */
bool gt_compressor_init(void);

/*
 * Returns the block's packets, compressed, and changes the size. They last until the next call.
 * The first packet of a segment stays as it is: by that a trace is recognised.
 */
const char *gt_compress_block(const char *block, size_t *size, bool begins_segment);
