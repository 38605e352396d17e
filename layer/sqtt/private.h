/* SPDX-License-Identifier: MIT */
#pragma once

#include "amd/kernel.h"
#include "amd/sqtt.h"
#include "queue.h"
#include "sqtt/sqtt.h"
#include "util/text.h"

#define NO_CAPTURE "no thread trace: "

#define GPU_PATIENCE (5 * GT_SECOND)

/* A word in the trace buffer, which our streams set as their last step. */
enum progress {
   PROGRESS_NONE,
   PROGRESS_CHECKED,
   PROGRESS_STARTED,
   PROGRESS_STOPPED,
};

enum capture_state {
   CAPTURE_WAITING,
   CAPTURE_STARTING, /* a submit with the start is on its way to the driver */
   CAPTURE_RUNNING,
   CAPTURE_STOPPING, /* the driver has taken the stop */
   CAPTURE_OVER,
};

struct streams {
   VkCommandPool pool;
   VkCommandBuffer start, stop; /* NULL for a family that cannot trace */
};

struct sqtt {
   struct device *device;
   struct amd_gpu gpu;
   struct amd_buffer memory, disarm_memory;
   struct amd_sqtt_buffer buffer;
   struct streams *streams; /* for each queue family */
   VkFence fence;

   pthread_mutex_t lock;
   enum capture_state state;
   struct queue *queue;
   bool stop_is_due;
   bool is_fenced;  /* `fence` follows the stop */
   bool has_landed; /* the stop has run, and its data is in memory */
   bool must_disarm;
};

static inline enum progress
sqtt_progress(const struct sqtt *sqtt)
{
   return atomic_load((_Atomic uint32_t *)((char *)sqtt->memory.data + AMD_SQTT_SPARE_OFFSET));
}

static inline struct pm4
sqtt_empty_stream(const struct sqtt *sqtt, const struct family *family)
{
   return (struct pm4){
      .chip = &sqtt->gpu.chip,
      .queue = family->flags & VK_QUEUE_GRAPHICS_BIT ? AMD_QUEUE_GRAPHICS : AMD_QUEUE_COMPUTE,
   };
}

/* Submits one command buffer of ours with sqtt->fence. */
VkResult sqtt_submit(struct sqtt *sqtt, struct queue *queue, VkCommandBuffer commands);
bool sqtt_wait(struct sqtt *sqtt);
