/* SPDX-License-Identifier: MIT */

/*
 * The totals of one trace, from one pass over it; a second may add labels and frame numbers.
 * Every tally has a limit on its size, past which new names share one row, so memory does
 * not grow with the file.
 */
#pragma once

#include "analysis/busy.h"
#include "analysis/distribution.h"
#include "analysis/tally.h"
#include "formats/trace/outline.h"
#include "trace/frame_index.h"
#include "trace/gauges.h"
#include "trace/labels.h"
#include "trace/pacing.h"
#include "trace/shaders.h"
#include "trace/stalls.h"

/* Of the tables that list single events. */
#define WORST_FRAMES 5
#define LONGEST_EVENTS 10
#define MAX_LONGEST 1000

/* GPU slices of one stage and name. The kind is the stage, unless the row is split. */
struct summary_work {
   struct row_key key;
   enum gt_stage stage;
   const char *split; /* what sets it apart under --by, or NULL */
   struct distribution times;
   uint64_t untimed;
   uint64_t bytes, ns_with_bytes;
   bool approximate;

   struct gt_read_launch launch;
   bool launch_varies;

   struct first_use *first_use; /* NULL if that is not looked for */
   uint64_t first_use_ns;
};

static inline uint64_t
steady_total_ns(const struct summary_work *work)
{
   return work->times.total - MIN2(work->first_use_ns, work->times.total);
}

/* Host calls of one name. */
struct summary_calls {
   struct row_key key;
   struct distribution times;
   enum call_role role;
};

/* The kind is its machine's id. */
struct summary_queue {
   struct row_key key;
   const char *machine;
   struct busy busy;
   uint64_t slice_count, busy_ns;
   uint64_t work_ns; /* the sum of its slices that neither hold others nor lie in a pass */
};

/* The kind is its sequence. */
struct summary_process {
   struct row_key key;
   uint32_t pid;
   char name_and_pid[96];
   const char *machine;
   struct busy busy; /* of all its queues */
   struct conduct conduct;
   struct frame_index frames;
};

struct slow_execution {
   struct rank rank; /* weighs its duration */
   const struct summary_work *work;
   const struct summary_queue *queue;
   const struct summary_process *process;
   uint64_t start;
   struct work_origin origin;
   struct gt_read_launch launch;
   bool is_first;
};

/* The name is the device's, and the kind its machine's id and its number. */
struct summary_device {
   struct row_key key;
   const char *machine;
   char *api, *driver;
   char *method; /* of the clock: the last one, and the largest error that it had */
   uint64_t error_ns;
};

/* A loss, whose name is its text; or unfinished work, whose kind is its stage. */
struct summary_missing {
   struct row_key key;
   uint64_t count;
   char *reason;
};

struct summary {
   struct filter filter;
   struct gt_packets_result file;
   struct gt_trace_outline outline;

   /* Costliest first. Command buffers and labels are the containers. */
   struct tally work, containers, calls;
   struct tally split_work, split_containers, split_texts; /* the same under --by */
   struct tally queues;                                    /* busiest first */
   struct tally processes, devices;
   struct tally losses, unfinished;
   struct tally notes;    /* of bare keys */
   struct tally machines; /* likewise; a row's `machine` is one of these names, or NULL */
   struct stalls stalls;
   struct pacing pacing;
   struct gauges gauges;
   struct callstacks callstacks;
   struct shader_list shaders;
   struct labels labels;   /* complete after summary_settle_revisit() */
   struct ranking slowest; /* of slow executions */
   struct bin_pool pool;

   uint64_t slice_count;       /* in the whole file */
   uint64_t origin, finish;    /* of all its events */
   uint64_t first_ns, last_ns; /* of the GPU work that was asked for */
   uint64_t busy_ns;           /* summed over the queues */
   uint64_t outside_work_ns;   /* the part of that in command buffers alone */

   uint32_t indexed_frames;
   bool has_unindexed_frames;
   bool has_work_with_stack;

   size_t name_bytes;        /* of the tallies of work and containers */
   uint32_t queue_stretches; /* for which all queues together have room */
   unsigned queue_halvings;  /* of their limits */

   struct tally_memo work_memo, call_memo, queue_memo;
   struct summary_process *latest_process;
};

static inline bool
is_container(enum gt_stage stage)
{
   return stage == GT_STAGE_COMMAND_BUFFER || stage == GT_STAGE_LABEL;
}

/* Whether a queue is busy during the slice. A label also spans the time between its buffers. */
static inline bool
occupies_queue(const struct gt_read_slice *slice)
{
   return slice->stage != GT_STAGE_LABEL && !slice->unfinished && !slice->untimed;
}

/* The first few queues and processes get all the stretches that they could use. */
static inline uint32_t
stretch_limit(const struct row_key *row)
{
   return CLAMP(8 * BUSY_MAX_LIMIT / (row->index + 1), BUSY_MIN_LIMIT, BUSY_MAX_LIMIT);
}

/* Reads a whole trace. False, after a message and with nothing to finish, if it cannot. */
bool summary_init(struct summary *summary, const char *path);

/* The same for a part of one. The options must outlive the summary. */
bool summary_init_from(struct summary *summary, const struct input *input,
                       const struct source_options *options);

/* The same, and hands each frame to `visit` as soon as it is judged. */
bool summary_init_with_frames(struct summary *summary, const struct input *input,
                              const struct source_options *options,
                              void (*visit)(void *data, const struct judged_frame *frame),
                              void *data);

/*
 * Whether it takes a second pass to tell the labels, or which frame work belongs to. It may get one
 * in any case, and must be settled in any case.
 */
bool summary_needs_revisit(const struct summary *summary);
void summary_revisit_slice(struct summary *summary, const struct gt_read_slice *slice);
void summary_revisit_call(struct summary *summary, const struct gt_read_span *call);
void summary_settle_revisit(struct summary *summary);

/* NULL for one that was filtered out, or for which there was no room. */
struct summary_process *summary_find_process(struct summary *summary,
                                             const struct gt_read_process *process);

/* How many rows a table of single events gets. */
static inline uint32_t
longest_wanted(const struct source_options *options, uint32_t by_default)
{
   return CLAMP(options->top, by_default, MAX_LONGEST);
}

void summary_finish(struct summary *summary);
