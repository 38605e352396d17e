/* SPDX-License-Identifier: MIT */

/*
 * The command buffers that the layer adds to one batch, with the memory that
 * they copy results to.
 *
 * Recording them costs several times as much as the rest of a submit. But
 * recordings and their queries are recycled, so most batches need the very same
 * commands as an earlier one. A script has a 64-bit key for what it holds, and runs
 * again for whoever asks with the same. Synchronised with the queue.
 */
#pragma once

#include <sys/queue.h>

#include "timing/readback.h"

enum step_kind {
   STEP_OPEN, /* the next command buffer; `count` is its usage */
   STEP_RESET,
   STEP_STAMP, /* `count` is the pipeline stage */
   STEP_COPY,
   STEP_MARK_WHOLE, /* `count` is that of all results */
};

struct step {
   VkQueryPool pool;
   uint32_t kind, first, count, result;
   uint32_t width; /* of each query that is copied */
};

struct script {
   GT_ARRAY(VkCommandBuffer) buffers;
   uint32_t used;
   bool is_exclusive;          /* not simultaneous-use, so it needs a fence before it runs again */
   struct readback_slice copy; /* a word that says it is whole, then the results */
   atomic_bool busy;           /* until its execution is consumed */

   uint64_t key;    /* 0 if it may not run again */
   uint64_t serial; /* of its last execution */
   TAILQ_ENTRY(script) by_age, in_bucket;
};

#define SCRIPT_BUCKETS 256

struct scripts {
   TAILQ_HEAD(script_list, script)
   by_age, buckets[SCRIPT_BUCKETS]; /* the least recently used first */
   uint32_t count;
};

struct vulkan_queue;

void scripts_init(struct scripts *scripts);

/* The command buffers go with the queue's pool, and the memory with its readback. */
void scripts_finish(struct scripts *scripts);

/* These two return a busy script, or NULL. */

/* One that has already been recorded under this key. */
struct script *script_find(struct vulkan_queue *queue, uint64_t key);

/* One to record anew. Unless it is `worth_keeping`, any other is given up for it. */
struct script *script_take_blank(struct vulkan_queue *queue, bool worth_keeping);

/* Begins its next command buffer. NULL on failure. */
VkCommandBuffer script_open(struct script *script, struct vulkan_queue *queue,
                            VkCommandBufferUsageFlags usage);

/* Its buffers may now be submitted again. */
void script_remember(struct script *script, struct vulkan_queue *queue, uint64_t key);
