/* SPDX-License-Identifier: MIT */

/* A change from before to after, and what the differences between whole runs say of it. */
#pragma once

#include <math.h>

#include "analysis/series.h"

/* Ratios are natural logarithms. */
struct estimate {
   double was, is; /* 0 if there is no estimate */
   double ratio;
   double low, high; /* infinite if the evidence is too thin */
   double deviation; /* of the ratio from one pair of runs to the next; NAN if not measured */
};

/* The slowest counters that GPUs have tick every 83 ns. */
#define TICK_NS 100.0

static inline double
log_ratio(double before, double after)
{
   return log(fmax(after, 1) / fmax(before, 1));
}

static inline int
compare_reals(const void *left, const void *right)
{
   const double a = *(const double *)left, b = *(const double *)right;
   return (a > b) - (a < b);
}

static inline struct estimate
estimate_with_radius(double was, double is, double radius)
{
   const double ratio = log_ratio(was, is);
   return (struct estimate){was, is, ratio, ratio - radius, ratio + radius, NAN};
}

/* With fewer, a machine that has two speeds too often gives each side one of them throughout. */
#define MIN_ROUNDS 6

struct run_evidence {
   double risk;    /* that one interval is wrong */
   bool is_paired; /* the runs of each number were made one after the other */
};

/* In place of a measure: the number of executions in a run. */
#define MEASURE_EXECUTIONS MEASURE_COUNT

/* Likewise: the mean, times the cores that a software driver had. */
#define MEASURE_CORE_TIME (MEASURE_COUNT + 1)

/* Each run gives one value. `was` and `is` are their geometric means, or follow their medians. */
struct estimate estimate_between_runs(const struct cost_series *before,
                                      const struct cost_series *after, enum measure measure,
                                      struct run_evidence evidence);

/* For one side alone: `was` and `is` are the same, and the bounds are relative to that. */
struct estimate estimate_level(const struct cost_series *series, enum measure measure, double risk);
