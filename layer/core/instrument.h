/* SPDX-License-Identifier: MIT */

/*
 * An instrument is one way of watching a program's work: a const table of
 * callbacks, any of which may be NULL. The hooks report what the program does
 * to every instrument that takes part on the device, and never name one.
 * hooks/instruments.c lists them.
 *
 * An instrument keeps what it needs in its own slot of the `state` array that a
 * device, a recording and an execution each have.
 */
#pragma once

#include "core/dispatch.h"
#include "trace/trace.h"

struct command_buffer;
struct entry;
struct execution;
struct vulkan_device;
struct vulkan_queue;

/* In the order in which they are called. */
enum instrument_id {
   INSTRUMENT_TIMESTAMPS,
   INSTRUMENT_HANG_MARKS,
   INSTRUMENT_COUNTERS,
   INSTRUMENT_STACKS,
   INSTRUMENT_THREAD_TRACE,
   INSTRUMENT_COUNT,
};

enum plan {
   PLAN_DECLINED,
   PLAN_MADE,
   PLAN_FAILED,
};

struct instrument {
   const char *name;
   bool (*is_asked_for)(const struct gt_options *options); /* NULL: always */
   uint32_t extras; /* a bit for each optional `enum extra` that it would use */

   /* The program has no queue or function of the device yet. False if it cannot take part. */
   bool (*device_created)(struct vulkan_device *device, const VkDeviceCreateInfo *info);
   void (*device_ending)(struct vulkan_device *device);    /* ahead of the last harvest */
   void (*device_destroyed)(struct vulkan_device *device); /* after the queues and recordings */

   /* Synchronised with the command buffer, which has a recording. */
   void (*buffer_begun)(struct command_buffer *buffer, VkCommandBufferUsageFlags usage);
   void (*buffer_opened)(struct command_buffer *buffer);  /* the first place for a command */
   void (*buffer_closing)(struct command_buffer *buffer); /* what may be a primary's last */
   void (*buffer_ended)(struct command_buffer *buffer);

   /* Ahead of what no query may span: a subpass's or a buffer's end, secondaries, another query. */
   void (*before_boundary)(struct command_buffer *buffer);

   /* Where a command, pass or label begins, and where it ends. */
   void (*before_command)(struct command_buffer *buffer, struct entry *entry);
   void (*after_command)(struct command_buffer *buffer, struct entry *entry);

   /* On any thread, and only for a state that is not NULL. */
   void (*recording_released)(void *state);
   void (*execution_consumed)(struct execution *execution);

   /* Synchronised with the queue. The first four are the steps of a submit. */
   void (*buffer_submitted)(struct vulkan_queue *queue, VkCommandBuffer commands);
   void (*submit_begun)(struct vulkan_queue *queue, uint64_t submission, uint32_t batch_count);

   /* Fills in execution->placed. Here the last instrument is asked first, until one accepts. */
   enum plan (*plan_batch)(struct vulkan_queue *queue, struct execution *execution, uint32_t index);
   void (*submit_ended)(struct vulkan_queue *queue, VkResult result);

   void (*queue_label)(struct vulkan_queue *queue, const char *text); /* NULL ends one */
   void (*before_idle_wait)(struct vulkan_queue *queue);
   void (*before_present)(struct vulkan_queue *queue);

   /* As a source's gather(), and at once when the device is lost. */
   void (*poll)(struct vulkan_device *device, enum gt_poll mode);

   /* Collector only. The first and the last are left out on a thread that has just waited. */
   void (*before_replay)(struct vulkan_device *device);
   void (*execution_replayed)(struct vulkan_queue *queue, const struct execution *execution);
   void (*after_replay)(struct vulkan_device *device);
};

/* For each pointer in the table, the instruments that have it; and then NULL. */
typedef const struct instrument
   *instrument_lists[sizeof(struct instrument) / sizeof(void *)][INSTRUMENT_COUNT + 1];

#define instruments_with(device, callback)                                                         \
   ((device)->listeners[offsetof(struct instrument, callback) / sizeof(void *)])

#define instruments_call(device, callback, ...)                                                    \
   do {                                                                                            \
      for (const struct instrument *const *row_ = instruments_with(device, callback); *row_;       \
           row_++)                                                                                 \
         (*row_)->callback(__VA_ARGS__);                                                           \
   } while (0)
