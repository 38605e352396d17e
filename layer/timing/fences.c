/* SPDX-License-Identifier: MIT */
#include "timing/fences.h"

#define FENCE_INTERVAL 8
#define SUSPICIOUS_DEPTH 32

/* Asks about the oldest fence only, and so costs one call however deep the queue is. */
static bool
check_oldest_fence(struct vulkan_queue *queue)
{
   struct vulkan_device *device = queue->device;
   struct own_fence *oldest = NULL;

   gt_array_foreach(fence, &queue->fences) {
      if (fence->serial && (!oldest || fence->serial < oldest->serial))
         oldest = fence;
   }

   if (!oldest || device->vk.GetFenceStatus(device->handle, oldest->handle) != VK_SUCCESS ||
       device->vk.ResetFences(device->handle, 1, &oldest->handle) != VK_SUCCESS)
      return false;

   queue->completed_serial = oldest->serial;
   oldest->serial = 0;
   return true;
}

VkFence
queue_take_due_fence(struct vulkan_queue *queue)
{
   if (unlikely(queue->unharvested > SUSPICIOUS_DEPTH) && queue->unfenced++ >= FENCE_INTERVAL - 1) {
      queue->unfenced = FENCE_INTERVAL;
      while (check_oldest_fence(queue))
         continue;
   }
   if (queue->unfenced < FENCE_INTERVAL)
      return VK_NULL_HANDLE;

   struct own_fence *spare = NULL;
   gt_array_foreach(fence, &queue->fences) {
      if (!fence->serial) {
         spare = fence;
         break;
      }
   }

   if (!spare && gt_array_reserve(&queue->fences, 1)) {
      VkFence handle = device_create_fence(queue->device);
      if (handle) {
         spare = &queue->fences.items[queue->fences.count++];
         spare->handle = handle;
      }
   }
   if (!spare)
      return VK_NULL_HANDLE;

   queue->unfenced = 0;
   spare->serial = queue->serial;
   return spare->handle;
}

void
queue_return_fence(struct vulkan_queue *queue, VkFence unsubmitted)
{
   gt_array_foreach(fence, &queue->fences) {
      if (fence->handle == unsubmitted)
         fence->serial = 0;
   }
}

bool
queue_has_completed(struct vulkan_queue *queue, uint64_t serial)
{
   queue->unfenced++;
   if (serial > queue->completed_serial)
      check_oldest_fence(queue);
   return serial <= queue->completed_serial;
}
