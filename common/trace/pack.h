/* SPDX-License-Identifier: MIT */

/* Perfetto's compressed packets, each of which holds a row of others, deflated by zlib. */
#pragma once

#include "trace/encode.h"

/* Perfetto wants a packet under 512 KB, and `top` reads 256 KiB at a time. */
#define GT_PACK_SIZE (192u << 10)

/* zlib's compress2(). */
typedef int gt_deflate(uint8_t *out, unsigned long *out_size, const uint8_t *in,
                       unsigned long in_size, int level);

/*
 * Turns whole packets into one, or copies them if that fails or gains nothing. So `out`
 * needs only their size. Returns the end of what it has written.
 */
static inline uint8_t *
gt_pack(uint8_t *out, const uint8_t *packets, size_t size, gt_deflate *deflate, int level)
{
   enum {
      HEADER_ROOM = 16,
   };
   unsigned long deflated = size - HEADER_ROOM;

   if (size <= HEADER_ROOM || size >= PB_MAX_NESTED ||
       deflate(out + HEADER_ROOM, &deflated, packets, size, level) != 0)
      return mempcpy(out, packets, size);

   uint8_t *at = out, *packet = pb_open(&at, PB_TRACE_PACKET);
   pb_varint(&at, PB_PACKET_COMPRESSED << 3 | PB_WIRE_BYTES);
   pb_varint(&at, deflated);
   at = (uint8_t *)memmove(at, out + HEADER_ROOM, deflated) + deflated;
   pb_close(&at, packet);
   return at;
}
