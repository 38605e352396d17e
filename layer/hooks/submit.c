/* SPDX-License-Identifier: MIT */

/* Both kinds of submit: an execution for each batch, and the batch with our additions. */
#include <string.h>

#include "clock/host.h"
#include "hooks/hooks.h"
#include "timing/collect.h"
#include "timing/fences.h"

#define ID_BLOCK 64

struct submit {
   struct vulkan_queue *queue;
   struct gt_call call;
   bool in_window;
   uint32_t batch_count, buffer_count;

   VkFence our_fence;
   uint64_t handed_over;
};

/* False if the submit must go to the driver as it is. */
static bool
submit_begin(struct submit *submit, struct vulkan_queue *queue, struct gt_name *name,
             uint32_t batch_count)
{
   static atomic_uint submits;

   *submit = (struct submit){
      .queue = queue,
      .call = {.name = name, .begin = gt_now(), .submission = ++submits},
      .batch_count = batch_count,
   };
   submit->in_window = gt_window_is_open(submit->call.begin);
   queue->batches.count = 0;

   if (!gt_array_reserve(&queue->batches, batch_count) ||
       !gt_array_reserve(&queue->infos, batch_count) ||
       !gt_array_reserve(&queue->infos2, batch_count)) {
      gt_record_loss(GT_LOSS_MEMORY, batch_count);
      return false;
   }
   if (batch_count)
      instruments_call(queue->device, submit_begun, queue, submit->call.submission, batch_count);
   return batch_count > 0;
}

static struct execution *
begin_batch(struct submit *submit, bool is_protected)
{
   struct vulkan_queue *queue = submit->queue;
   struct execution *execution = queue_acquire(queue, EXECUTION_BATCH);
   if (!execution) {
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return NULL;
   }

   execution->in_window = submit->in_window;
   execution->submission = submit->call.submission;

   if (!queue->family->timed)
      execution_forgo(execution, queue->family->why_untimed);
   else if (is_protected)
      execution_forgo(execution, GT_LOSS_PROTECTED);
   else if (queue_is_backed_up(queue))
      execution_forgo(execution, GT_LOSS_BACKLOG);

   queue->batches.items[queue->batches.count++] = execution;
   return execution;
}

/* The batch goes to the driver as the program wrote it. */
static void
give_up(struct execution *execution, enum gt_loss why)
{
   execution_forgo(execution, why);
   execution->reading = READ_NOTHING;
   gt_array_foreach(run, &execution->runs)
      run->before = run->after = STAMP_UNWANTED;
}

/* A queue takes them in blocks, to spare each submit a call into the trace. */
static void
reserve_ids(struct vulkan_queue *queue, uint32_t count)
{
   if (unlikely(queue->end_id - queue->next_id < count)) {
      queue->next_id = gt_trace_reserve_ids(count + ID_BLOCK);
      queue->end_id = queue->next_id + count + ID_BLOCK;
   }
}

static void
publish(struct submit *submit)
{
   struct vulkan_queue *queue = submit->queue;

   reserve_ids(queue, submit->buffer_count);
   uint64_t id = submit->call.first_caused = queue->next_id;

   gt_array_foreach(batch, &queue->batches) {
      struct execution *execution = *batch;

      gt_array_foreach(run, &execution->runs) {
         if (run->is_primary && !run->merged && execution->reading != READ_NOTHING)
            run->id = id++;
      }
      execution->submitted = submit->handed_over;
      queue_publish(queue, execution);
   }

   submit->call.caused_count = id - queue->next_id;
   if (submit->call.caused_count)
      atomic_store_explicit(&queue->last_id, id - 1, memory_order_relaxed);
   queue->next_id = id;
}

/* Without memory for it, work whose results never come is only given up later. */
static void
note_signal(struct submit *submit, uint64_t handle, uint64_t value)
{
   if (submit->queue->batches.count)
      (void)gt_array_push(&(*gt_array_last(&submit->queue->batches))->signals,
                          (struct signal){handle, value});
}

static void
note_use(struct submit *submit, VkSemaphore semaphore, uint64_t value, bool is_signal)
{
   if (submit->queue->batches.count)
      (void)gt_array_push(&(*gt_array_last(&submit->queue->batches))->semaphores,
                          (struct semaphore_use){(uint64_t)semaphore, value, is_signal});
}

static void
note_fence(struct submit *submit, VkFence fence)
{
   struct vulkan_queue *queue = submit->queue;

   if (!submit->batch_count && queue->unharvested && gt_array_reserve(&queue->batches, 1)) {
      queue->batches.items[0] = queue_acquire(queue, EXECUTION_FENCE);
      queue->batches.count = queue->batches.items[0] != NULL;
   }
   note_signal(submit, (uint64_t)fence, 0);
}

/* Returns the fence for the driver's call: ours rides along if the program has none. */
static VkFence
submit_hand_over(struct submit *submit, VkFence program_fence)
{
   if (program_fence)
      note_fence(submit, program_fence);
   submit->our_fence = queue_take_due_fence(submit->queue);
   submit->handed_over = gt_now();
   return program_fence ? program_fence : submit->our_fence;
}

