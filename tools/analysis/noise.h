/* SPDX-License-Identifier: MIT */

/*
 * How much of a change the machine could have caused, judged from inside the runs.
 *
 * Executions in one run are not independent: a busy neighbour or another clock
 * lasts for hundreds of them, or for the whole run. So the usual standard error,
 * which shrinks with their number, would call nearly every difference real, and
 * so does the method of batch means. These rules are fitted instead.
 *
 * Both sides are cut into batches, and like is compared with like, so that the
 * program's own phases cancel. What is left is the machine's jitter. A change
 * counts as far as other executions back it up, less these allowances:
 *
 * - Drift: what the other work changed by, but no more than the jitter makes
 *   believable. On a steady machine, all work slowing down together is real.
 * - Hiccups. On an unsteady machine, work that adds up to little may have met
 *   only one state of it.
 * - On a software driver, cold caches, cores that change their speed, and threads
 *   that share a core. Their CPU time tells how far they did, if the trace has it.
 *
 * Interference only adds time, so the fast end repeats best. Its allowance has a
 * ceiling, which leaves room to see a doubling on any machine.
 *
 * docs/comparing.md has the rates of false alarms and misses.
 */
#pragma once

#include "analysis/costs.h"
#include "analysis/estimate.h"

/* How the work that holds no other work behaved. It starts with its sums at zero. */
struct machine_state {
   bool is_time;     /* and not cycles */
   bool is_software; /* the work ran on the CPU's threads */
   uint32_t runs;    /* of the side that has fewer */
   struct core_use before, after;

   /* Sums, weighted by what the work would have cost had each execution been fast. */
   double weight, jitter, ratios[MEASURE_COUNT];
   double total_after; /* not weighted */
};

void machine_state_add(struct machine_state *machine, const struct cost_series *before,
                       const struct cost_series *after);

/* For the cost of work that only one side has. */
double machine_state_margin(const struct machine_state *machine);

/* After all have been added. `is_added` says whether this pair was. There is none of the median. */
struct estimate estimate_within_runs(const struct machine_state *machine,
                                     const struct cost_series *before,
                                     const struct cost_series *after, enum measure measure,
                                     bool is_added);

/* The mean times the cores that a software driver had. None unless the CPU time is up too. */
struct estimate estimate_core_time(const struct machine_state *machine,
                                   const struct cost_series *before,
                                   const struct cost_series *after);
