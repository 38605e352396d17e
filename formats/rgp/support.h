/* SPDX-License-Identifier: MIT */

/* What the reader's files share: bounded reads of little-endian bytes, and small containers. */
#pragma once

#include <assert.h>
#include <endian.h>
#include <string.h>

#include "formats/need.h"
#include "util/array.h"
#include "util/map.h"
#include "util/text.h"

#define tt_push(array, ...) need_memory(gt_array_push(array, __VA_ARGS__))

static inline void *
tt_allocate(size_t count, size_t size)
{
   void *memory = calloc(MAX2(count, 1), size);
   need_memory(memory);
   return memory;
}

/* A map from any number to a number that is not 0. */
static inline uint32_t
tt_map_get(struct gt_map *map, uint64_t key)
{
   return (uintptr_t)gt_map_get(map, key ? key : UINT64_MAX);
}

static inline void
tt_map_put(struct gt_map *map, uint64_t key, uint32_t value)
{
   need_memory(gt_map_put(map, key ? key : UINT64_MAX, (void *)(uintptr_t)value));
}

/* Bits `high` to `low`, both included, as hardware manuals write them. */
static inline uint64_t
tt_bits(uint64_t word, unsigned high, unsigned low)
{
   return word >> low & ((2ull << (high - low)) - 1);
}

static inline uint64_t
tt_load(const uint8_t *from)
{
   uint64_t word;
   memcpy(&word, from, sizeof(word));
   return le64toh(word);
}

struct tt_bytes {
   const uint8_t *data;
   size_t size;
};

/* As much of that range as there is. */
static inline struct tt_bytes
tt_slice(struct tt_bytes bytes, uint64_t offset, uint64_t size)
{
   offset = MIN2(offset, bytes.size);
   return (struct tt_bytes){bytes.data + offset, MIN2(size, bytes.size - offset)};
}

/* A field of up to 8 bytes. 0 if it lies outside. */
static inline uint64_t
tt_field(struct tt_bytes bytes, uint64_t offset, unsigned size)
{
   assert(size <= sizeof(uint64_t));

   const struct tt_bytes field = tt_slice(bytes, offset, size);
   uint64_t word = 0;

   if (field.size == size)
      memcpy(&word, field.data, size);
   return le64toh(word);
}

#define tt_u8(bytes, offset) ((uint8_t)tt_field(bytes, offset, 1))
#define tt_u16(bytes, offset) ((uint16_t)tt_field(bytes, offset, 2))
#define tt_u32(bytes, offset) ((uint32_t)tt_field(bytes, offset, 4))
#define tt_u64(bytes, offset) tt_field(bytes, offset, 8)

/* Copies a field of `size` - 1 bytes, which need not be terminated. */
static inline void
tt_text(char *text, size_t size, struct tt_bytes bytes, uint64_t offset)
{
   const struct tt_bytes field = tt_slice(bytes, offset, size - 1);

   memcpy(text, field.data, field.size);
   text[field.size] = '\0';
}
