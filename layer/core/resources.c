/* SPDX-License-Identifier: MIT */
#include "core/resources.h"

#include <stdlib.h>

static int
find_memory_type(const struct vulkan_device *device, uint32_t allowed, VkMemoryPropertyFlags wanted)
{
   for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
      if ((allowed >> i & 1) && (device->memory.memoryTypes[i].propertyFlags & wanted) == wanted)
         return (int)i;
   }
   return -1;
}

/* The specification allows an alignment for imports of up to this. */
#define IMPORT_ALIGNMENT 65536
#define IMPORT_TYPE VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

/* Allocates the buffer's data, and narrows `needs` to what importing it allows. */
static bool
prepare_import(struct mapped_buffer *buffer, struct vulkan_device *device,
               VkMemoryRequirements *needs)
{
   VkMemoryHostPointerPropertiesEXT allowed = {
      VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};

   needs->size = (needs->size + IMPORT_ALIGNMENT - 1) / IMPORT_ALIGNMENT * IMPORT_ALIGNMENT;
   buffer->data = aligned_alloc(IMPORT_ALIGNMENT, needs->size);
   if (!buffer->data || device->vk.GetMemoryHostPointerPropertiesEXT(
                           device->handle, IMPORT_TYPE, buffer->data, &allowed) != VK_SUCCESS)
      return false;

   needs->memoryTypeBits &= allowed.memoryTypeBits;
   return true;
}

static bool
back_with_memory(struct mapped_buffer *buffer, struct vulkan_device *device)
{
   const VkMemoryPropertyFlags coherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

   VkMemoryRequirements needs;
   device->vk.GetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
   const bool imports = device->extras.usable[EXTRA_HOST_MEMORY];
   if (imports && !prepare_import(buffer, device, &needs))
      return false;

   int type =
      find_memory_type(device, needs.memoryTypeBits, coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
   if (type < 0)
      type = find_memory_type(device, needs.memoryTypeBits, coherent);

   const VkImportMemoryHostPointerInfoEXT import = {
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL, IMPORT_TYPE, buffer->data};
   const VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = imports ? &import : NULL,
      .allocationSize = needs.size,
      .memoryTypeIndex = type,
   };
   VkDeviceMemory memory;
   if (type < 0 || device->vk.AllocateMemory(device->handle, &info, NULL, &memory) != VK_SUCCESS)
      return false;

   buffer->memory = memory;
   return device->vk.BindBufferMemory(device->handle, buffer->handle, memory, 0) == VK_SUCCESS &&
          (imports || device->vk.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0,
                                           &buffer->data) == VK_SUCCESS);
}

bool
mapped_buffer_init(struct mapped_buffer *buffer, struct vulkan_device *device, VkDeviceSize size)
{
   static const VkExternalMemoryBufferCreateInfo external = {
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, IMPORT_TYPE};
   const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = device->extras.usable[EXTRA_HOST_MEMORY] ? &external : NULL,
      .size = size,
      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
   };
   VkBuffer handle;

   *buffer = (struct mapped_buffer){0};
   if (device->vk.CreateBuffer(device->handle, &info, NULL, &handle) != VK_SUCCESS)
      return false;

   buffer->handle = handle;
   if (back_with_memory(buffer, device))
      return true;

   mapped_buffer_finish(buffer, device);
   return false;
}

void
mapped_buffer_finish(struct mapped_buffer *buffer, struct vulkan_device *device)
{
   device->vk.DestroyBuffer(device->handle, buffer->handle, NULL);
   device->vk.FreeMemory(device->handle, buffer->memory, NULL);
   if (device->extras.usable[EXTRA_HOST_MEMORY])
      free(buffer->data);
   *buffer = (struct mapped_buffer){0};
}

VkCommandPool
device_create_command_pool(struct vulkan_device *device, uint32_t family,
                           const VkAllocationCallbacks *allocator)
{
   const VkCommandPoolCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = family,
   };
   VkCommandPool pool;
   const VkResult result = device->vk.CreateCommandPool(device->handle, &info, allocator, &pool);
   return result == VK_SUCCESS ? pool : VK_NULL_HANDLE;
}

VkCommandBuffer
device_allocate_commands(struct vulkan_device *device, VkCommandPool pool,
                         VkCommandBufferLevel level)
{
   const VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .level = level,
      .commandBufferCount = 1,
   };
   VkCommandBuffer commands;
   if (!pool || device->vk.AllocateCommandBuffers(device->handle, &info, &commands) != VK_SUCCESS)
      return NULL;

   dispatch_inherit(commands, device->handle);
   return commands;
}

bool
device_begin_commands(struct vulkan_device *device, VkCommandBuffer commands,
                      VkCommandBufferUsageFlags usage)
{
   static const VkCommandBufferInheritanceInfo nothing = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
   const VkCommandBufferBeginInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
      .flags = usage,
      .pInheritanceInfo = &nothing,
   };
   return commands && device->vk.BeginCommandBuffer(commands, &info) == VK_SUCCESS;
}

VkFence
device_create_fence(struct vulkan_device *device)
{
   static const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
   VkFence fence;
   const VkResult result = device->vk.CreateFence(device->handle, &info, NULL, &fence);
   return result == VK_SUCCESS ? fence : VK_NULL_HANDLE;
}
