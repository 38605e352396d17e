/* SPDX-License-Identifier: MIT */

/* The program's command pools and command buffers, from creation to destruction. */
#include "hooks/hooks.h"
#include "recording/recording.h"

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkCommandPool *created)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateCommandPool(handle, info, allocator, created);
   if (result != VK_SUCCESS || info->queueFamilyIndex >= device->family_count)
      return result;

   struct command_pool *pool = command_pool_take(device, &device->families[info->queueFamilyIndex]);
   if (pool) {
      pool->is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
      if (!gt_map_put(&device->pools->by_handle, (uint64_t)*created, pool))
         command_pool_park(pool);
   }
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyCommandPool(VkDevice handle, VkCommandPool destroyed,
                        const VkAllocationCallbacks *allocator)
{
   struct vulkan_device *device = device_of(handle);
   struct command_pool *pool = gt_map_remove(&device->pools->by_handle, (uint64_t)destroyed);

   if (pool)
      command_pool_park(pool);
   device->vk.DestroyCommandPool(handle, destroyed, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_ResetCommandPool(VkDevice handle, VkCommandPool reset, VkCommandPoolResetFlags flags)
{
   struct vulkan_device *device = device_of(handle);
   struct command_pool *pool = gt_map_get(&device->pools->by_handle, (uint64_t)reset);

   for (uint32_t i = 0; pool && i < pool->buffers.count; i++)
      command_buffer_drop_recording(pool->buffers.items[i]);
   if (pool && flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT)
      recordings_trim(pool);
   return device->vk.ResetCommandPool(handle, reset, flags);
}

VKAPI_ATTR void VKAPI_CALL
hook_TrimCommandPool(VkDevice handle, VkCommandPool trimmed, VkCommandPoolTrimFlags flags)
{
   struct vulkan_device *device = device_of(handle);
   struct command_pool *pool = gt_map_get(&device->pools->by_handle, (uint64_t)trimmed);

   if (pool)
      recordings_trim(pool);
   device->vk.TrimCommandPool(handle, trimmed, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   if (buffer->pool)
      command_buffer_drop_recording(buffer);
   if (buffer->pool && flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT)
      recordings_trim(buffer->pool);
   return buffer->device->vk.ResetCommandBuffer(handle, flags);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                            VkCommandBuffer *allocated)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.AllocateCommandBuffers(handle, info, allocated);
   struct command_pool *pool = gt_map_get(&device->pools->by_handle, (uint64_t)info->commandPool);

   for (uint32_t i = 0; result == VK_SUCCESS && pool && i < info->commandBufferCount; i++)
      command_buffer_track(pool, allocated[i], info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY);
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                        const VkCommandBuffer *freed)
{
   for (uint32_t i = 0; i < count; i++)
      command_buffer_forget(freed[i]);
   device_of(handle)->vk.FreeCommandBuffers(handle, pool, count, freed);
}
