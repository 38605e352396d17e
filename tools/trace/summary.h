/* SPDX-License-Identifier: MIT */

/*
 * The totals of one trace, from one pass over it. Every tally has a limit on its
 * size, past which new names share one row, so memory does not grow with the file.
 */
#pragma once

#include "analysis/busy.h"
#include "analysis/distribution.h"
#include "analysis/tally.h"
#include "trace/stalls.h"

#define WORST_FRAMES 5

/* GPU slices of one stage (the kind) and name; or host calls of one name. */
struct summary_work {
   struct row_key key;
   struct distribution times;
   uint64_t untimed;
   uint64_t bytes, ns_with_bytes;
   bool approximate;

   struct gt_read_launch launch;
   bool launch_varies;
};

/* The kind is its machine's id. */
struct summary_queue {
   struct row_key key;
   const char *machine;
   struct busy busy;
   uint64_t slice_count, busy_ns;
};

struct summary_frame {
   uint64_t number, start, duration;
};

/* The kind is its sequence. */
struct summary_process {
   struct row_key key;
   uint32_t pid;
   const char *machine;
   struct busy busy; /* of all its queues */
   struct distribution frame_times;
   struct summary_frame worst_frames[WORST_FRAMES]; /* the worst first */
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

   /* Of struct summary_work, costliest first. Command buffers and labels are the containers. */
   struct tally work, containers, calls;
   struct tally queues; /* busiest first */
   struct tally processes, devices;
   struct tally losses, unfinished;
   struct tally notes;    /* of bare keys */
   struct tally machines; /* likewise; a row's `machine` is one of these names, or NULL */
   struct stalls stalls;
   struct bin_pool pool;

   uint64_t slice_count;       /* in the whole file */
   uint64_t origin, finish;    /* of all its events */
   uint64_t first_ns, last_ns; /* of the GPU work that was asked for */
   uint64_t busy_ns;           /* summed over the queues */

   struct summary_queue *latest_queue;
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

/* Reads a whole trace. False, after a message and with nothing to finish, if it cannot. */
bool summary_init(struct summary *summary, const char *path);

/* The same for a part of one. The options must outlive the summary. */
bool summary_init_from(struct summary *summary, const struct input *input,
                       const struct source_options *options);

void summary_finish(struct summary *summary);
