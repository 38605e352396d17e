/* SPDX-License-Identifier: MIT */
#include "analysis/noise.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "tool.h"

#define BATCHES 16
#define MIN_EXECUTIONS 3
#define MIN_RUNS 3

/* Other work says nothing about drift unless it is this much of the whole. */
#define MIN_WITNESS_SHARE 0.02

/*
 * A hiccup is this much of all work, and about a time slice, on a machine with
 * this much jitter or more. They were fitted to runs on lavapipe and PoCL.
 */
#define HICCUP_SHARE 0.04
#define HICCUP_NS 4e6
#define UNSTEADY_JITTER 0.4

/* The slowest counters that GPUs have tick every 83 ns. */
#define TICK_NS 100.0

/* Of the work that holds no other work, weighted. */
struct whole {
   double weight, ratio[MEASURE_COUNT];
   double jitter;
   bool is_time;
};

static void
take_measures(const struct cost *cost, uint64_t measures[MEASURE_COUNT])
{
   const struct distribution *values = &cost->values;

   measures[MEASURE_LEAST] = values->min;
   measures[MEASURE_P5] = distribution_percentile(values, 5);
   measures[MEASURE_P25] = distribution_percentile(values, 25);
   measures[MEASURE_MEAN] = values->count < MIN_EXECUTIONS
                               ? distribution_mean(values)
                               : (values->total - values->max) / (values->count - 1);
}

static double
log_ratio(double before, double after)
{
   return log(fmax(after, 1) / fmax(before, 1));
}

static double
batch_mean(const struct cost *cost, unsigned batch, unsigned batch_count)
{
   const unsigned first = batch * cost->chunk_count / batch_count;
   const unsigned end = (batch + 1) * cost->chunk_count / batch_count;
   double sum = 0;

   for (unsigned i = first; i < end; i++)
      sum += cost->chunks[i];
   return sum / (end - first);
}

static int
compare_reals(const void *left, const void *right)
{
   const double a = *(const double *)left, b = *(const double *)right;
   return (a > b) - (a < b);
}

/* From the steps between neighbouring batches, so that one slower phase is not taken for noise. */
static double
jitter_of(const struct cost *before, const struct cost *after)
{
   const unsigned count = MIN2(MIN2(before->chunk_count, after->chunk_count), BATCHES);
   double steps[BATCHES], last = 0;
   if (count < MIN_EXECUTIONS)
      return NAN;

   for (unsigned i = 0; i < count; i++) {
      const double ratio = log_ratio(batch_mean(before, i, count), batch_mean(after, i, count));
      steps[i] = fabs(ratio - last);
      last = ratio;
   }
   qsort(steps + 1, count - 1, sizeof(*steps), compare_reals);

   /* Twice the upper quartile; more where a few steps may be small by luck. */
   return 2 * steps[DIV_ROUND_UP(3 * (count - 1), 4)] * sqrt((double)BATCHES / count);
}

static bool
is_witness(const struct pair *pair)
{
   return !pair->before->group->is_container && !isnan(pair->jitter);
}

/* How far the machine may have moved this work in the direction of `sign`. */
static double
drift_of(const struct pair *pair, const struct whole *whole, enum measure measure, double sign)
{
   const double others = whole->weight - pair->weight;

   if (!is_witness(pair) || others <= MIN_WITNESS_SHARE * whole->weight)
      return whole->weight > 0 ? whole->jitter : pair->jitter;

   const double shared = (whole->ratio[measure] - pair->weight * pair->ratio[measure]) / others;
   return CLAMP(sign * shared, -whole->jitter, whole->jitter);
}

static double
hiccup_of(const struct pair *pair, const struct whole *whole)
{
   const double jitter = whole->weight > 0 ? whole->jitter : pair->jitter;
   const double size = HICCUP_SHARE * whole->weight + (whole->is_time ? HICCUP_NS : 0);

   return log1p(jitter * fmin(jitter / UNSTEADY_JITTER, 1) * size / pair->weight);
}

