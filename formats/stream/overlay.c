/* SPDX-License-Identifier: MIT */
#include "formats/stream/overlay.h"

#include "formats/stream/input.h"

#define BLOCK_DWORDS 64u
#define MAX_BLOCKS ((STREAM_OVERLAY_MAX_MIB << 20) / (4 * BLOCK_DWORDS))

struct block {
   uint64_t known, unknown; /* a bit for each dword that was stored */
   uint32_t values[BLOCK_DWORDS];
};

static uint64_t
key_of(uint64_t dword)
{
   return dword / BLOCK_DWORDS + 1;
}

static uint64_t
digest_of(const struct block *block, uint64_t dword)
{
   const unsigned index = dword % BLOCK_DWORDS;

   if (block->unknown >> index & 1)
      return stream_mix(stream_mix(0, dword), UINT64_MAX);
   return block->known >> index & 1 ? stream_mix(stream_mix(0, dword), block->values[index]) : 0;
}

void
stream_overlay_finish(struct stream_overlay *overlay)
{
   gt_map_finish(&overlay->blocks, free);
}

bool
stream_overlay_store(struct stream_overlay *overlay, const struct stream_store *store)
{
   for (uint32_t i = 0; i < store->count; i++) {
      const uint64_t dword = store->address / 4 + i;
      const uint64_t bit = 1ull << dword % BLOCK_DWORDS;
      struct block *block = gt_map_get(&overlay->blocks, key_of(dword));

      if (!block) {
         if (overlay->blocks.count == MAX_BLOCKS)
            return false;
         block = calloc(1, sizeof(*block));
         need_memory(block && gt_map_put(&overlay->blocks, key_of(dword), block));
      }

      overlay->digest ^= digest_of(block, dword);
      if (store->values) {
         block->values[dword % BLOCK_DWORDS] = store->values[i];
         block->known |= bit;
         block->unknown &= ~bit;
      } else {
         block->unknown |= bit;
      }
      overlay->digest ^= digest_of(block, dword);
   }
   return true;
}

bool
stream_overlay_apply(struct stream_overlay *overlay, uint64_t address, uint32_t *dwords,
                     uint32_t count)
{
   bool is_known = true;

   for (uint32_t done = 0; overlay->blocks.count && done < count;) {
      const uint64_t dword = address / 4 + done;
      const unsigned first = dword % BLOCK_DWORDS, part = MIN2(count - done, BLOCK_DWORDS - first);
      const struct block *block = gt_map_get(&overlay->blocks, key_of(dword));

      for (unsigned i = 0; block && i < part; i++) {
         if (block->unknown >> (first + i) & 1)
            is_known = false;
         else if (block->known >> (first + i) & 1)
            dwords[done + i] = block->values[first + i];
      }
      done += part;
   }
   return is_known;
}
