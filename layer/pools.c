/* SPDX-License-Identifier: MIT */

/* Follows the program's command pools and command buffers from creation to destruction. */
#include "device.h"

static struct gt_map buffers;

struct command_buffer *
command_buffer_of(VkCommandBuffer handle)
{
   struct command_buffer *buffer = gt_map_get(&buffers, (uintptr_t)handle);
   return unlikely(!buffer) ? &device_of(handle)->untracked : buffer;
}

void
command_buffer_set_name(uint64_t handle, struct gt_name *name)
{
   struct command_buffer *buffer = gt_map_get(&buffers, handle);
   if (buffer)
      buffer->name = name;
}

static void
track_buffer(struct command_pool *pool, VkCommandBuffer handle, bool is_primary)
{
   struct command_buffer *buffer = calloc(1, sizeof(*buffer));
   if (!buffer || !gt_array_reserve(&pool->buffers, 1) ||
       !gt_map_put(&buffers, (uintptr_t)handle, buffer)) {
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

static void
drop_recording(struct command_buffer *buffer)
{
   recording_unref(buffer->recording);
   buffer->recording = NULL;
}

static void
forget_buffer(VkCommandBuffer handle)
{
   struct command_buffer *buffer = gt_map_remove(&buffers, (uintptr_t)handle);
   if (!buffer)
      return;

   struct command_pool *pool = buffer->pool;
   struct command_buffer *moved = pool->buffers.items[--pool->buffers.count];
   pool->buffers.items[buffer->index_in_pool] = moved;
   moved->index_in_pool = buffer->index_in_pool;

   drop_recording(buffer);
   free(buffer);
}

static void
forget_all_buffers(struct command_pool *pool)
{
   while (pool->buffers.count)
      forget_buffer(pool->buffers.items[0]->handle);
}

struct command_pool *
command_pool_take(struct device *device, const struct family *family)
{
   struct command_pools *pools = &device->pools;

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

static void
park(struct command_pool *pool)
{
   struct command_pools *pools = &pool->device->pools;

   forget_all_buffers(pool);
   recordings_trim(pool);
   pthread_mutex_lock(&pools->lock);
   pool->next_parked = pools->parked;
   pools->parked = pool;
   pthread_mutex_unlock(&pools->lock);
}

void
command_pools_finish(struct device *device)
{
   /* A primary holds recordings of other pools, so all must let go before any is freed. */
   for (struct command_pool *pool = device->pools.made; pool; pool = pool->next_made)
      forget_all_buffers(pool);

   for (struct command_pool *pool = device->pools.made, *next; pool; pool = next) {
      next = pool->next_made;
      recordings_trim(pool);
      gt_array_finish(&pool->buffers);
      free(pool);
   }
   gt_map_finish(&device->pools.by_handle, NULL);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkCommandPool *created)
{
   struct device *device = device_of(handle);
   const VkResult result = device->vk.CreateCommandPool(handle, info, allocator, created);
   if (result != VK_SUCCESS || info->queueFamilyIndex >= device->family_count)
      return result;

   struct command_pool *pool = command_pool_take(device, &device->families[info->queueFamilyIndex]);
   if (pool) {
      pool->is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
      if (!gt_map_put(&device->pools.by_handle, (uint64_t)*created, pool))
         park(pool);
   }
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyCommandPool(VkDevice handle, VkCommandPool destroyed,
                        const VkAllocationCallbacks *allocator)
{
   struct device *device = device_of(handle);
   struct command_pool *pool = gt_map_remove(&device->pools.by_handle, (uint64_t)destroyed);

   if (pool)
      park(pool);
   device->vk.DestroyCommandPool(handle, destroyed, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_ResetCommandPool(VkDevice handle, VkCommandPool reset, VkCommandPoolResetFlags flags)
{
   struct device *device = device_of(handle);
   struct command_pool *pool = gt_map_get(&device->pools.by_handle, (uint64_t)reset);

   for (uint32_t i = 0; pool && i < pool->buffers.count; i++)
      drop_recording(pool->buffers.items[i]);
   if (pool && flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT)
      recordings_trim(pool);
   return device->vk.ResetCommandPool(handle, reset, flags);
}

VKAPI_ATTR void VKAPI_CALL
hook_TrimCommandPool(VkDevice handle, VkCommandPool trimmed, VkCommandPoolTrimFlags flags)
{
   struct device *device = device_of(handle);
   struct command_pool *pool = gt_map_get(&device->pools.by_handle, (uint64_t)trimmed);

   if (pool)
      recordings_trim(pool);
   device->vk.TrimCommandPool(handle, trimmed, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   if (buffer->pool)
      drop_recording(buffer);
   if (buffer->pool && flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT)
      recordings_trim(buffer->pool);
   return buffer->device->vk.ResetCommandBuffer(handle, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                            VkCommandBuffer *allocated)
{
   struct device *device = device_of(handle);
   const VkResult result = device->vk.AllocateCommandBuffers(handle, info, allocated);
   struct command_pool *pool = gt_map_get(&device->pools.by_handle, (uint64_t)info->commandPool);

   for (uint32_t i = 0; result == VK_SUCCESS && pool && i < info->commandBufferCount; i++)
      track_buffer(pool, allocated[i], info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY);
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                        const VkCommandBuffer *freed)
{
   for (uint32_t i = 0; i < count; i++)
      forget_buffer(freed[i]);
   device_of(handle)->vk.FreeCommandBuffers(handle, pool, count, freed);
}
