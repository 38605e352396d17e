/* SPDX-License-Identifier: MIT */

/*
 * The cache counters (SPM) that were sampled during a thread trace.
 *
 * A sample holds what the whole GPU did since the one before, summed over all
 * instances of each cache. Its timestamp is taken for a reading of the same
 * counter as the real-time tokens', which puts it on the analysis's common clock.
 */
#pragma once

#include "amd/cache_events.h"
#include "formats/rgp/analysis.h"

struct tt_cache_counts {
   uint64_t requests, misses;
};

/* All zeroes is a file without any. */
struct tt_counters {
   struct tt_site site;
   uint32_t sample_count;
   uint32_t interval; /* in shader cycles */
   uint64_t *ticks;   /* of each sample; they never fall */

   /* Running totals: entry n is the sum of the first n samples. NULL for a cache not counted. */
   struct tt_cache_counts *totals[AMD_CACHE_COUNT];

   /* Sample n lasts from entry n to entry n + 1. NULL if they cannot be placed in the trace. */
   int64_t *bounds;

   uint64_t clamped_values;
   bool is_partial[AMD_CACHE_COUNT]; /* only some of its events were counted, so it is left out */
   bool is_of_first_instances;       /* the others were not counted */
};

/* Never fails: damage becomes a finding of the capture, and the caches that it spares are kept. */
void tt_counters_init(struct tt_counters *counters, struct tt_analysis *analysis);

static inline void
tt_counters_finish(struct tt_counters *counters)
{
   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++)
      free(counters->totals[cache]);
   free(counters->ticks);
   free(counters->bounds);
}

static inline bool
tt_has_caches(const struct tt_counters *counters)
{
   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++) {
      if (counters->totals[cache])
         return true;
   }
   return false;
}

struct tt_sample_range {
   uint32_t first, end;
};

/* The samples that overlap a span of the common clock. Needs the bounds. */
struct tt_sample_range tt_samples_during(const struct tt_counters *counters, int64_t start,
                                         int64_t end);

static inline struct tt_cache_counts
tt_cache_counts(const struct tt_counters *counters, enum amd_cache cache,
                struct tt_sample_range range)
{
   const struct tt_cache_counts *totals = counters->totals[cache];

   return (struct tt_cache_counts){totals[range.end].requests - totals[range.first].requests,
                                   totals[range.end].misses - totals[range.first].misses};
}

/* counter_chunks.c: a step of tt_counters_init(). It leaves each sample's own counts in `totals`.
 */
void tt_read_counter_chunks(struct tt_counters *counters, struct tt_capture *capture);