/* Unlocks the queue. */
static VkResult
submit_end(struct submit *submit, VkFence program_fence, VkResult result)
{
   struct vulkan_queue *queue = submit->queue;
   struct vulkan_device *device = queue->device;

   GT_OUTLIVE_DRIVER_ONCE();

   /* After any other error nothing was submitted. */
   if (likely(result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST)) {
      publish(submit);
   } else {
      gt_array_foreach(batch, &queue->batches) {
         execution_free_queries(*batch);
         execution_consume(*batch);
      }
   }

   if (submit->our_fence &&
       (result != VK_SUCCESS ||
        (program_fence &&
         device->vk.QueueSubmit(queue->handle, 0, NULL, submit->our_fence) != VK_SUCCESS)))
      queue_return_fence(queue, submit->our_fence);

   instruments_call(device, submit_ended, queue, result);
   pthread_mutex_unlock(&queue->lock);

   submit->call.end = gt_now();
   gt_record_call(&submit->call);
   return likely(result == VK_SUCCESS) ? result : device_check(device, result);
}

static enum plan
ask_instruments(struct vulkan_queue *queue, struct execution *execution, uint32_t index)
{
   const struct instrument *const *first = instruments_with(queue->device, plan_batch);
   const struct instrument *const *row = first;
   enum plan plan = PLAN_DECLINED;

   while (*row)
      row++;
   while (plan == PLAN_DECLINED && row > first)
      plan = (*--row)->plan_batch(queue, execution, index);
   return plan;
}

/*
 * The execution whose `placed` replaces the batch's command buffers, or NULL if
 * they stay as they are. They lie `stride` bytes apart.
 */
static struct execution *
plan_batch(struct submit *submit, uint32_t index, bool is_protected, const VkCommandBuffer *first,
           size_t stride, uint32_t count)
{
   struct execution *execution = begin_batch(submit, is_protected);
   if (!execution)
      return NULL;

   uint32_t gathered = 0;
   submit->buffer_count += count;
   while (
      gathered < count &&
      execution_add(execution, *(const VkCommandBuffer *)((const char *)first + gathered * stride)))
      gathered++;
   if (unlikely(gathered < count) && submit->in_window)
      gt_record_loss(GT_LOSS_MEMORY, count - gathered);

   if (gathered < count || ask_instruments(submit->queue, execution, index) != PLAN_MADE) {
      give_up(execution, GT_LOSS_MEMORY);
      return NULL;
   }
   return execution->placed.count > execution->handles.count ? execution : NULL;
}

/* vkQueueSubmit */

static bool
batch_is_protected(const VkSubmitInfo *batch)
{
   const VkProtectedSubmitInfo *info =
      chain_find(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
   return info && info->protectedSubmit;
}

/* The masks must stay as many as the command buffers. */
static bool
extend_device_masks(struct execution *execution, VkSubmitInfo *batch)
{
   const VkDeviceGroupSubmitInfo *group =
      chain_find(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
   if (!group)
      return true;

   VkDeviceGroupSubmitInfo *copy =
      gt_array_reserve(&execution->device_masks, execution->placed.count)
         ? chain_edit(&batch->pNext, group, &execution->chain)
         : NULL;
   if (!copy)
      return false;

   for (uint32_t i = 0; i < execution->placed.count; i++) {
      const uint32_t original = execution->placed.items[i].original;
      execution->device_masks.items[i] =
         original < group->commandBufferCount ? group->pCommandBufferDeviceMasks[original] : 1;
   }
   copy->commandBufferCount = execution->placed.count;
   copy->pCommandBufferDeviceMasks = execution->device_masks.items;
   return true;
}

static void
rewrite_batch(struct submit *submit, VkSubmitInfo *batch, uint32_t index)
{
   struct execution *execution =
      plan_batch(submit, index, batch_is_protected(batch), batch->pCommandBuffers,
                 sizeof(VkCommandBuffer), batch->commandBufferCount);
   if (!execution)
      return;

   if (!gt_array_reserve(&execution->submitted_handles, execution->placed.count)) {
      give_up(execution, GT_LOSS_MEMORY);
   } else if (!extend_device_masks(execution, batch)) {
      give_up(execution, GT_LOSS_UNKNOWN_STRUCTURE);
   } else {
      for (uint32_t i = 0; i < execution->placed.count; i++)
         execution->submitted_handles.items[i] = execution->placed.items[i].handle;
      batch->commandBufferCount = execution->placed.count;
      batch->pCommandBuffers = execution->submitted_handles.items;
      execution->is_rewritten = true;
   }
}

static void
note_semaphores(struct submit *submit, const VkSubmitInfo *batch)
{
   static const VkTimelineSemaphoreSubmitInfo no_values;

   if (!batch->waitSemaphoreCount && !batch->signalSemaphoreCount)
      return;

   const VkTimelineSemaphoreSubmitInfo *values =
      chain_find(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
   values = values ? values : &no_values;

   for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++) {
      const bool has_value = values->pWaitSemaphoreValues && i < values->waitSemaphoreValueCount;
      note_use(submit, batch->pWaitSemaphores[i], has_value ? values->pWaitSemaphoreValues[i] : 0,
               false);
   }
   for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++) {
      const bool has_value =
         values->pSignalSemaphoreValues && i < values->signalSemaphoreValueCount;
      const uint64_t value = has_value ? values->pSignalSemaphoreValues[i] : 0;

      note_use(submit, batch->pSignalSemaphores[i], value, true);
      if (value)
         note_signal(submit, (uint64_t)batch->pSignalSemaphores[i], value);
   }
}

__attribute__((flatten)) VKAPI_ATTR VkResult VKAPI_CALL
hook_QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
   struct vulkan_queue *queue = queue_of(handle);
   struct vulkan_device *device = queue->device;
   struct submit submit;

   pthread_mutex_lock(&queue->lock);
   for (uint32_t i = 0; *instruments_with(device, buffer_submitted) && i < count; i++) {
      for (uint32_t k = 0; k < batches[i].commandBufferCount; k++)
         instruments_call(device, buffer_submitted, queue, batches[i].pCommandBuffers[k]);
   }

   if (submit_begin(&submit, queue, GT_STATIC_NAME("vkQueueSubmit"), count)) {
      for (uint32_t i = 0; i < count; i++) {
         queue->infos.items[i] = batches[i];
         rewrite_batch(&submit, &queue->infos.items[i], i);
         note_semaphores(&submit, &batches[i]);
      }
      batches = queue->infos.items;
   }

   VkFence signalled = submit_hand_over(&submit, fence);
   return submit_end(&submit, fence, device->vk.QueueSubmit(handle, count, batches, signalled));
}

