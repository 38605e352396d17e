/* SPDX-License-Identifier: MIT */

/* The program's own pipeline statistics, which ours must keep out of. */
#include "hooks/hooks.h"
#include "recording/commands.h"

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateQueryPool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                     const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateQueryPool(handle, info, allocator, pool);

   /* Any other kind is remembered, so that a lack of memory errs on the safe side. */
   if (result == VK_SUCCESS && info->queryType != VK_QUERY_TYPE_PIPELINE_STATISTICS)
      object_add(&device->objects, OBJECT_HARMLESS_QUERY_POOL, (uint64_t)*pool, 0);
   return result;
}

static struct command_buffer *
before_query(VkCommandBuffer handle, VkQueryPool pool, bool begins)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   if (buffer->recording &&
       !object_find(&buffer->device->objects, OBJECT_HARMLESS_QUERY_POOL, (uint64_t)pool)) {
      command_before_boundary(buffer);
      buffer->at.has_program_statistics = begins;
   }
   command_untimed(buffer, GAP_BRIEF);
   return buffer;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                   VkQueryControlFlags flags)
{
   before_query(handle, pool, true)->device->vk.CmdBeginQuery(handle, pool, query, flags);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                             VkQueryControlFlags flags, uint32_t index)
{
   before_query(handle, pool, true)
      ->device->vk.CmdBeginQueryIndexedEXT(handle, pool, query, flags, index);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query)
{
   before_query(handle, pool, false)->device->vk.CmdEndQuery(handle, pool, query);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdEndQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query, uint32_t index)
{
   before_query(handle, pool, false)->device->vk.CmdEndQueryIndexedEXT(handle, pool, query, index);
}
