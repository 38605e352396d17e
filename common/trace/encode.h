/* SPDX-License-Identifier: MIT */

/*
 * A protobuf encoder. Each function appends at the cursor and advances it;
 * the caller makes sure that there is room.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "trace/schema.h"

/* Longer text is cut. This bounds the size of a packet. */
#define PB_MAX_TEXT 1024

static inline void
pb_varint(uint8_t **cursor, uint64_t value)
{
   uint8_t *out = *cursor;
   for (; value >= 0x80; value >>= 7)
      *out++ = value | 0x80;
   *out++ = value;
   *cursor = out;
}

static inline void
pb_uint(uint8_t **cursor, unsigned field, uint64_t value)
{
   pb_varint(cursor, field << 3 | PB_WIRE_VARINT);
   pb_varint(cursor, value);
}

static inline void
pb_text(uint8_t **cursor, unsigned field, const char *text)
{
   const size_t length = strnlen(text, PB_MAX_TEXT);
   pb_varint(cursor, field << 3 | PB_WIRE_BYTES);
   pb_varint(cursor, length);
   *cursor = mempcpy(*cursor, text, length);
}

/* Starts a nested message, with one byte for its length. Returns what pb_close() needs. */
static inline uint8_t *
pb_open(uint8_t **cursor, unsigned field)
{
   pb_varint(cursor, field << 3 | PB_WIRE_BYTES);
   return ++*cursor;
}

static inline void
pb_close(uint8_t **cursor, uint8_t *body)
{
   const size_t length = *cursor - body;
   if (length < 0x80) {
      body[-1] = length;
      return;
   }

   const unsigned more = length < 0x4000 ? 1 : 2;
   uint8_t *prefix = body - 1;
   memmove(body + more, body, length);
   pb_varint(&prefix, length);
   *cursor += more;
}
