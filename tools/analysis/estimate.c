/* SPDX-License-Identifier: MIT */
#include "analysis/estimate.h"

#include "analysis/sequential.h"
#include "util/macros.h"

/* 0 if that run has none. */
static double
value_in_run(const struct cost_series *series, uint32_t run, enum measure measure)
{
   if (run >= series->runs.count)
      return 0;

   const struct run_sample *sample = &series->runs.items[run];
   return measure == MEASURE_EXECUTIONS ? sample->count : sample->measures[measure];
}

static struct estimate
estimate_of(const struct moments *was, const struct moments *is,
            struct sequential_interval interval)
{
   if (!was->count || !is->count)
      return (struct estimate){0};

   return (struct estimate){
      .was = exp(was->mean),
      .is = exp(is->mean),
      .ratio = interval.middle,
      .low = interval.middle - interval.radius,
      .high = interval.middle + interval.radius,
      .deviation = interval.deviation,
   };
}

struct estimate
estimate_between_runs(const struct cost_series *before, const struct cost_series *after,
                      enum measure measure, struct run_evidence evidence)
{
   struct moments was = {0}, is = {0}, ratios = {0};

   for (uint32_t run = 0; run < MAX2(before->runs.count, after->runs.count); run++) {
      const double a = value_in_run(before, run, measure), b = value_in_run(after, run, measure);

      if (a && (b || !evidence.is_paired))
         moments_add(&was, log(a));
      if (b && (a || !evidence.is_paired))
         moments_add(&is, log(b));
      if (a && b)
         moments_add(&ratios, log(b / a));
   }

   return estimate_of(&was, &is,
                      evidence.is_paired ? sequential_mean(&ratios, evidence.risk)
                                         : sequential_difference(&was, &is, evidence.risk));
}

struct estimate
estimate_level(const struct cost_series *series, enum measure measure, double risk)
{
   struct moments values = {0};

   for (uint32_t run = 0; run < series->runs.count; run++) {
      if (value_in_run(series, run, measure))
         moments_add(&values, log(value_in_run(series, run, measure)));
   }

   struct sequential_interval interval = sequential_mean(&values, risk);
   interval.middle = 0;
   return estimate_of(&values, &values, interval);
}
