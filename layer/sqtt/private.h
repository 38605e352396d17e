/* SPDX-License-Identifier: MIT */
#pragma once

#include "amd/rgp.h"
#include "queue.h"
#include "sqtt/claim.h"
#include "sqtt/code.h"
#include "sqtt/injector.h"
#include "sqtt/sqtt.h"
#include "sqtt/trigger.h"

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
   struct queue *queue;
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

struct sqtt {
   struct device *device;
   struct device_table unmarked; /* the next layer's functions; device->vk leads through marks.h */
   struct claim *claim;
   const struct amd_chip *chip;
   struct injector injector;
   struct code_table code;
   atomic_uint buffers_begun;
   struct label_watch *labels; /* for each queue, and synchronised with it */

   pthread_mutex_t lock;
   struct trigger trigger;
   struct capture captures[MAX_CAPTURES];
   struct capture *running; /* starting or running */
   uint32_t slot_size;      /* for the next capture */
   GT_ARRAY(struct amd_buffer) allocations;
};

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
}

/* streams.c. The caller has the capture to itself. */

/*
 * Gives it a buffer of sqtt->slot_size, a fence, and a start and a stop for the
 * family. Nothing of its last use may be pending. Says why if it fails.
 */
bool capture_prepare(struct capture *capture, struct sqtt *sqtt, const struct family *family,
                     uint32_t serial);
void capture_finish(struct capture *capture, struct sqtt *sqtt);

/* Proves that a packet of ours reaches the GPU, and a prepared capture's buffer. */
bool capture_check(struct capture *capture, struct sqtt *sqtt, struct queue *queue);

/* Submits its fence, after a command buffer of ours if there is one. */
bool capture_submit(struct capture *capture, struct queue *queue, VkCommandBuffer commands);
bool capture_wait(struct capture *capture, struct device *device);

static inline struct capture_times *
capture_times(const struct capture *capture)
{
   return (struct capture_times *)((char *)capture->memory.data + AMD_SQTT_SPARE_OFFSET);
}

/* output.c. Collector only. */

void capture_add_execution(struct capture *capture, const struct queue *queue,
                           const struct execution *execution);

/* Returns the size that an engine's buffer should have next time. */
uint32_t capture_write(struct capture *capture, struct sqtt *sqtt);

/* Drops what was added. */
void capture_forget(struct capture *capture);
