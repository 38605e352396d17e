/* SPDX-License-Identifier: MIT */

/* Allocations, and the resources that lend them a name. */
#include "core/memory.h"
#include "hooks/hooks.h"

VKAPI_ATTR VkResult VKAPI_CALL
hook_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.AllocateMemory(handle, info, allocator, memory);
   if (result != VK_SUCCESS)
      return result;

   struct object *object = object_add(&device->objects, OBJECT_MEMORY, (uint64_t)*memory, 0);
   const uint32_t heap = device->memory.memoryTypes[info->memoryTypeIndex].heapIndex;
   if (object)
      gt_allocation_init(&object->allocation, device->heaps[heap], info->allocationSize);
   return result;
}

VKAPI_ATTR void VKAPI_CALL
hook_FreeMemory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
   struct vulkan_device *device = device_of(handle);

   pthread_mutex_lock(&device->objects.keep_lock);
   struct object *object = gt_map_remove(&device->objects.maps[OBJECT_MEMORY], (uint64_t)memory);
   pthread_mutex_unlock(&device->objects.keep_lock);

   if (object)
      gt_allocation_finish(&object->allocation);
   free(object);
   device->vk.FreeMemory(handle, memory, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
   struct vulkan_device *device = device_of(handle);

   memory_note_binding(device, OBJECT_BUFFER, (uint64_t)buffer, memory);
   return device->vk.BindBufferMemory(handle, buffer, memory, offset);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_BindImageMemory(VkDevice handle, VkImage image, VkDeviceMemory memory, VkDeviceSize offset)
{
   struct vulkan_device *device = device_of(handle);

   memory_note_binding(device, OBJECT_IMAGE, (uint64_t)image, memory);
   return device->vk.BindImageMemory(handle, image, memory, offset);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_BindBufferMemory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo *infos)
{
   struct vulkan_device *device = device_of(handle);

   for (uint32_t i = 0; i < count; i++)
      memory_note_binding(device, OBJECT_BUFFER, (uint64_t)infos[i].buffer, infos[i].memory);
   return device->vk.BindBufferMemory2(handle, count, infos);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_BindImageMemory2(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo *infos)
{
   struct vulkan_device *device = device_of(handle);

   for (uint32_t i = 0; i < count; i++)
      memory_note_binding(device, OBJECT_IMAGE, (uint64_t)infos[i].image, infos[i].memory);
   return device->vk.BindImageMemory2(handle, count, infos);
}
