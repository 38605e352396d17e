/* SPDX-License-Identifier: MIT */

/*
 * The calls in which the program waits for the GPU or the display.
 *
 * Once one returns, the program may exit, and then the driver is out of
 * bounds; or end with no exit at all. So whatever has finished is harvested
 * here, and written to where `record` finds it.
 */
#include "clock/host.h"
#include "core/display.h"
#include "hooks/hooks.h"
#include "timing/calibration.h"
#include "timing/collect.h"
#include "timing/harvest.h"

/* `proof` is what the call shows if it has succeeded. It may be NULL, and so may `call`. */
static VkResult
after_proving_wait(struct vulkan_device *device, const struct gt_call *call, VkResult result,
                   const struct wait_proof *proof)
{
   const bool is_done = result == VK_SUCCESS || result == VK_EVENT_SET;

   if (call) {
      struct gt_call ended = *call;

      ended.end = gt_now();
      ended.is_idle = result == VK_TIMEOUT || result == VK_NOT_READY ||
                      (proof && ended.end - ended.begin < GT_IDLE_CALL_NS);
      gt_record_call(&ended);
   }
   if (is_done) {
      queues_harvest(device, proof);
      if (device->source.has_news)
         calibration_refresh(device, true);
      gt_source_keep_waited(&device->source);
   }
   return device_check(device, result);
}

static VkResult
after_poll(struct vulkan_device *device, VkResult result, const struct wait_proof *proof)
{
   return after_proving_wait(device, NULL, result, proof);
}

static VkResult
after_wait(struct vulkan_device *device, struct gt_call call, VkResult result)
{
   return after_proving_wait(device, &call, result, NULL);
}

static struct gt_call
call_of(struct gt_name *name)
{
   return (struct gt_call){.name = name, .begin = gt_now()};
}

/* As instruments_call(), with the queue's lock around each call. */
#define CALL_ON_QUEUE(queue, callback)                                                             \
   for (unsigned id = 0; id < INSTRUMENT_COUNT; id++) {                                            \
      const struct instrument *row = (queue)->device->instruments[id];                             \
      if (row && row->callback) {                                                                  \
         pthread_mutex_lock(&(queue)->lock);                                                       \
         row->callback(queue);                                                                     \
         pthread_mutex_unlock(&(queue)->lock);                                                     \
      }                                                                                            \
   }

VKAPI_ATTR VkResult VKAPI_CALL
hook_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                   uint64_t timeout)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkWaitForFences"));
   const VkResult result = device->vk.WaitForFences(handle, count, fences, all, timeout);
   const struct wait_proof proof = {call.begin, .count = all || count == 1 ? count : 0,
                                    .fences = fences};

   /* A program that spins on a timeout of zero would fill the trace. */
   return !timeout && result == VK_TIMEOUT ? result
                                           : after_proving_wait(device, &call, result, &proof);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkWaitSemaphores"));
   const VkResult result = device->vk.WaitSemaphores(handle, info, timeout);
   const bool all = !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) || info->semaphoreCount == 1;
   const struct wait_proof proof = {call.begin, .count = all ? info->semaphoreCount : 0,
                                    .semaphores = info->pSemaphores, .values = info->pValues};

   return !timeout && result == VK_TIMEOUT ? result
                                           : after_proving_wait(device, &call, result, &proof);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_QueueWaitIdle(VkQueue handle)
{
   struct vulkan_queue *queue = queue_of(handle);
   struct gt_call call = call_of(GT_STATIC_NAME("vkQueueWaitIdle"));

   call.waited_for = queue->last_id;
   CALL_ON_QUEUE(queue, before_idle_wait);
   return after_proving_wait(queue->device, &call, queue->device->vk.QueueWaitIdle(handle),
                             &(struct wait_proof){call.begin, .idle_queue = queue});
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_DeviceWaitIdle(VkDevice handle)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkDeviceWaitIdle"));

   for (uint32_t i = 0; i < device->queue_count; i++)
      CALL_ON_QUEUE(&device->queues[i], before_idle_wait);

   pthread_mutex_lock(&device->clock->private_queues);
   const VkResult result = device->vk.DeviceWaitIdle(handle);
   pthread_mutex_unlock(&device->clock->private_queues);
   return after_proving_wait(device, &call, result,
                             &(struct wait_proof){call.begin, .all_idle = true});
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkWaitForPresentKHR"));
   return after_wait(device, call, device->vk.WaitForPresentKHR(handle, swapchain, id, timeout));
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetFenceStatus(VkDevice handle, VkFence fence)
{
   struct vulkan_device *device = device_of(handle);
   const struct wait_proof proof = {gt_now(), .count = 1, .fences = &fence};
   return after_poll(device, device->vk.GetFenceStatus(handle, fence), &proof);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value)
{
   struct vulkan_device *device = device_of(handle);
   const struct wait_proof proof = {gt_now(), .count = 1, .semaphores = &semaphore,
                                    .values = value};
   return after_poll(device, device->vk.GetSemaphoreCounterValue(handle, semaphore, value), &proof);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetEventStatus(VkDevice handle, VkEvent event)
{
   struct vulkan_device *device = device_of(handle);
   return after_poll(device, device->vk.GetEventStatus(handle, event), NULL);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
                         size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkGetQueryPoolResults"));
   const VkResult result =
      device->vk.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
   return flags & VK_QUERY_RESULT_WAIT_BIT
             ? after_proving_wait(device, &call, result, &(struct wait_proof){0})
             : after_poll(device, result, NULL);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_QueueBindSparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *infos, VkFence fence)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkQueueBindSparse"));
   return after_wait(device, call, device->vk.QueueBindSparse(handle, count, infos, fence));
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                         VkSemaphore semaphore, VkFence fence, uint32_t *image)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkAcquireNextImageKHR"));
   return after_wait(
      device, call,
      device->vk.AcquireNextImageKHR(handle, swapchain, timeout, semaphore, fence, image));
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *image)
{
   struct vulkan_device *device = device_of(handle);
   const struct gt_call call = call_of(GT_STATIC_NAME("vkAcquireNextImage2KHR"));
   return after_wait(device, call, device->vk.AcquireNextImage2KHR(handle, info, image));
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info)
{
   struct vulkan_queue *queue = queue_of(handle);
   struct vulkan_device *device = queue->device;
   const struct gt_call call = call_of(GT_STATIC_NAME("vkQueuePresentKHR"));

   CALL_ON_QUEUE(queue, before_present);

   const VkResult result = after_wait(device, call, device->vk.QueuePresentKHR(handle, info));
   display_end_frames(device, info);
   return result;
}
