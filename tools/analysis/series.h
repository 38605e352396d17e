/* SPDX-License-Identifier: MIT */

/* The costs of one thing over several runs: pooled, in their order, and run by run. */
#pragma once

#include "analysis/distribution.h"

/* With fewer, one execution that compiles cannot be told from the rest. */
#define MIN_EXECUTIONS 3

enum measure {
   MEASURE_FAST, /* the 5th percentile */
   MEASURE_MEDIAN,
   MEASURE_MEAN, /* without each run's slowest execution, which often compiles */
   MEASURE_SLOW, /* the 95th percentile; of frames, the 99th */
   MEASURE_COUNT,
};

/* Consecutive executions. */
struct cost_chunk {
   float least, mean, most;
};

/* All zeroes for a run that had none. */
struct run_sample {
   float count;
   float measures[MEASURE_COUNT]; /* 0 where there are too few executions */
};

/* The run that is being read is kept apart from those that have ended. */
struct series_pools {
   struct bin_pool ended, current;
};

/* All zeroes is an empty one. It must not move once it has a value. */
struct cost_series {
   struct distribution values, current;
   uint64_t steady_count, steady_total; /* what the mean is of */
   bool is_of_frames;

   /* All have 1 << chunk_shift executions, but the one that is being filled. */
   GT_ARRAY(struct cost_chunk) chunks;
   unsigned chunk_shift;
   uint64_t open_count, open_least, open_most;
   double open_sum;

   GT_ARRAY(struct run_sample) runs; /* by number, up to the last that had it */
   uint32_t run_count;               /* of those that had it */
};

void series_add(struct cost_series *series, struct series_pools *pools, uint64_t value);

/* Makes an empty series a copy of another. */
void series_copy(struct cost_series *series, struct series_pools *pools,
                 const struct cost_series *from);

/* After this has been called for each series, the pool `current` must be emptied. */
void series_end_run(struct cost_series *series, struct series_pools *pools, uint32_t number);

/* The pools finish the distributions. */
void series_finish(struct cost_series *series);

/* The slow end is one execution in this many. */
static inline unsigned
series_slow_period(const struct cost_series *series)
{
   return series->is_of_frames ? 100 : 20;
}

/* Of all ended runs together; 0 if they have too few executions. */
uint64_t series_measure(const struct cost_series *series, enum measure measure);
