/* SPDX-License-Identifier: MIT */

/* Takes finished executions off the queues, and hands them to the clock and the timeline. */
#include <sched.h>
#include <stdio.h>

#include "clock/host.h"
#include "queue.h"
#include "sqtt/sqtt.h"
#include "util/patience.h"

/* Keeps a wait cheap however deep the queue is. Our own fences cover the rest. */
#define MAX_SEARCH 256

/* Appends a chain of links. */
static void
append(struct execution_list *list, struct gt_link *chain)
{
   if (!chain)
      return;

   *(list->first ? &list->last->next : &list->first) = chain;
   for (list->last = chain; list->last->next;)
      list->last = list->last->next;
}

static bool
has_seen(const struct wait_proof *proof, struct signal signal)
{
   for (uint32_t i = 0; i < proof->count; i++) {
      if (proof->fences ? !signal.value && signal.handle == (uint64_t)proof->fences[i]
                        : signal.value && signal.handle == (uint64_t)proof->semaphores[i] &&
                             signal.value <= proof->values[i])
         return true;
   }
   return false;
}

/* The serial up to which the proof shows the queue complete, or 0. Needs the harvest lock. */
static uint64_t
proven_serial(const struct queue *queue, const struct wait_proof *proof)
{
   const bool is_idle = proof->all_idle || proof->idle_queue == queue;
   struct gt_link *link = queue->pending.first;
   uint64_t serial = 0;

   for (unsigned i = 0; link && (is_idle || i < MAX_SEARCH); i++, link = link->next) {
      const struct execution *execution = execution_of(link);
      if (execution->submitted > proof->began)
         break;

      if (is_idle)
         serial = execution->serial;
      gt_array_foreach(signal, &execution->signals) {
         if (has_seen(proof, *signal))
            serial = execution->serial;
      }
   }
   return serial;
}

/* False if the lock was not to be had. */
static bool
harvest(struct queue *queue, enum gt_poll mode, const struct wait_proof *proof)
{
   struct device *device = queue->device;
   if (!queue->unharvested)
      return true;
   if (!gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE))
      return false;

   append(&queue->pending, gt_stack_take(&queue->published));

   /* Known before the results are looked for, or they could arrive in between. */
   uint64_t complete = queue->completed_serial;

   while (queue->pending.first) {
      struct execution *execution = execution_of(queue->pending.first);

      if (!execution_harvest(execution, device, mode == GT_POLL_RUNNING && !device->lost)) {
         if (proof && execution->serial > complete) {
            complete = proven_serial(queue, proof);
            proof = NULL;
         }

         if (execution->serial <= complete && mode == GT_POLL_RUNNING && !device->lost) {
            execution_give_up(execution);
         } else if (mode == GT_POLL_LAST) {
            execution->unfinished = true;
            execution->why_unread = device->lost ? GT_LOSS_DEVICE_LOST : GT_LOSS_UNFINISHED;
         } else {
            break;
         }
      }

      queue->pending.first = execution->link.next;
      execution->link.next = NULL;
      append(&queue->harvested, &execution->link);
      device->source.has_news = true;
      queue->unharvested--;
   }
   pthread_mutex_unlock(&queue->harvest_lock);
   return true;
}

void
queues_harvest(struct device *device, const struct wait_proof *proof)
{
   for (uint32_t i = 0; i < device->queue_count; i++)
      harvest(&device->queues[i], GT_POLL_RUNNING, proof);

   /* Some drivers compile on a thread of their own, when work first runs. */
   if (device->source.has_news)
      GT_OUTLIVE_DRIVER_ONCE();
}

/* Moves what is harvested to the collector's side. Returns whether any of it has times. */
static bool
take_harvest(struct queue *queue)
{
   queue->replaying = (struct execution_list){0};
   if (!queue->backlog || !gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE))
      return false;

   queue->replaying = queue->harvested;
   queue->harvested = (struct execution_list){0};
   pthread_mutex_unlock(&queue->harvest_lock);

   bool has_times = false;
   for (struct gt_link *link = queue->replaying.first; link; link = link->next)
      has_times |= execution_of(link)->results != NULL;
   return has_times;
}

struct gt_queue *
queue_track(struct queue *queue)
{
   struct gt_queue *track = &queue->timeline.track;

   /* The track keeps the name that it had when its first slice was written. */
   if (!track->id) {
      const struct gt_name *name = queue->name;
      snprintf(track->name, sizeof(track->name), "%s%s%.40s", queue->place, name ? ": " : "",
               name ? name->text : "");
   }
   return track;
}

static void
replay_harvest(struct queue *queue)
{
   struct sqtt *sqtt = queue->device->sqtt;

   if (queue->replaying.first)
      queue_track(queue);

   for (struct gt_link *link = queue->replaying.first, *next; link; link = next) {
      struct execution *execution = execution_of(link);

      next = link->next;
      timeline_replay(&queue->timeline, queue, execution);
      if (unlikely(sqtt))
         sqtt_note_execution(sqtt, queue, execution);
      queue->backlog -= execution_weight(execution);
      gt_work_written(execution_is_work(execution));
      execution_consume(execution);
   }
}

void
queues_collect(struct device *device, enum gt_poll mode)
{
   bool has_times = false;

   if (!gt_lock_within(&device->clock.lock, GT_SECOND))
      return;

   for (uint32_t i = 0; i < device->queue_count; i++) {
      struct queue *queue = &device->queues[i];

      if (mode != GT_POLL_WAITED && !harvest(queue, mode, NULL) && mode == GT_POLL_LAST)
         gt_record_loss(GT_LOSS_UNFINISHED, queue->unharvested);
      has_times |= take_harvest(queue);
   }

   device_clock_update(device, has_times);

   for (uint32_t i = 0; i < device->queue_count; i++) {
      struct queue *queue = &device->queues[i];

      device_clock_describe(queue);
      replay_harvest(queue);
      if (mode == GT_POLL_LAST)
         timeline_close(&queue->timeline);
   }
   pthread_mutex_unlock(&device->clock.lock);
}

bool
queue_probe(struct queue *queue, uint64_t deadline)
{
   struct device *device = queue->device;
   struct execution *execution = queue_acquire(queue, EXECUTION_PROBE);
   if (!execution)
      return false;

   execution->in_window = true;
   VkFence fence = VK_NULL_HANDLE;
   if (execution_plan_queries(execution, queue) && execution->reading != READ_NOTHING) {
      queue->unfenced = UINT32_MAX;
      fence = queue_take_due_fence(queue);
   }

   const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = fence ? execution->script->used : 0,
      .pCommandBuffers = fence ? execution->script->buffers.items : NULL,
   };
   execution->submitted = gt_now();
   bool done = false;

   if (fence && device->vk.QueueSubmit(queue->handle, 1, &batch, fence) == VK_SUCCESS) {
      /* Sleeping would add the time to wake up to the bracket. */
      while (!(done = execution_harvest(execution, device, true)) && gt_now() < deadline)
         sched_yield();

      if (!done) {
         queue_publish(queue, execution);
         return false;
      }
      if (execution->results && gt_lock_within(&device->clock.lock, GT_LOCK_PATIENCE)) {
         device_clock_observe(queue, execution);
         pthread_mutex_unlock(&device->clock.lock);
      }
   } else {
      queue_return_fence(queue, fence);
   }

   execution_consume(execution);
   return done;
}
