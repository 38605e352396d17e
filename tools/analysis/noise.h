/* SPDX-License-Identifier: MIT */

/*
 * How much of a change between two runs the machine could have caused.
 *
 * Executions in one run are not independent: a busy neighbour or another clock
 * lasts for hundreds of them, or for the whole run. So the usual standard error,
 * which shrinks with their number, would call nearly every difference real.
 *
 * Interference only adds time, so the fast end of a run (its 5th percentile) is
 * what repeats best. The mean is judged as well, for a change that only some
 * executions show. The noise in either has these parts:
 *
 * - Jitter. Both runs are cut into batches, and like is compared with like, so
 *   that the program's own phases cancel. What is left is the machine.
 * - Drift: what the other work changed by, but no more than the jitter makes
 *   believable. On a steady machine, all work slowing down together is real.
 * - Disagreement: what the fastest execution and the lower quartile do not show too.
 * - Hiccups. On an unsteady machine, work that adds up to little may have met
 *   only one state of it.
 *
 * With three runs or more on each side, the spread between runs is measured, and
 * takes the place of this estimate where it is smaller.
 *
 * docs/reports.md has the rates of false alarms and misses.
 */
#pragma once

#include "analysis/samples.h"

enum measure {
   MEASURE_P5,
   MEASURE_MEAN, /* without the one slowest execution, which often compiles */
   JUDGED_MEASURES,

   /* These only back up the first. */
   MEASURE_LEAST = JUDGED_MEASURES,
   MEASURE_P25,
   MEASURE_COUNT,
};

/* One piece of work in both runs. Ratios and noise are natural logarithms. */
struct pair {
   const struct cost *before, *after;

   uint64_t was[MEASURE_COUNT], is[MEASURE_COUNT];
   double ratio[MEASURE_COUNT];
   double noise[JUDGED_MEASURES]; /* INFINITY where there are too few executions to tell */

   double weight; /* its total, had each execution been fast */
   double jitter; /* NAN for too few executions */
};

/* Fills in pairs that have only their first two members. All must be of one unit. */
void pairs_estimate_noise(struct pair *pairs, uint32_t count);
