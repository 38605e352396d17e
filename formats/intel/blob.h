/* SPDX-License-Identifier: MIT */

/*
 * A buffer as a hang dump prints it. It is unpacked only when a walk comes to it.
 *
 * The kernel's ascii85 is not the usual one: it encodes the values of dwords, so
 * a stock routine would swap their bytes.
 */
#pragma once

#include "formats/stream/lines.h"
#include "formats/stream/walk.h"

enum blob_encoding {
   BLOB_ASCII85,
   BLOB_ASCII85_ZLIB,
   BLOB_HEX_LINES, /* "offset : value" */
};

struct blob {
   enum blob_encoding encoding;
   struct text_span first, rest; /* the first line's data, and the lines below it */
   struct line_style style;
   uint64_t line;
   uint64_t address;
   uint64_t stated_size; /* 0: the dump does not say */
   unsigned error;       /* an errno: the kernel could not capture it, and there is no text */

   /* After unpacking. What came before any damage is kept. */
   bool is_unpacked, is_over_limit;
   const char *damage; /* completes "the buffer ...", or NULL */
   uint8_t *data;
   size_t size, capacity;
};

bool blob_is_hex_line(struct text_span line);

/* Whether the line could be a piece of ascii85, and no other line of a dump. */
bool blob_is_ascii85_line(struct text_span line);

/* Sets the text: `first`, the end of the reader's last line, and the lines that continue it. */
void blob_take_text(struct blob *blob, struct text_span first, struct line_reader *lines);

/* Takes its size from `bytes_left`. */
void blob_unpack(struct blob *blob, uint64_t *bytes_left);
void blob_finish(struct blob *blob);
