/* SPDX-License-Identifier: MIT */

/* What a stream has stored, laid over the memory that was captured. All zeroes is empty. */
#pragma once

#include "util/map.h"

#define STREAM_OVERLAY_MAX_MIB 256u

struct stream_store {
   uint64_t address;
   uint32_t count;
   const uint32_t *values; /* NULL: only the GPU knows them */
};

struct stream_overlay {
   struct gt_map blocks;
   uint64_t digest; /* of the contents, whatever order they were stored in */
};

void stream_overlay_finish(struct stream_overlay *overlay);

/* False past STREAM_OVERLAY_MAX_MIB. */
bool stream_overlay_store(struct stream_overlay *overlay, const struct stream_store *store);

/* Patches dwords that were read from `address`. False if one of them is no longer known. */
bool stream_overlay_apply(struct stream_overlay *overlay, uint64_t address, uint32_t *dwords,
                          uint32_t count);

/* Adds a word to a hash. gt_hash() takes a byte at a time, too slow for every command. */
static inline uint64_t
stream_mix(uint64_t hash, uint64_t word)
{
   hash = (hash ^ word ^ 0x2545f4914f6cdd1dull) * 0x9e3779b97f4a7c15ull;
   hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ull;
   return hash ^ hash >> 29;
}
