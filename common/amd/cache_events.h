/* SPDX-License-Identifier: MIT */

/* The hardware events from which a cache's hit rate follows, from GFX10 on. They are RADV's. */
#pragma once

#include "amd/chip.h"

enum amd_cache {
   AMD_CACHE_INSTRUCTION,
   AMD_CACHE_SCALAR,
   AMD_CACHE_L0,
   AMD_CACHE_L1,
   AMD_CACHE_L2,
   AMD_CACHE_COUNT,
};

/* The parts of the chip that count, with the numbers that an .rgp file has for them. */
enum amd_block {
   AMD_BLOCK_SQ = 6,
   AMD_BLOCK_TCP = 10,
   AMD_BLOCK_GL1C = 35,
   AMD_BLOCK_GL2C = 38,
   AMD_BLOCK_SQ_WGP = 49,
};

/* A cache's requests are the sum of the events that say so, over all instances; its misses too. */
struct amd_cache_event {
   enum amd_cache cache;
   enum amd_block block;
   uint16_t id;
   bool is_request, is_miss;
};

#define AMD_MAX_CACHE_EVENTS 12

/* Those of one block follow each other. */
struct amd_cache_events {
   struct amd_cache_event items[AMD_MAX_CACHE_EVENTS];
   unsigned count;
};

/* There are none before GFX10. */
struct amd_cache_events amd_cache_events(enum amd_level level);
