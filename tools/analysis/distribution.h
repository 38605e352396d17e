/* SPDX-License-Identifier: MIT */

/*
 * Counts, totals and quantiles in bounded memory.
 *
 * A distribution counts each distinct value, and is exact. When it has too many,
 * it drops the lowest of their significant bits, one at a time. A quantile is
 * then off by at most distribution_error() of itself. The count, the total and
 * the extremes stay exact.
 */
#pragma once

#include "util/array.h"

/* All zeroes is an empty one. It must not move once it has a value. */
struct distribution {
   uint64_t count, total, min, max;
   unsigned dropped_bits;
   uint32_t bin_count, bin_room;
   bool is_wide; /* whether a bin takes two numbers of 64 bits, and not of 32 */
   void *bins;   /* rising */
};

/*
 * The memory that some distributions share: about 10 MiB, and twice that if all are wide.
 * All zeroes is a fresh one.
 */
struct bin_pool {
   GT_ARRAY(struct distribution *) members;
   uint64_t bin_count;
   unsigned halvings; /* of the bins that one member may have */
};

void distribution_add(struct distribution *distribution, struct bin_pool *pool, uint64_t value);

/* Adds all values of another, as exactly as that one knows them. */
void distribution_merge(struct distribution *distribution, struct bin_pool *pool,
                        const struct distribution *more);

/* These need a value. The median of an even count is the mean of the middle two. */
uint64_t distribution_mean(const struct distribution *distribution);
uint64_t distribution_median(const struct distribution *distribution);

/* The least value that this many percent do not exceed. */
uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent);

/* The mean of the largest values: of one in so many, and at least of one. */
uint64_t distribution_tail_mean(const struct distribution *distribution, unsigned one_in);

double distribution_error(const struct distribution *distribution);

/* Finishes the members too. It and they are then empty, and can be used again. */
void bin_pool_finish(struct bin_pool *pool);
