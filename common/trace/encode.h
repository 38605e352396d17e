/* SPDX-License-Identifier: MIT */

/*
 * A protobuf encoder. Each function appends at the cursor and advances it;
 * the caller makes sure that there is room.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "trace/schema.h"
#include "util/text.h"

/* Longer text is cut. This bounds the size of a packet. */
#define PB_MAX_TEXT 1024

static GT_INLINE void
pb_varint(uint8_t **cursor, uint64_t value)
{
   uint8_t *out = *cursor;
   for (; unlikely(value >= 0x80); value >>= 7)
      *out++ = value | 0x80;
   *out++ = value;
   *cursor = out;
}

static GT_INLINE void
pb_uint(uint8_t **cursor, unsigned field, uint64_t value)
{
   pb_varint(cursor, field << 3 | PB_WIRE_VARINT);
   pb_varint(cursor, value);
}

#define PB_LOW_BITS 28

/* The first four bytes of a longer varint. That of `value >> PB_LOW_BITS`, never 0, must follow. */
static GT_INLINE void
pb_varint_low(uint8_t **cursor, uint64_t value)
{
   /* Spreads the bits to seven a byte, by halves. */
   uint32_t bytes = value & 0xfffffff;
   bytes += 3 * (bytes & 0x0fffc000);
   bytes += bytes & 0x3f803f80;
   bytes = htole32(bytes | 0x80808080);
   *cursor = mempcpy(*cursor, &bytes, sizeof(bytes));
}

static inline void
pb_text(uint8_t **cursor, unsigned field, const char *text)
{
   size_t length = strlen(text);
   char fitted[PB_MAX_TEXT + 1];

   if (unlikely(length > PB_MAX_TEXT)) {
      length = gt_text_fit(fitted, sizeof(fitted), text);
      text = fitted;
   }
   pb_varint(cursor, field << 3 | PB_WIRE_BYTES);
   pb_varint(cursor, length);
   *cursor = mempcpy(*cursor, text, length);
}

/* The same bytes for a short constant, which the compiler then stores whole. */
static GT_INLINE void
pb_literal(uint8_t **cursor, unsigned field, const char *text)
{
   pb_varint(cursor, field << 3 | PB_WIRE_BYTES);
   pb_varint(cursor, strlen(text));
   *cursor = mempcpy(*cursor, text, strlen(text));
}

/* Starts a nested message, with one byte for its length. Returns what pb_close() needs. */
static GT_INLINE uint8_t *
pb_open(uint8_t **cursor, unsigned field)
{
   pb_varint(cursor, field << 3 | PB_WIRE_BYTES);
   return ++*cursor;
}

/* Eight decimal digits, as numbers, the first in the lowest byte. Divides all parts at once. */
static GT_INLINE uint64_t
pb_eight_digits(uint32_t number)
{
   const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
   const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
   const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
   const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
   return tens | (twos - 10 * tens) << 8;
}

static GT_INLINE void
pb_put_digits(uint8_t **cursor, uint32_t number, bool with_zeroes)
{
   const uint64_t digits = pb_eight_digits(number);
   const unsigned zeroes = with_zeroes ? 0 : __builtin_ctzll(digits | 1ull << 56) / 8;
   const uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * zeroes);

   memcpy(*cursor, &text, sizeof(text));
   *cursor += 8 - zeroes;
}

/* A number as text, many times faster than printf. Needs room for eight digits in any case. */
static GT_INLINE void
pb_decimal(uint8_t **cursor, unsigned field, uint64_t number)
{
   const uint64_t eight = 100000000, sixteen = eight * eight;
   uint8_t *body = pb_open(cursor, field);

   if (likely(number < eight)) {
      pb_put_digits(cursor, number, false);
   } else {
      if (number >= sixteen)
         pb_put_digits(cursor, number / sixteen, false);
      pb_put_digits(cursor, number / eight % eight, number >= sixteen);
      pb_put_digits(cursor, number % eight, true);
   }
   body[-1] = *cursor - body;
}

#define PB_MAX_SHORT 127

/* For a message of at most that many bytes. */
static GT_INLINE void
pb_close_short(uint8_t **cursor, uint8_t *body)
{
   body[-1] = *cursor - body;
}

#define PB_MAX_NESTED (1u << 21)

/* For one of fewer than that many. */
static GT_INLINE void
pb_close(uint8_t **cursor, uint8_t *body)
{
   const size_t length = *cursor - body;
   if (likely(length <= PB_MAX_SHORT)) {
      body[-1] = length;
      return;
   }

   const unsigned more = length < 0x4000 ? 1 : 2;
   uint8_t *prefix = body - 1;
   memmove(body + more, body, length);
   pb_varint(&prefix, length);
   *cursor += more;
}
