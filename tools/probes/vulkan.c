/* SPDX-License-Identifier: MIT */

/* For doctor: one empty command buffer on every Vulkan device. Exits with 3 if there is none. */
#include <stdbool.h>
#include <vulkan/vulkan.h>

#include "util/macros.h"

static bool
submit_and_wait(VkDevice device, VkCommandPool pool)
{
   const VkCommandBufferAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1,
   };
   const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
   VkCommandBuffer commands;
   const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &commands,
   };
   VkQueue queue;

   vkGetDeviceQueue(device, 0, 0, &queue);
   return !vkAllocateCommandBuffers(device, &allocation, &commands) &&
          !vkBeginCommandBuffer(commands, &begin) && !vkEndCommandBuffer(commands) &&
          !vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE) && !vkQueueWaitIdle(queue);
}

static bool
exercise(VkPhysicalDevice physical)
{
   const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &(float){1},
   };
   const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
   };
   const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
   VkDevice device;
   VkCommandPool pool = VK_NULL_HANDLE;

   if (vkCreateDevice(physical, &info, NULL, &device) != VK_SUCCESS)
      return false;

   const bool worked =
      !vkCreateCommandPool(device, &pool_info, NULL, &pool) && submit_and_wait(device, pool);
   vkDestroyCommandPool(device, pool, NULL);
   vkDestroyDevice(device, NULL);
   return worked;
}

int
main(void)
{
   const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
   VkInstance instance;
   VkPhysicalDevice devices[16];
   uint32_t count = ARRAY_SIZE(devices);
   bool worked = true;

   if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS)
      return 3;
   if (vkEnumeratePhysicalDevices(instance, &count, devices) < 0)
      count = 0;

   for (uint32_t i = 0; i < count; i++)
      worked &= exercise(devices[i]);
   vkDestroyInstance(instance, NULL);
   return !count ? 3 : !worked;
}
