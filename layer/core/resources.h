/* SPDX-License-Identifier: MIT */

/* Vulkan objects that the layer creates for itself. */
#pragma once

#include "core/device.h"

/* A buffer in memory that the host sees coherently, mapped. */
struct mapped_buffer {
   VkBuffer handle;
   VkDeviceMemory memory;
   void *data;
};

bool mapped_buffer_init(struct mapped_buffer *buffer, struct vulkan_device *device,
                        VkDeviceSize size);
void mapped_buffer_finish(struct mapped_buffer *buffer, struct vulkan_device *device);

/* A command buffer of the layer's own, or NULL. It is freed with its pool. */
VkCommandBuffer device_allocate_commands(struct vulkan_device *device, VkCommandPool pool,
                                         VkCommandBufferLevel level);

bool device_begin_commands(struct vulkan_device *device, VkCommandBuffer commands,
                           VkCommandBufferUsageFlags usage);

/* VK_NULL_HANDLE on failure. */
VkCommandPool device_create_command_pool(struct vulkan_device *device, uint32_t family,
                                         const VkAllocationCallbacks *allocator);
VkFence device_create_fence(struct vulkan_device *device);