/* vkQueueSubmit2 */

static void
rewrite_batch2(struct submit *submit, VkSubmitInfo2 *batch, uint32_t index)
{
   const uint32_t count = batch->commandBufferInfoCount;
   struct execution *execution =
      plan_batch(submit, index, batch->flags & VK_SUBMIT_PROTECTED_BIT,
                 count ? &batch->pCommandBufferInfos->commandBuffer : NULL,
                 sizeof(VkCommandBufferSubmitInfo), count);
   if (!execution)
      return;

   if (!gt_array_reserve(&execution->infos, execution->placed.count)) {
      give_up(execution, GT_LOSS_MEMORY);
      return;
   }

   for (uint32_t i = 0; i < execution->placed.count; i++) {
      const struct placed *placed = &execution->placed.items[i];
      const VkCommandBufferSubmitInfo ours = {
         .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
         .commandBuffer = placed->handle,
      };
      execution->infos.items[i] =
         placed->original == PLACED_OURS ? ours : batch->pCommandBufferInfos[placed->original];
   }
   batch->commandBufferInfoCount = execution->placed.count;
   batch->pCommandBufferInfos = execution->infos.items;
   execution->is_rewritten = true;
}

static void
note_semaphores2(struct submit *submit, const VkSubmitInfo2 *batch)
{
   for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
      note_use(submit, batch->pWaitSemaphoreInfos[i].semaphore, batch->pWaitSemaphoreInfos[i].value,
               false);

   for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++) {
      const VkSemaphoreSubmitInfo *signal = &batch->pSignalSemaphoreInfos[i];

      /* One that waits for some stages only may come before our timestamps. */
      note_use(submit, signal->semaphore, signal->value, true);
      if (signal->value && (signal->stageMask & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT))
         note_signal(submit, (uint64_t)signal->semaphore, signal->value);
   }
}

__attribute__((flatten)) VKAPI_ATTR VkResult VKAPI_CALL
hook_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
   struct vulkan_queue *queue = queue_of(handle);
   struct vulkan_device *device = queue->device;
   struct submit submit;

   pthread_mutex_lock(&queue->lock);
   for (uint32_t i = 0; *instruments_with(device, buffer_submitted) && i < count; i++) {
      for (uint32_t k = 0; k < batches[i].commandBufferInfoCount; k++)
         instruments_call(device, buffer_submitted, queue,
                          batches[i].pCommandBufferInfos[k].commandBuffer);
   }

   if (submit_begin(&submit, queue, GT_STATIC_NAME("vkQueueSubmit2"), count)) {
      for (uint32_t i = 0; i < count; i++) {
         queue->infos2.items[i] = batches[i];
         rewrite_batch2(&submit, &queue->infos2.items[i], i);
         note_semaphores2(&submit, &batches[i]);
      }
      batches = queue->infos2.items;
   }

   VkFence signalled = submit_hand_over(&submit, fence);
   return submit_end(&submit, fence, device->vk.QueueSubmit2(handle, count, batches, signalled));
}
