/* SPDX-License-Identifier: MIT */

/* The counters of a trace, which are memory in use and a GPU's sensors; and what was allocated. */
#pragma once

#include "analysis/busy.h"
#include "analysis/tally.h"
#include "trace/filter.h"

#define LISTED_ALLOCATIONS 10

enum gauge_kind {
   GAUGE_OTHER,
   GAUGE_MEMORY, /* of a device */
   GAUGE_HEAP,
   GAUGE_SENSOR,
   GAUGE_THROTTLE,
};

/* The values from a time until the next point's. */
struct gauge_point {
   uint64_t time, least, most, last;
};

struct summary_process;

/* The kind is its process's index, and the name its track's. */
struct gauge {
   struct row_key key;
   const struct summary_process *process;

   /* From the name. */
   enum gauge_kind kind;
   const char *api, *sensor, *unit; /* or NULL */
   unsigned device, heap;

   uint64_t first_time, time; /* of the earliest and the latest value */
   uint64_t value, previous;
   uint64_t least, most, most_time;
   bool is_value_counted; /* false for one from before the filter's range */
   double integral;

   GT_ARRAY(struct gauge_point) history; /* of memory */
   uint64_t step;
   struct busy raised; /* of a throttle */
};

struct allocation_group {
   const char *track, *name; /* the name may be NULL */
   uint64_t count, bytes;
};

struct allocation_list {
   uint64_t time, bytes;
   unsigned count;
   struct allocation_group groups[LISTED_ALLOCATIONS];
};

/* The kind is its process's index. */
struct process_allocations {
   struct row_key key;
   const struct summary_process *process;
   struct allocation_list last, largest;
};

struct gauges {
   const struct filter *filter;
   struct tally tracks, allocations, names;
};

enum gauge_kind gauge_kind_of(const char *track_name);

void gauges_init(struct gauges *gauges, const struct filter *filter);
void gauges_add_counter(struct gauges *gauges, const struct summary_process *process,
                        const struct gt_read_counter *counter);
void gauges_add_allocations(struct gauges *gauges, const struct summary_process *process,
                            const struct gt_read_instant *instant);

/* After the last event. Each value holds until the end of its process. */
void gauges_settle(struct gauges *gauges);

void gauges_finish(struct gauges *gauges);

/* That sensor of the same process and GPU, or NULL. */
const struct gauge *gauges_find_sensor(const struct gauges *gauges, const struct gauge *beside,
                                       const char *sensor);

/* Over time. */
static inline double
gauge_mean(const struct gauge *gauge)
{
   const uint64_t ns = gauge->time - gauge->first_time;
   return ns ? gauge->integral / (double)ns : (double)gauge->value;
}

/* What had not been freed at the end. */
uint64_t gauges_final_bytes(const struct gauges *gauges, const struct gauge *gauge);

/* The least and the most that it held in that time, roughly. */
struct gauge_point gauge_range(const struct gauge *gauge, uint64_t from, uint64_t to);
