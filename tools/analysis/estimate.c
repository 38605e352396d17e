/* SPDX-License-Identifier: MIT */
#include "analysis/estimate.h"

#include "analysis/sequential.h"
#include "tool.h"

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

typedef GT_ARRAY(double) real_array;

static double
sort_for_median(real_array *values)
{
   assert(values->count);
   SORT_ARRAY(values, compare_reals);
   return (values->items[(values->count - 1) / 2] + values->items[values->count / 2]) / 2;
}

/* A few runs at another speed, as on fewer cores, blur the mean for long, but not the median. */
static struct estimate
sharpen(struct estimate mean, real_array *was, real_array *ratios, double risk)
{
   const uint32_t rank = sequential_median_rank(ratios->count, risk);
   if (!rank)
      return mean;

   struct estimate median = {.was = exp(sort_for_median(was)), .ratio = sort_for_median(ratios)};
   const double low = ratios->items[rank - 1], high = ratios->items[ratios->count - rank];

   /* A change that only some runs show moves the mean alone, and must not be cleared meanwhile. */
   median.low = fmin(low, mean.ratio);
   median.high = fmax(high, mean.ratio);
   const double shrinkage = (median.high - median.low) / (mean.high - mean.low);
   if (!(shrinkage < 1) || mean.low > high || mean.high < low)
      return mean;

   median.is = median.was * exp(median.ratio);
   median.deviation = mean.deviation * shrinkage;
   return median;
}

static struct estimate
estimate_from_pairs(const struct cost_series *before, const struct cost_series *after,
                    enum measure measure, double risk)
{
   struct moments was = {0}, is = {0}, ratios = {0};
   real_array each_was = {0}, each_ratio = {0};

   for (uint32_t run = 0; run < before->runs.count; run++) {
      const double a = value_in_run(before, run, measure), b = value_in_run(after, run, measure);
      if (!a || !b)
         continue;

      moments_add(&was, log(a));
      moments_add(&is, log(b));
      moments_add(&ratios, log(b / a));
      need_memory(gt_array_push(&each_was, log(a)) && gt_array_push(&each_ratio, log(b / a)));
   }

   const struct estimate mean = estimate_of(&was, &is, sequential_mean(&ratios, risk / 2));
   const struct estimate best = sharpen(mean, &each_was, &each_ratio, risk / 2);

   gt_array_finish(&each_was);
   gt_array_finish(&each_ratio);
   return best;
}

static struct moments
moments_of(const struct cost_series *series, enum measure measure)
{
   struct moments values = {0};

   for (uint32_t run = 0; run < series->runs.count; run++) {
      if (value_in_run(series, run, measure))
         moments_add(&values, log(value_in_run(series, run, measure)));
   }
   return values;
}

struct estimate
estimate_between_runs(const struct cost_series *before, const struct cost_series *after,
                      enum measure measure, struct run_evidence evidence)
{
   if (evidence.is_paired)
      return estimate_from_pairs(before, after, measure, evidence.risk);

   const struct moments was = moments_of(before, measure), is = moments_of(after, measure);
   return estimate_of(&was, &is, sequential_difference(&was, &is, evidence.risk));
}

struct estimate
estimate_level(const struct cost_series *series, enum measure measure, double risk)
{
   const struct moments values = moments_of(series, measure);
   struct sequential_interval interval = sequential_mean(&values, risk);

   interval.middle = 0;
   return estimate_of(&values, &values, interval);
}
