/* SPDX-License-Identifier: MIT */

/*
 * Reads dwords that were printed in hex. A line may open with an address or an
 * index, and end in a remark. Lines that do not open with a dword are remarks.
 *
 *    c0004600 00000407 ; EVENT_WRITE
 *    0xc0004600, 0x407,
 *    0x7f001000: c0004600 00000407
 *    000010 c0004600 00000407
 *    [drm] ib[4]=0xC0004600
 */
#pragma once

#include "formats/stream/image.h"
#include "formats/stream/lines.h"

struct hex_run {
   uint64_t address;
   uint32_t first, count; /* of the dwords */
};

struct hex_reader {
   struct line_reader lines;
   GT_ARRAY(uint32_t) dwords;
   GT_ARRAY(struct hex_run) runs;
   uint64_t next;   /* where the next dword goes, unless its line says */
   uint64_t origin; /* is added to a line's address */
   uint64_t run_end;
   bool has_bare_addresses;
};

void hex_reader_init(struct hex_reader *reader, const struct input *input, uint64_t origin);
void hex_reader_finish(struct hex_reader *reader);

/* Takes the line that reader->lines gave last. False, after a message, if it is damaged. */
bool hex_reader_add_line(struct hex_reader *reader, struct text_span line);

/* The image borrows the reader's dwords, so no line may follow. */
void hex_reader_fill_image(const struct hex_reader *reader, struct stream_image *image);

/* The first dword of a text. False if it has none. */
bool hex_first_dword(const struct input *input, uint32_t *dword);
