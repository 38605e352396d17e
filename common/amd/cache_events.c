/* SPDX-License-Identifier: MIT */
#include "amd/cache_events.h"

/* clang-format off */
static const struct cache_event_ids {
   enum amd_block sq;
   uint16_t scalar_hits, instruction_hits;
   uint16_t l0[2], l1[2], l2[2]; /* requests and misses */
} generations[AMD_LEVEL_COUNT] = {
   [AMD_GFX10] =   {AMD_BLOCK_SQ,     0x14f, 0x12c, {0x9, 0x12}, {0xe, 0x12}, {0x3, 0x23}},
   [AMD_GFX10_3] = {AMD_BLOCK_SQ,     0x14f, 0x12c, {0x9, 0x12}, {0xe, 0x12}, {0x3, 0x2b}},
   [AMD_GFX11] =   {AMD_BLOCK_SQ_WGP, 0x126, 0x10e, {0x9, 0x11}, {0xe, 0x12}, {0x3, 0x2b}},
   [AMD_GFX11_5] = {AMD_BLOCK_SQ_WGP, 0x126, 0x10e, {0x9, 0x11}, {0xe, 0x12}, {0x3, 0x2b}},
   [AMD_GFX12] =   {AMD_BLOCK_SQ_WGP, 0x146, 0x12e, {0x9, 0x11}, {0},         {0x3, 0x2a}},
};
/* clang-format on */

static void
add_pair(struct amd_cache_events *events, enum amd_cache cache, enum amd_block block,
         const uint16_t ids[2])
{
   for (unsigned i = 0; ids[0] && i < 2; i++)
      events->items[events->count++] =
         (struct amd_cache_event){cache, block, ids[i], .is_request = i == 0, .is_miss = i == 1};
}

/* SQ has no event for a request. After its hits come its misses, and its duplicate misses. */
static void
add_outcomes(struct amd_cache_events *events, enum amd_cache cache, enum amd_block block,
             uint16_t hits)
{
   for (unsigned i = 0; hits && i < 3; i++)
      events->items[events->count++] =
         (struct amd_cache_event){cache, block, hits + i, .is_request = true, .is_miss = i > 0};
}

struct amd_cache_events
amd_cache_events(enum amd_level level)
{
   const struct cache_event_ids *ids = &generations[level];
   struct amd_cache_events events = {0};

   add_pair(&events, AMD_CACHE_L0, AMD_BLOCK_TCP, ids->l0);
   add_outcomes(&events, AMD_CACHE_SCALAR, ids->sq, ids->scalar_hits);
   add_outcomes(&events, AMD_CACHE_INSTRUCTION, ids->sq, ids->instruction_hits);
   add_pair(&events, AMD_CACHE_L1, AMD_BLOCK_GL1C, ids->l1);
   add_pair(&events, AMD_CACHE_L2, AMD_BLOCK_GL2C, ids->l2);
   return events;
}
