/* SPDX-License-Identifier: MIT */

/* Semaphores and events, as far as it takes to say what stalled work is waiting for. */
#include "clock/host.h"
#include "hooks/hooks.h"
#include "recording/commands.h"

static struct object *
remember(struct vulkan_device *device, enum object_kind kind, uint64_t handle)
{
   struct object *object = object_add(&device->objects, kind, handle, 0);
   if (object)
      object->created = gt_now();
   return object;
}

static void
forget(struct vulkan_device *device, enum object_kind kind, uint64_t handle)
{
   pthread_mutex_lock(&device->objects.keep_lock);
   object_remove(&device->objects, kind, handle);
   pthread_mutex_unlock(&device->objects.keep_lock);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateSemaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                     const VkAllocationCallbacks *allocator, VkSemaphore *semaphore)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateSemaphore(handle, info, allocator, semaphore);
   const VkSemaphoreTypeCreateInfo *type =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);

   struct object *object =
      result == VK_SUCCESS ? remember(device, OBJECT_SEMAPHORE, (uint64_t)*semaphore) : NULL;
   if (object)
      object->is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroySemaphore(VkDevice handle, VkSemaphore semaphore,
                      const VkAllocationCallbacks *allocator)
{
   struct vulkan_device *device = device_of(handle);

   forget(device, OBJECT_SEMAPHORE, (uint64_t)semaphore);
   device->vk.DestroySemaphore(handle, semaphore, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateEvent(VkDevice handle, const VkEventCreateInfo *info,
                 const VkAllocationCallbacks *allocator, VkEvent *event)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateEvent(handle, info, allocator, event);

   if (result == VK_SUCCESS)
      remember(device, OBJECT_EVENT, (uint64_t)*event);
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyEvent(VkDevice handle, VkEvent event, const VkAllocationCallbacks *allocator)
{
   struct vulkan_device *device = device_of(handle);

   forget(device, OBJECT_EVENT, (uint64_t)event);
   device->vk.DestroyEvent(handle, event, allocator);
}

static struct object *
find_event(struct vulkan_device *device, VkEvent event)
{
   return object_find(&device->objects, OBJECT_EVENT, (uint64_t)event);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_SetEvent(VkDevice handle, VkEvent event)
{
   struct vulkan_device *device = device_of(handle);
   struct object *object = find_event(device, event);

   if (object)
      object->set_until = UINT64_MAX;
   return device->vk.SetEvent(handle, event);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_ResetEvent(VkDevice handle, VkEvent event)
{
   struct vulkan_device *device = device_of(handle);
   struct object *object = find_event(device, event);

   if (object && object->set_until == UINT64_MAX)
      object->set_until = gt_now();
   return device->vk.ResetEvent(handle, event);
}

static struct command_buffer *
before_set(VkCommandBuffer handle, VkEvent event)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   struct object *object = find_event(buffer->device, event);

   if (object)
      object->is_set_by_device = true;
   command_untimed(buffer, GAP_BRIEF);
   return buffer;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages)
{
   before_set(handle, event)->device->vk.CmdSetEvent(handle, event, stages);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info)
{
   before_set(handle, event)->device->vk.CmdSetEvent2(handle, event, info);
}

/* An event that a command sets is only late if earlier work is, so it needs no entry. */
static struct command_buffer *
before_wait(VkCommandBuffer handle, uint32_t count, const VkEvent *events)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   command_untimed(buffer, GAP_WORK);
   for (uint32_t i = 0; buffer->recording && i < count; i++) {
      const struct object *object = find_event(buffer->device, events[i]);
      struct entry *entry =
         object && !object->is_set_by_device ? command_add_entry(buffer, ENTRY_EVENT_WAIT) : NULL;

      if (entry) {
         entry->event = (uint64_t)events[i];
         buffer->recording->has_event_wait = true;
      }
   }
   return buffer;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                   VkPipelineStageFlags from, VkPipelineStageFlags to, uint32_t memory_count,
                   const VkMemoryBarrier *memory, uint32_t buffer_count,
                   const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                   const VkImageMemoryBarrier *images)
{
   before_wait(handle, count, events)
      ->device->vk.CmdWaitEvents(handle, count, events, from, to, memory_count, memory,
                                 buffer_count, buffers, image_count, images);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                    const VkDependencyInfo *infos)
{
   before_wait(handle, count, events)->device->vk.CmdWaitEvents2(handle, count, events, infos);
}
