/* SPDX-License-Identifier: MIT */

/* What a trace last says of each queue that has stalled; see common/trace/flight.h. */
#pragma once

#include "analysis/tally.h"
#include "trace/filter.h"

/* Each text may be NULL. */
struct stalled_work {
   enum gt_flight_state state;
   char *stage, *name, *labels, *grid, *workgroup, *global_size, *waits_for, *doubt;
   uint64_t count, since;
};

/* The kind is its process's sequence. */
struct stalled_queue {
   struct row_key key;
   char *process;
   uint32_t pid;
   bool is_device_lost, has_more;
   uint64_t seen_at;                   /* when the list was last known to hold */
   GT_ARRAY(struct stalled_work) work; /* empty if the queue has moved on */
};

/* All zeroes is empty. */
struct stalls {
   struct tally queues;
   uint32_t work_count;
};

/* Ignores any other than a flight event. */
void stalls_add_event(struct stalls *stalls, const struct filter *filter,
                      const struct gt_read_instant *event);

/* After the last event: keeps only the work that passes the filter. */
void stalls_settle(struct stalls *stalls, const struct filter *filter);

void stalls_finish(struct stalls *stalls);
