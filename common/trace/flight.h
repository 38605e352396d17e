/* SPDX-License-Identifier: MIT */

/*
 * What is in flight on a queue that has stalled.
 *
 * No code of ours runs after kill -9, so the trace must already say it. Once the
 * oldest work on a queue is half a second old, its source lists what has finished,
 * what runs and what waits. The list is renewed while the stall lasts, and taken
 * back when it ends. The last word in the trace is what the report shows.
 *
 * Collector only.
 */
#pragma once

#include "trace/trace.h"

struct gt_flight_work {
   enum gt_flight_state state;
   enum gt_stage stage;
   const char *name;
   const char *const *labels; /* the outermost first */
   uint32_t label_count;

   const uint32_t *grid, *workgroup; /* as in a slice */
   const char *global_size;          /* or NULL */

   uint64_t since;     /* when it began to run, or was submitted */
   const char *remark; /* or NULL. If it is queued, what for; if not, why that is in doubt */
};

struct gt_stall {
   uint64_t since;     /* the last sign of progress */
   bool is_lost;       /* the device is, so this is the last word */
   bool is_not_a_hang; /* the program has not yet asked for the work to run */
   bool has_more;      /* than was listed */
};

/* Whether to list it now. `since` is when the queue's oldest work became the oldest. */
GT_EXPORT bool gt_flight_is_due(const struct gt_queue *queue, uint64_t since, enum gt_poll mode);

/*
 * Copies it into the list, in the queue's order, and never waits. Candidates go with a
 * running row for what holds them; a single candidate takes that row's place.
 */
GT_EXPORT void gt_flight_add(const struct gt_flight_work *work);

/* Adds the same work as the last call did, for much less. */
GT_EXPORT void gt_flight_repeat(void);

/* Writes the list and empties it. Acts on --hang-after. */
GT_EXPORT void gt_flight_write(struct gt_queue *queue, const struct gt_stall *stall);

/* The queue has moved on. */
GT_EXPORT void gt_flight_end(struct gt_queue *queue);

static inline bool
gt_flight_is_listed(const struct gt_queue *queue)
{
   return queue->flight.segment != 0;
}

/* After all sources have written. Returns whether --kill-on-hang is to end the program. */
bool gt_flight_end_round(void);
