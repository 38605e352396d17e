/* SPDX-License-Identifier: MIT */
#include "timing/harvest.h"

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
proven_serial(const struct vulkan_queue *queue, const struct wait_proof *proof)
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

static void
keep_waits(struct vulkan_queue *queue, const struct execution *execution)
{
   gt_array_foreach(use, &execution->semaphores) {
      if (!use->is_signal && use->value)
         queue->passed_waits[queue->passed_wait_count++ % PASSED_WAITS] =
            (struct passed_wait){*use, execution->submitted};
   }
}

bool
queue_harvest(struct vulkan_queue *queue, enum gt_poll mode, const struct wait_proof *proof)
{
   struct vulkan_device *device = queue->device;
   if (!queue->unharvested)
      return true;
   if (!gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE))
      return false;

   append(&queue->pending, gt_stack_take(&queue->published));

   /* Known before the results are looked for, or they could arrive in between. */
   uint64_t complete = queue->completed_serial;

   while (queue->pending.first) {
      struct execution *execution = execution_of(queue->pending.first);

      if (!execution_harvest(execution, mode == GT_POLL_RUNNING && !device->lost)) {
         if (proof && execution->serial > complete) {
            complete = proven_serial(queue, proof);
            proof = NULL;
         }

         if (execution->serial <= complete && mode == GT_POLL_RUNNING && !device->lost) {
            execution_give_up(execution);
            queue->last_done = gt_now();
         } else if (mode == GT_POLL_LAST) {
            execution->unfinished = true;
            execution->why_unread = device->lost ? GT_LOSS_DEVICE_LOST : GT_LOSS_UNFINISHED;
         } else {
            break;
         }
      }

      if (execution->results)
         queue->last_done = execution->seen_done;
      else
         keep_waits(queue, execution);

      execution_free_queries(execution);
      queue->pending.first = execution->link.next;
      execution->link.next = NULL;
      append(&queue->harvested, &execution->link);
      device->source.has_news = true;
      assert(queue->unharvested);
      queue->unharvested--;
   }
   pthread_mutex_unlock(&queue->harvest_lock);
   return true;
}

void
queues_harvest(struct vulkan_device *device, const struct wait_proof *proof)
{
   for (uint32_t i = 0; i < device->queue_count; i++)
      queue_harvest(&device->queues[i], GT_POLL_RUNNING, proof);

   /* Some drivers compile on a thread of their own, when work first runs. */
   if (device->source.has_news)
      GT_OUTLIVE_DRIVER_ONCE();
}

bool
queue_take_harvest(struct vulkan_queue *queue)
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
