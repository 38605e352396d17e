/* SPDX-License-Identifier: MIT */

/* Takes the results of finished executions, and keeps them for the collector. */
#pragma once

#include "timing/queue.h"

/* What a wait of the program's has shown to be complete, of the work submitted before it began. */
struct wait_proof {
   uint64_t began;
   bool all_idle;
   const struct vulkan_queue *idle_queue;

   uint32_t count;
   const VkFence *fences; /* or else: */
   const VkSemaphore *semaphores;
   const uint64_t *values;
};

/*
 * Takes the results that are in. A driver may also complete work and never
 * deliver them: such work is given up once our fences or the proof, which may be
 * NULL, show it complete. Thread safe.
 */
void queues_harvest(struct vulkan_device *device, const struct wait_proof *proof);

/* The same for one queue, in any mode. False if another thread is stuck in doing so. */
bool queue_harvest(struct vulkan_queue *queue, enum gt_poll mode, const struct wait_proof *proof);

/* The oldest execution that is not harvested, or NULL. Needs the harvest lock, as does the next. */
static inline const struct execution *
queue_oldest_pending(const struct vulkan_queue *queue)
{
   return queue->pending.first ? execution_of(queue->pending.first) : NULL;
}

/* When it got its turn. */
static inline uint64_t
queue_oldest_since(const struct vulkan_queue *queue)
{
   return MAX2(queue_oldest_pending(queue)->submitted, queue->last_done);
}

/* Moves what is harvested to `replaying`. Returns whether any of it has times. Collector only. */
bool queue_take_harvest(struct vulkan_queue *queue);
