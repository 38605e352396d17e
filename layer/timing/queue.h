/* SPDX-License-Identifier: MIT */

/*
 * A queue, and the executions that pass through it:
 *
 *    acquired -> published -> harvested -> replayed and consumed -> reused
 *
 * Nothing here waits for the GPU: a batch may depend on a signal that the
 * program has yet to give. Nor is the driver's queue touched from any thread
 * but one that the program is using it on.
 */
#pragma once

#include "timing/clock.h"
#include "timing/timeline.h"

struct execution_list {
   struct gt_link *first, *last;
};

struct own_fence {
   VkFence handle;
   uint64_t serial; /* of the last execution before it; 0 while unused */
};

#define PASSED_WAITS 8

/* What the driver has last said of the oldest pending execution. */
struct glimpse {
   uint64_t serial;
   uint64_t taken_at;
   GT_ARRAY(uint64_t) stamps; /* a value and whether it is there, for each result; or empty */

   char awaited[256]; /* a semaphore that it waits for, or "" */
   bool is_own_wait;  /* and not that of an empty batch before it */
};

struct vulkan_queue {
   VkQueue handle;
   struct vulkan_device *device;
   const struct family *family;
   bool may_be_protected;
   bool is_private; /* the program does not have it: the collector probes the clock on it */
   _Atomic(struct gt_name *) name;

   /*
    * Whoever holds it is "synchronised with the queue". Threads only meet here with
    * VK_KHR_internally_synchronized_queues. A submit keeps it while the driver takes
    * its own, so that executions are in the driver's order. No wait or present does.
    */
   pthread_mutex_t lock;
   VkCommandPool command_pool;
   struct command_pool *stamp_pool;
   struct readback readback;
   struct scripts scripts;
   GT_ARRAY(struct step) steps; /* of the batch that is being planned */
   struct execution *oldest, *newest;
   uint64_t serial;
   _Atomic uint64_t completed_serial; /* as our fences show. The harvest reads it too */
   uint32_t unfenced;
   GT_ARRAY(struct own_fence) fences;
   uint64_t next_id, end_id;
   _Atomic uint64_t last_id;
   GT_ARRAY(struct execution *) batches; /* of the submit in progress */
   GT_ARRAY(VkSubmitInfo) infos;
   GT_ARRAY(VkSubmitInfo2) infos2;

   struct gt_stack published;
   atomic_uint unharvested, backlog; /* executions; results that are not yet written */

   /* Held only around calls that do not block. */
   pthread_mutex_t harvest_lock;
   struct execution_list pending, harvested;
   uint64_t last_done;
   struct glimpse glimpse;

   /* A ring. A batch with nothing to read passes at once, though it may be what blocks the queue.
    */
   struct passed_wait {
      struct semaphore_use use;
      uint64_t submitted;
   } passed_waits[PASSED_WAITS];
   uint32_t passed_wait_count;

   /* The collector's. */
   struct execution_list replaying;
   struct gt_clock_map *clock;
   int64_t least_error; /* that probing it has reached */
   struct timeline timeline;
   char place[48];
   struct {
      uint64_t serial; /* of the execution that is being watched, or 0 */
      uint32_t passed; /* steps of it */
      uint64_t since;  /* that last changed */
      uint64_t surveyed_at;
      bool has_begun, is_final;
   } stall;
};

bool queues_init(struct vulkan_device *device, const VkDeviceCreateInfo *info);
void queues_finish(struct vulkan_device *device);

struct vulkan_queue *queue_of(VkQueue handle);
void queue_set_name(uint64_t handle, struct gt_name *name);

/* These are synchronised with the queue. */

/* NULL when memory is short. It must be published or consumed. */
struct execution *queue_acquire(struct vulkan_queue *queue, enum execution_kind kind);
void queue_publish(struct vulkan_queue *queue, struct execution *execution);

/* `text` is NULL for the end of one. */
void queue_publish_label(struct vulkan_queue *queue, const char *text);

/* Whether the collector is so far behind that new results would only pile up. */
bool queue_is_backed_up(const struct vulkan_queue *queue);

/* Collector only. */
struct gt_queue *queue_track(struct vulkan_queue *queue);
