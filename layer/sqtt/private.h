/* SPDX-License-Identifier: MIT */
#pragma once

#include "amd/rgp.h"
#include "sqtt/claim.h"
#include "sqtt/code.h"
#include "sqtt/injector.h"
#include "sqtt/trigger.h"
#include "timing/queue.h"

/* Each has a buffer of its own, so that the next need not wait for a file to be written. */
#define MAX_CAPTURES 4

enum capture_state {
   CAPTURE_FREE,
   CAPTURE_STARTING, /* a submit with the start is on its way to the driver */
   CAPTURE_RUNNING,
   CAPTURE_STOPPING, /* the driver has taken the stop */
   CAPTURE_LANDED,   /* the stop has run, and the data is in memory */
};

/* At AMD_SQTT_SPARE_OFFSET in the trace buffer. */
struct capture_times {
   uint64_t started, stopped;
};

struct finished_buffer {
   struct rgp_queue_event event; /* a time is 0 until the GPU has got there */
   bool is_timed;
   struct recording *recording; /* a reference */
};

struct capture {
   struct amd_buffer memory;
   struct amd_sqtt_buffer buffer;
   VkCommandPool pool;
   VkCommandBuffer start, stop;
   VkFence fence;

   enum capture_state state;
   struct vulkan_queue *queue;
   struct span span;
   uint32_t serial; /* of the start */
   uint32_t submission;
   const char *pstate;
   struct amd_clock_pair clock_before;
   bool stop_is_due;
   bool is_fenced; /* `fence` follows the stop */
   atomic_uint code_copied_inside;

   /* The collector's. */
   bool
      is_complete; /* it landed before this round's harvest, which so holds the last of its work */
   GT_ARRAY(struct finished_buffer) finished; /* meanwhile, on any queue */
};

/* What the submit in progress is to carry. */
struct turn {
   struct capture *capture; /* that is running, or NULL */
   VkCommandBuffer start, stop;
};

/* Synchronised with the queue. */
struct sqtt_queue {
   struct label_watch labels;

   struct turn turn;
   uint32_t batch_count;
   const struct execution *starter, *stopper; /* the batches that were planned with either */
};

struct sqtt {
   struct vulkan_device *device;
   struct device_table unmarked; /* the next layer's functions; device->vk leads through marks.h */
   struct claim *claim;
   const struct amd_chip *chip;
   bool samples_counters;
   struct amd_spm_layout counter_layout;
   struct injector injector;
   struct code_table code;
   atomic_uint buffers_begun;
   struct sqtt_queue *queues;

   /* Held while the hardware is switched off, at exit or after the device is lost. Comes first. */
   pthread_mutex_t disarm_lock;

   /* Never held across a submit or a wait. */
   pthread_mutex_t lock;
   bool is_disarming;
   struct trigger trigger;
   struct capture captures[MAX_CAPTURES];
   struct capture *running; /* starting or running */
   uint32_t slot_size;      /* for the next capture */
   GT_ARRAY(struct amd_buffer) allocations;
};

static inline struct sqtt *
sqtt_of(const struct vulkan_device *device)
{
   return device->state[INSTRUMENT_THREAD_TRACE];
}

static inline struct sqtt_queue *
sqtt_queue_of(const struct vulkan_queue *queue)
{
   return &sqtt_of(queue->device)->queues[queue - queue->device->queues];
}

/* Whether the driver got a batch that was planned. Accepts NULL. */
static inline bool
was_carried(const struct execution *execution)
{
   return execution && execution->is_rewritten;
}

/* These packets hang an SDMA queue. */
static inline bool
sqtt_can_trace(const struct family *family)
{
   return family->queue_count && family->can_copy;
}

static inline void
sqtt_stream_init(struct pm4 *pm4, const struct sqtt *sqtt, const struct family *family)
{
   pm4->chip = sqtt->chip;
   pm4->queue = family->flags & VK_QUEUE_GRAPHICS_BIT ? AMD_QUEUE_GRAPHICS : AMD_QUEUE_COMPUTE;
   pm4->count = 0;
   pm4->spill = NULL;
}

/* batch.c and capture.c: the instrument's callbacks. */

enum plan sqtt_plan(struct vulkan_queue *queue, struct execution *execution, uint32_t index);
void sqtt_consume(struct execution *execution);

void sqtt_follow_labels(struct vulkan_queue *queue, VkCommandBuffer commands);
void sqtt_before_submit(struct vulkan_queue *queue, uint64_t submission, uint32_t batch_count);
void sqtt_after_submit(struct vulkan_queue *queue, VkResult result);
void sqtt_before_present(struct vulkan_queue *queue);
void sqtt_queue_label(struct vulkan_queue *queue, const char *text);

/* Submits the stop if a capture runs on this queue and its range ended on another. */
void sqtt_stop_if_due(struct vulkan_queue *queue);

/* Stops a running capture and waits for it. */
void sqtt_finish_captures(struct vulkan_device *device);

/* GT_POLL_LAST leaves the hardware disarmed, and may wait seconds for that. */
void sqtt_poll(struct vulkan_device *device, enum gt_poll mode);

void sqtt_pick_captures(struct vulkan_device *device);
void sqtt_note_execution(struct vulkan_queue *queue, const struct execution *execution);
void sqtt_write_captures(struct vulkan_device *device);

/* streams.c. The caller has the capture to itself. */

/*
 * Gives it a buffer of sqtt->slot_size, a fence, and a start and a stop for the
 * family. Nothing of its last use may be pending. Says why if it fails.
 */
bool capture_prepare(struct capture *capture, struct sqtt *sqtt, const struct family *family,
                     uint32_t serial);
void capture_finish(struct capture *capture, struct sqtt *sqtt);

/* Proves that a packet of ours reaches the GPU, and a prepared capture's buffer. */
bool capture_check(struct capture *capture, struct sqtt *sqtt, struct vulkan_queue *queue);

/* Submits its fence, after a command buffer of ours if there is one. */
bool capture_submit(struct capture *capture, struct vulkan_queue *queue, VkCommandBuffer commands);
bool capture_wait(struct capture *capture, struct vulkan_device *device);

static inline struct capture_times *
capture_times(const struct capture *capture)
{
   return (struct capture_times *)((char *)capture->memory.data + AMD_SQTT_SPARE_OFFSET);
}

/* counters.c */

/* Sets `samples_counters`, and says why not if they were asked for. */
void counters_choose(struct sqtt *sqtt);

/* Says why a file has none, if so. The sizes are this capture's ring and the next one's. */
void counters_tell_user(enum amd_spm_outcome outcome, const struct amd_spm_samples *samples,
                        const char *file, uint32_t size, uint32_t next_size);

/* output.c. Collector only. */

void capture_add_execution(struct capture *capture, const struct vulkan_queue *queue,
                           const struct execution *execution);

/* Returns the size that an engine's buffer should have next time. */
uint32_t capture_write(struct capture *capture, struct sqtt *sqtt);

/* Drops what was added. */
void capture_forget(struct capture *capture);
