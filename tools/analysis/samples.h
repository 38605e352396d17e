/* SPDX-License-Identifier: MIT */

/* What `struct costs` keeps of one or more runs, for the comparison. Its size is bounded. */
#pragma once

#include "analysis/costs.h"
#include "analysis/distribution.h"
#include "analysis/line_costs.h"
#include "analysis/tally.h"

#define MAX_CHUNKS 64

/* Its kind is the index of its unit. */
struct cost_group {
   struct row_key key;
   const char *unit;
   bool is_container;
};

/* Its kind is the index of its group. */
struct cost {
   struct row_key key;
   const struct cost_group *group;
   struct distribution values;

   /* The means of equal chunks of consecutive executions, and the chunk that is being filled. */
   float chunks[MAX_CHUNKS];
   unsigned chunk_count, chunk_shift;
   uint64_t open_count;
   double open_sum;

   /* Of the logarithm of each run's least cost. */
   uint32_t run_count;
   double run_sum, run_squares;
   uint64_t run_least; /* 0 until this run has had one */

   bool is_matched;
};

struct setting {
   struct row_key key;
   struct tally values; /* of bare keys */
};

struct costs {
   struct tally units, groups, work; /* the units are bare keys */
   struct tally settings;
   struct bin_pool pool;
   GT_ARRAY(char *) warnings;
   struct line_costs lines;
};
