/* SPDX-License-Identifier: MIT */

/*
 * One batch on its way through a queue, with room for its results.
 *
 * The queries of a recording are fixed, so each execution must reset them
 * first and move the results away afterwards. There are two ways:
 *
 * - On the host, unless a recording may run twice at once. The batch goes to the
 *   driver untouched. A reusable recording is read and reset when it comes again.
 *
 * - On the queue. A command buffer of ours goes before the batch and resets;
 *   one goes after it, copies to mapped memory and then sets a word there.
 *   Only a recording that comes twice needs another one in between.
 *
 * A recording without stamps of its own is timed from outside, by stamps in
 * command buffers of ours.
 */
#pragma once

#include "timing/scripts.h"

enum reading {
   READ_NOTHING,
   READ_ON_HOST,
   READ_FROM_COPY,
   READ_RAW, /* an instrument's own packets write to the script's memory, where 0 is "not yet" */
};

#define COPY_IS_WHOLE 1

/* One recording in an execution. A primary's secondaries follow it, depth first. */
struct run {
   struct recording *recording;
   uint32_t first_result;
   uint32_t generation;

   bool is_primary;
   bool merged; /* into the slice of an earlier one */
   struct gt_name *name;
   uint64_t id;
   uint32_t before; /* stamps in `outside`, or STAMP_UNWANTED */
   uint32_t after;
};

/* Command buffers that nothing may come between: one, or all that share a suspended pass. */
struct unit {
   uint32_t first_buffer, end_buffer;
   uint32_t first_run, end_run;
   bool timed_outside;
   bool repeats; /* a recording since the last such unit comes again */
};

/* A command buffer in the batch that the driver gets. */
struct placed {
   VkCommandBuffer handle;
   uint32_t original; /* its index in the program's batch, or PLACED_OURS */
};
#define PLACED_OURS UINT32_MAX

enum execution_kind {
   EXECUTION_BATCH,
   EXECUTION_PROBE, /* only two stamps, to calibrate the clock */
   EXECUTION_FENCE, /* a submit of no batches */
   EXECUTION_LABEL_BEGIN,
   EXECUTION_LABEL_END,
};

/* A fence, with the value 0, or a point on a timeline semaphore. */
struct signal {
   uint64_t handle, value;
};

/* As the program gives it. A binary semaphore's value means nothing. */
struct semaphore_use {
   uint64_t handle, value;
   bool is_signal;
};

struct execution {
   struct gt_link link;     /* towards the collector */
   struct execution *newer; /* in the queue's list of all that are in use */
   struct vulkan_device *device;
   uint64_t serial;
   atomic_bool consumed; /* the collector is done with it */

   /* Set by the submitting thread. */
   enum execution_kind kind;
   enum reading reading;
   bool in_window;
   bool forgone;
   bool has_reusable; /* a run has a generation */
   enum gt_loss why_unread;
   uint32_t submission;
   uint64_t submitted;
   char label[128];
   GT_ARRAY(struct signal) signals; /* of the program's, once all of it is done */
   GT_ARRAY(struct semaphore_use) semaphores;

   GT_ARRAY(struct run) runs;
   struct recording *outside;
   uint32_t outside_result; /* its first */
   uint32_t result_count;

   GT_ARRAY(VkCommandBuffer) handles; /* the program's */
   GT_ARRAY(struct unit) units;
   uint32_t last_repeat; /* the latest of them that repeats, or 0 */
   GT_ARRAY(struct placed) placed;
   struct script *script; /* NULL if the batch gains nothing */
   bool is_rewritten;     /* the driver did get `placed` */
   uint64_t frame;
   void *state[INSTRUMENT_COUNT];

   /* What the changed batch points to. */
   GT_ARRAY(VkCommandBuffer) submitted_handles;
   GT_ARRAY(uint32_t) device_masks;
   GT_ARRAY(VkCommandBufferSubmitInfo) infos;
   chain_storage chain;

   /* Set by the harvest. */
   GT_ARRAY(uint64_t) host_results;
   const uint64_t *results; /* NULL if there are none */
   uint64_t seen_done;
   bool unfinished;
};

static inline struct execution *
execution_of(struct gt_link *link)
{
   return container_of(link, struct execution, link);
}

/*
 * Planning, in this order. All of it is synchronised with the queue.
 * An execution that could not be planned can still be published or discarded.
 */

void execution_reset(struct execution *execution, enum execution_kind kind);

/* Adds the program's next command buffer. */
bool execution_add(struct execution *execution, VkCommandBuffer handle);

/* Gives up on the times before planning. The recordings' queries are still reset. */
void execution_forgo(struct execution *execution, enum gt_loss why);

/* The unit is timed by these two stamps in command buffers of ours. */
void execution_time_unit(struct execution *execution, const struct unit *unit, uint32_t before,
                         uint32_t after);

/* Whether the results are in. One thread at a time. Reads on the host only if it may. */
bool execution_harvest(struct execution *execution, bool may_call_driver);

/* Its results have been read or given up, so its queries may be reset. */
void execution_free_queries(const struct execution *execution);

/* For one that is known to be complete, and has no results all the same. */
void execution_give_up(struct execution *execution);

/* Lets go of the recordings, and allows the queue to reuse it. */
void execution_consume(struct execution *execution);

void execution_destroy(struct execution *execution);

/* What it holds until it is consumed, in results. The execution itself is worth a few. */
static inline uint32_t
execution_weight(const struct execution *execution)
{
   return 256 + (execution->reading == READ_NOTHING ? 0 : execution->result_count);
}

/* Whether the trace would lack something without it. */
static inline bool
execution_is_work(const struct execution *execution)
{
   return execution->kind == EXECUTION_BATCH && execution->in_window && execution->runs.count;
}
