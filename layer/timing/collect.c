/* SPDX-License-Identifier: MIT */
#include "timing/collect.h"

#include "core/fault.h"
#include "timing/calibration.h"
#include "timing/glimpse.h"
#include "timing/harvest.h"
#include "timing/stall.h"
#include "util/patience.h"

static void
replay_harvest(struct vulkan_queue *queue)
{
   if (queue->replaying.first)
      queue_track(queue);

   for (struct gt_link *link = queue->replaying.first, *next; link; link = next) {
      struct execution *execution = execution_of(link);

      next = link->next;
      if (unlikely(execution->serial == queue->stall.serial))
         stall_end(queue, execution);
      timeline_replay(&queue->timeline, queue->clock, execution);
      instruments_call(queue->device, execution_replayed, queue, execution);
      assert(queue->backlog >= execution_weight(execution));
      queue->backlog -= execution_weight(execution);
      gt_work_written(execution_is_work(execution));
      execution_consume(execution);
   }
}

/* Needs the clock's lock. */
static void
replay_queues(struct vulkan_device *device, enum gt_poll mode)
{
   bool has_times = false;

   for (uint32_t i = 0; i < device->queue_count; i++) {
      struct vulkan_queue *queue = &device->queues[i];

      if (mode != GT_POLL_WAITED && !queue_harvest(queue, mode, NULL) && mode == GT_POLL_LAST)
         gt_record_loss(GT_LOSS_UNFINISHED, queue->unharvested);
      has_times |= queue_take_harvest(queue);
   }

   device_clock_update(device, has_times);

   for (uint32_t i = 0; i < device->queue_count; i++) {
      struct vulkan_queue *queue = &device->queues[i];

      device_clock_describe(queue);
      replay_harvest(queue);
      device_clock_restate(queue);
      if (mode == GT_POLL_LAST)
         timeline_close(&queue->timeline);
   }
}

static void
queues_collect(struct vulkan_device *device, enum gt_poll mode)
{
   if (!gt_lock_within(&device->clock->lock, GT_SECOND))
      return;

   /* What is in flight is listed before the last round gives it up. */
   replay_queues(device, mode == GT_POLL_LAST ? GT_POLL_WRITING : mode);
   for (uint32_t i = 0; mode != GT_POLL_WAITED && i < device->queue_count; i++)
      stall_watch(&device->queues[i], mode);
   if (mode == GT_POLL_LAST)
      replay_queues(device, mode);
   pthread_mutex_unlock(&device->clock->lock);
}

static void
gather(struct gt_source *source, enum gt_poll mode)
{
   struct vulkan_device *device = container_of(source, struct vulkan_device, source);

   if (mode == GT_POLL_RUNNING && !device->lost) {
      queues_harvest(device, NULL);
      for (uint32_t i = 0; i < device->queue_count && !device->lost; i++)
         queue_glimpse(&device->queues[i]);
      calibration_refresh(device, false);
   }
   if (mode == GT_POLL_RUNNING && device->lost)
      device_note_fault(device);
   instruments_call(device, poll, device, device->lost ? GT_POLL_LAST : mode);
}

static void
write_device(struct gt_source *source, enum gt_poll mode)
{
   struct vulkan_device *device = container_of(source, struct vulkan_device, source);

   assert(mode != GT_POLL_RUNNING);
   if (device->lost)
      mode = GT_POLL_LAST;

   if (mode != GT_POLL_WAITED)
      instruments_call(device, before_replay, device);
   queues_collect(device, mode);
   if (mode != GT_POLL_WAITED)
      instruments_call(device, after_replay, device);
}

void
collect_start(struct vulkan_device *device)
{
   device->source.gather = gather;
   device->source.write = write_device;
   device->is_watched = true;
   gt_trace_outlive_driver();
   gt_source_add(&device->source);
}

VkResult
device_check(struct vulkan_device *device, VkResult result)
{
   /*
    * Programs often abort on this error, so there is no time to wait for the
    * collector. Nor does `lost` mean that it is written: a read of ours sets it too.
    */
   if (unlikely(result == VK_ERROR_DEVICE_LOST)) {
      device->lost = true;
      device_note_fault(device);
      instruments_call(device, poll, device, GT_POLL_LAST);
      gt_trace_flush();
   }
   return result;
}
