/* SPDX-License-Identifier: MIT */
#include "recording/recording.h"

#include "util/hash.h"

static struct recording *
take_cached(struct command_pool *pool)
{
   struct gt_link *link =
      pool->free_recordings ? pool->free_recordings : gt_stack_take(&pool->returned);
   if (!link)
      return NULL;

   pool->free_recordings = link->next;
   return container_of(link, struct recording, link);
}

struct recording *
recording_create(struct command_pool *pool)
{
   struct recording *recording = take_cached(pool);
   if (!recording && !(recording = calloc(1, sizeof(*recording))))
      return NULL;

   *recording = (struct recording){
      .pool = pool,
      .references = 1,
      .why_unstamped = GT_LOSS_NO_PLACE,
      .opening = STAMP_MISSING,
      .closing = STAMP_MISSING,
      .entries = {recording->entries.items, 0, recording->entries.capacity},
      .text = {recording->text.items, 0, recording->text.capacity},
      .secondaries = {recording->secondaries.items, 0, recording->secondaries.capacity},
      .blocks = {recording->blocks.items, 0, recording->blocks.capacity},
      .ranges = {recording->ranges.items, 0, recording->ranges.capacity},
   };
   return recording;
}

void
recording_unref(struct recording *recording)
{
   assert(!recording || recording->references);
   if (!recording || --recording->references)
      return;

   gt_array_foreach(secondary, &recording->secondaries)
      recording_unref(*secondary);
   for (unsigned id = 0; id < INSTRUMENT_COUNT; id++) {
      if (unlikely(recording->state[id]))
         recording->pool->device->instruments[id]->recording_released(recording->state[id]);
   }
   gt_array_foreach(block, &recording->blocks)
      query_store_take_back(recording->pool->device, *block);
   gt_stack_push(&recording->pool->returned, &recording->link);
}

void
recording_leave_unstamped(struct recording *recording, enum gt_loss why)
{
   recording->stamped = false;
   recording->room = 0;
   recording->why_unstamped = why;
}

void
recording_end(struct recording *recording, bool is_primary)
{
   uint64_t hash = GT_HASH_START + (is_primary << 1 | recording->has_simultaneous_flag);

   gt_array_foreach(block, &recording->blocks)
      hash = gt_hash_word(gt_hash_word(hash, (uintptr_t)*block), (*block)->next);

   /* A query's pool decides its width. */
   gt_array_foreach(range, &recording->ranges)
      hash = gt_hash_word(gt_hash_word(hash, (uint64_t)range->pool),
                          (uint64_t)range->first << 32 | range->count);
   recording->layout = hash;
}

void
recordings_trim(struct command_pool *pool)
{
   for (struct recording *recording; (recording = take_cached(pool));) {
      gt_array_finish(&recording->entries);
      gt_array_finish(&recording->text);
      gt_array_finish(&recording->secondaries);
      gt_array_finish(&recording->blocks);
      gt_array_finish(&recording->ranges);
      free(recording);
   }
}

static bool
add_block(struct recording *recording, uint32_t views)
{
   struct query_block *block =
      gt_array_reserve(&recording->blocks, 1)
         ? query_store_lend(recording->pool->device,
                            query_class_for_stamps(recording->blocks.count, views))
         : NULL;

   if (block)
      recording->open_block = recording->blocks.items[recording->blocks.count++] = block;
   return block != NULL;
}

static bool
open_range(struct recording *recording, uint32_t views)
{
   const struct query_block *block = recording->open_block;
   const bool fits = block && block->next + views <= block->end;

   recording->room = 0;
   if (!gt_array_reserve(&recording->ranges, 1) || !(fits || add_block(recording, views))) {
      recording->why_unstamped = GT_LOSS_MEMORY;
      return false;
   }

   block = recording->open_block;
   recording->open_range = &recording->ranges.items[recording->ranges.count++];
   *recording->open_range = (struct query_range){block->pool, block->next, 0, 1};
   recording->room = block->end - block->next;
   return true;
}

struct stamp
recording_add_stamp(struct recording *recording, uint32_t views)
{
   assert(views >= 1 && views <= 32);
   if ((!recording->room || views > 1) && !open_range(recording, views))
      return (struct stamp){.number = STAMP_MISSING};

   const struct stamp stamp = recording_take_next_stamp(recording);

   /* Some drivers never make the queries of the further views available: no range holds them. */
   if (views > 1) {
      recording->open_block->next += views - 1;
      recording->room = 0;
   }
   return stamp;
}