static void
estimate_within_runs(struct pair *pair, const struct whole *whole)
{
   const double hiccup = hiccup_of(pair, whole);
   const double *ratio = pair->ratio;

   const double sign = copysign(1, ratio[MEASURE_P5]);
   double drift = drift_of(pair, whole, MEASURE_P5, sign);
   for (enum measure backer = JUDGED_MEASURES; backer < MEASURE_COUNT; backer++) {
      const double disagreement = sign * (ratio[MEASURE_P5] - ratio[backer]);
      drift = fmax(drift, drift_of(pair, whole, backer, sign) + disagreement);
   }

   /* A sixth of the jitter is about two standard errors, if batches are independent. */
   pair->noise[MEASURE_P5] = fmax(fmax(drift, 0) + hiccup, pair->jitter / 6);

   const double mean_drift = drift_of(pair, whole, MEASURE_MEAN, copysign(1, ratio[MEASURE_MEAN]));
   pair->noise[MEASURE_MEAN] = fmax(mean_drift, 0) + hiccup + pair->jitter;
}

static double
squared_error_of_runs(const struct cost *cost)
{
   const double count = cost->run_count;
   return fmax(cost->run_squares - cost->run_sum * cost->run_sum / count, 0) / (count - 1) / count;
}

/* Student's t on each run's least cost, at about 99.5%. */
static double
noise_between_runs(const struct pair *pair)
{
   const struct cost *before = pair->before, *after = pair->after;
   if (MIN2(before->run_count, after->run_count) < MIN_RUNS)
      return INFINITY;

   const double t = 2.6 + 8.0 / (before->run_count + after->run_count - 2);
   const double margin = t * sqrt(squared_error_of_runs(before) + squared_error_of_runs(after));
   const double shift = after->run_sum / after->run_count - before->run_sum / before->run_count;
   const double ratio = pair->ratio[MEASURE_P5];

   return margin + fmax(copysign(1, ratio) * (ratio - shift), 0);
}

void
pairs_estimate_noise(struct pair *pairs, uint32_t count)
{
   struct whole whole = {.is_time = count && strcmp(pairs->before->group->unit, "ns") == 0};

   for (struct pair *pair = pairs; pair < pairs + count; pair++) {
      assert(!strcmp(pair->before->group->unit, pairs->before->group->unit));
      take_measures(pair->before, pair->was);
      take_measures(pair->after, pair->is);
      pair->jitter = jitter_of(pair->before, pair->after);
      pair->weight = fmax((double)pair->was[MEASURE_P5], 1) *
                     (double)MIN2(pair->before->values.count, pair->after->values.count);

      for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
         pair->ratio[measure] = log_ratio((double)pair->was[measure], (double)pair->is[measure]);
         whole.ratio[measure] += is_witness(pair) ? pair->weight * pair->ratio[measure] : 0;
      }
      if (is_witness(pair)) {
         whole.weight += pair->weight;
         whole.jitter += pair->weight * pair->jitter;
      }
   }
   whole.jitter /= fmax(whole.weight, 1);

   for (struct pair *pair = pairs; pair < pairs + count; pair++) {
      /* A count of cycles repeats, so one will do. One time can be anything. */
      if (isnan(pair->jitter))
         pair->noise[MEASURE_P5] = pair->noise[MEASURE_MEAN] = whole.is_time ? INFINITY : 0;
      else
         estimate_within_runs(pair, &whole);

      pair->noise[MEASURE_P5] = fmin(pair->noise[MEASURE_P5], noise_between_runs(pair));
      for (enum measure measure = 0; whole.is_time && measure < JUDGED_MEASURES; measure++)
         pair->noise[measure] =
            fmax(pair->noise[measure], log1p(TICK_NS / fmax((double)pair->was[measure], 1)));
   }
}
