/* SPDX-License-Identifier: MIT */

/* The sums of a log's sound inferences. They are reals, because a log can hold any number. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/tally.h"
#include "ethosu/run.h"

/* Over those inferences of a network that counted one event. */
struct ethosu_counter {
   enum gt_ethosu_event event;
   unsigned index; /* tells apart those without a name */
   uint64_t runs;
   double count, cycles;
   double timed_count, ns; /* of those that have a duration */
};

struct ethosu_network {
   uint32_t number;
   struct ethosu_inference first; /* its samples are gone */
   uint64_t runs, timed_runs, samples, min_cycles, max_cycles;
   double cycles, ns;
   struct ethosu_activity activity;
   GT_ARRAY(struct ethosu_counter) counters;

   /* Of the mean cycles of each read-out. A point of the history is the most of 2^halvings. */
   struct distribution spread;
   GT_ARRAY(uint64_t) history;
   unsigned halvings;
};

struct ethosu_position {
   struct row_key key; /* the low 32 bits of the kind are the offset in the stream */
   const struct ethosu_network *network;
   uint64_t samples;
};

/* All zeroes, but for the path, is an empty one. */
struct ethosu_totals {
   const char *path;
   GT_ARRAY(struct ethosu_network *) networks;
   struct tally positions;
   struct bin_pool bins;
   bool has_several_origins; /* NPUs, products or formats */
};

/* A run's visitor. */
bool ethosu_totals_add(void *totals, const struct ethosu_span *span);

/* Costliest first. Nothing can be added afterwards. */
void ethosu_totals_sort(struct ethosu_totals *totals);
void ethosu_totals_finish(struct ethosu_totals *totals);
