/* SPDX-License-Identifier: MIT */
#include "device.h"
#include "sqtt/marks.h"

#define BLOCK_QUERIES 512

/* Takes back the queries of everything that has returned. */
static void
recycle(struct command_pool *pool)
{
   for (struct gt_link *link = gt_stack_take(&pool->returned), *next; link; link = next) {
      struct recording *recording = container_of(link, struct recording, link);

      gt_array_foreach(block, &recording->blocks)
         pool->free_blocks.items[pool->free_blocks.count++] = *block;
      recording->blocks.count = 0;

      next = link->next;
      link->next = pool->free_recordings;
      pool->free_recordings = link;
   }
}

struct recording *
recording_create(struct command_pool *pool)
{
   recycle(pool);

   struct recording *recording;
   if (pool->free_recordings) {
      recording = container_of(pool->free_recordings, struct recording, link);
      pool->free_recordings = recording->link.next;
   } else if (!(recording = calloc(1, sizeof(*recording)))) {
      return NULL;
   }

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
   if (!recording || --recording->references)
      return;

   gt_array_foreach(secondary, &recording->secondaries)
      recording_unref(*secondary);
   if (unlikely(recording->marks))
      marks_destroy(recording->marks);
   gt_stack_push(&recording->pool->returned, &recording->link);
}

void
recordings_finish(struct command_pool *pool)
{
   recycle(pool);

   while (pool->free_recordings) {
      struct recording *recording = container_of(pool->free_recordings, struct recording, link);
      pool->free_recordings = recording->link.next;

      gt_array_finish(&recording->entries);
      gt_array_finish(&recording->text);
      gt_array_finish(&recording->secondaries);
      gt_array_finish(&recording->blocks);
      gt_array_finish(&recording->ranges);
      free(recording);
   }

   gt_array_foreach(block, &pool->free_blocks)
      pool->device->vk.DestroyQueryPool(pool->device->handle, block->pool, NULL);
   gt_array_finish(&pool->free_blocks);
}

static bool
add_block(struct recording *recording)
{
   static const VkQueryPoolCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType = VK_QUERY_TYPE_TIMESTAMP,
      .queryCount = BLOCK_QUERIES,
   };
   struct command_pool *pool = recording->pool;
   struct device *device = pool->device;
   struct query_block block = {.used = BLOCK_QUERIES};

   if (!gt_array_reserve(&recording->blocks, 1))
      return false;

   /* Scripts refer to a block for as long as the device lasts, so it must always have a way back.
    */
   if (pool->free_blocks.count)
      block = pool->free_blocks.items[--pool->free_blocks.count];
   else if (gt_array_reserve(&pool->free_blocks, pool->block_count + 1) &&
            device->vk.CreateQueryPool(device->handle, &info, NULL, &block.pool) == VK_SUCCESS)
      pool->block_count++;
   else
      return false;

   /* Where the host resets at all, it keeps every query beyond `used` clean. */
   if (device->extras.usable[EXTRA_HOST_QUERY_RESET] && block.used)
      device->vk.ResetQueryPool(device->handle, block.pool, 0, block.used);

   recording->blocks.items[recording->blocks.count++] = (struct query_block){block.pool, 0};
   return true;
}

static bool
open_range(struct recording *recording, uint32_t views)
{
   const bool fits =
      recording->blocks.count && gt_array_last(&recording->blocks)->used + views <= BLOCK_QUERIES;

   recording->room = 0;
   if (!gt_array_reserve(&recording->ranges, 1) || !(fits || add_block(recording))) {
      recording->why_unstamped = GT_LOSS_MEMORY;
      return false;
   }

   struct query_block *block = recording->open_block = gt_array_last(&recording->blocks);
   recording->open_range = &recording->ranges.items[recording->ranges.count++];
   *recording->open_range = (struct query_range){block->pool, block->used, 0};
   recording->room = BLOCK_QUERIES - block->used;
   return true;
}

struct stamp
recording_add_stamp(struct recording *recording, uint32_t views)
{
   if ((!recording->room || views > 1) && !open_range(recording, views))
      return (struct stamp){.number = STAMP_MISSING};

   const struct stamp stamp = recording_take_next_stamp(recording);

   /* Some drivers never make the queries of the further views available: no range holds them. */
   if (views > 1) {
      recording->open_block->used += views - 1;
      recording->room = 0;
   }
   return stamp;
}
