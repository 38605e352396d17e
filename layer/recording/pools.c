/* SPDX-License-Identifier: MIT */

/* What the layer keeps for each of the program's command pools and command buffers. */
#include "recording/recording.h"

struct gt_map command_buffers;

struct command_buffer *
command_buffer_of(VkCommandBuffer handle)
{
   struct command_buffer *buffer = gt_map_get(&command_buffers, (uintptr_t)handle);
   return unlikely(!buffer) ? &device_of(handle)->pools->untracked : buffer;
}

void
command_buffer_set_name(uint64_t handle, struct gt_name *name)
{
   struct command_buffer *buffer = gt_map_get(&command_buffers, handle);
   if (buffer)
      buffer->name = name;
}

void
command_buffer_track(struct command_pool *pool, VkCommandBuffer handle, bool is_primary)
{
   struct command_buffer *buffer = calloc(1, sizeof(*buffer));
   if (!buffer || !gt_array_reserve(&pool->buffers, 1) ||
       !gt_map_put(&command_buffers, (uintptr_t)handle, buffer)) {
      free(buffer);
      return;
   }

   buffer->handle = handle;
   buffer->device = pool->device;
   buffer->pool = pool;
   buffer->is_primary = is_primary;
   buffer->index_in_pool = pool->buffers.count++;
   *gt_array_last(&pool->buffers) = buffer;
}

void
command_buffer_drop_recording(struct command_buffer *buffer)
{
   recording_unref(buffer->recording);
   buffer->recording = NULL;
}

void
command_buffer_forget(VkCommandBuffer handle)
{
   struct command_buffer *buffer = gt_map_remove(&command_buffers, (uintptr_t)handle);
   if (!buffer)
      return;

   struct command_pool *pool = buffer->pool;
   struct command_buffer *moved = pool->buffers.items[--pool->buffers.count];
   assert(pool->buffers.items[buffer->index_in_pool] == buffer);
   pool->buffers.items[buffer->index_in_pool] = moved;
   moved->index_in_pool = buffer->index_in_pool;

   command_buffer_drop_recording(buffer);
   free(buffer);
}

static void
forget_all_buffers(struct command_pool *pool)
{
   while (pool->buffers.count)
      command_buffer_forget(pool->buffers.items[0]->handle);
}

struct command_pool *
command_pool_take(struct vulkan_device *device, const struct family *family)
{
   struct command_pools *pools = device->pools;

   pthread_mutex_lock(&pools->lock);
   struct command_pool **link = &pools->parked;
   while (*link && (*link)->family != family)
      link = &(*link)->next_parked;

   struct command_pool *pool = *link;
   if (pool) {
      *link = pool->next_parked;
   } else if ((pool = calloc(1, sizeof(*pool)))) {
      pool->device = device;
      pool->family = family;
      pool->next_made = pools->made;
      pools->made = pool;
   }
   pthread_mutex_unlock(&pools->lock);
   return pool;
}

void
command_pool_park(struct command_pool *pool)
{
   struct command_pools *pools = pool->device->pools;

   forget_all_buffers(pool);
   recordings_trim(pool);
   pthread_mutex_lock(&pools->lock);
   pool->next_parked = pools->parked;
   pools->parked = pool;
   pthread_mutex_unlock(&pools->lock);
}

void
command_pools_finish(struct vulkan_device *device)
{
   /* A primary holds recordings of other pools, so all must let go before any is freed. */
   for (struct command_pool *pool = device->pools->made; pool; pool = pool->next_made)
      forget_all_buffers(pool);

   for (struct command_pool *pool = device->pools->made, *next; pool; pool = next) {
      next = pool->next_made;
      recordings_trim(pool);
      gt_array_finish(&pool->buffers);
      free(pool);
   }
   gt_map_finish(&device->pools->by_handle, NULL);
}
