/* SPDX-License-Identifier: MIT */
#include "analysis/noise.h"

#include "tool.h"

#define BATCHES 16
#define FAST_BATCH 5

/* Other work says nothing about drift unless it is this much of the whole. */
#define MIN_WITNESS_SHARE 0.02

/*
 * A hiccup is this much of all work, and about a time slice, on a machine with this much jitter or
 * more. There, a CPU's cold caches add some microseconds to an execution of a software driver.
 * These were fitted to runs on lavapipe and PoCL.
 */
#define HICCUP_SHARE 0.04
#define HICCUP_NS 4e6
#define UNSTEADY_JITTER 0.4
#define COLD_NS 10000

/* The logarithms of 1.5, and of 1.8 with cold caches; unless those alone explain more. */
#define MAX_FAST_ALLOWANCE 0.405
#define MAX_COLD_ALLOWANCE 0.588

/* The logarithm of 3. Rare slow executions look like jitter, as batches get more or fewer. */
#define MAX_GPU_SPREAD 1.099

/*
 * A software driver runs at half its speed, and steadily so, for as long as the scheduler keeps two
 * of its threads on one core. This is the logarithm of 2.1.
 */
#define SHARED_CORE 0.742

/*
 * A core is slower for as long as its other hyperthread is busy, which a guest cannot see. This is
 * the logarithm of 1.4, for a machine with this much jitter or more.
 */
#define BUSY_SIBLING 0.35
#define SIBLING_JITTER 0.05

/* A driver that has one core to itself reads between these. */
#define WHOLE_CORE 0.8
#define SEVERAL_CORES 1.15

/* What it reads above this may be the program's own threads. */
#define MAX_CORES 2

/* The cores are an average with work that runs on one thread, and so move less than they should. */
#define CORE_LEVERAGE 1.5

/* The logarithm of 1.35. The CPU time of all work says little of less than this share of it. */
#define CORE_TIME_MARGIN 0.3
#define MIN_CORE_TIME_SHARE 0.25

struct batch_ratios {
   unsigned count;
   double ratios[BATCHES];
};

static double
batch_value(const struct cost_series *series, enum measure measure, unsigned batch,
            unsigned batch_count)
{
   const unsigned first = batch * series->chunks.count / batch_count;
   const unsigned end = (batch + 1) * series->chunks.count / batch_count;
   double least = INFINITY, most = 0, sum = 0;

   for (unsigned i = first; i < end; i++) {
      least = fmin(least, series->chunks.items[i].least);
      most = fmax(most, series->chunks.items[i].most);
      sum += series->chunks.items[i].mean;
   }
   return measure == MEASURE_FAST ? least : measure == MEASURE_SLOW ? most : sum / (end - first);
}

static struct batch_ratios
compare_batches(const struct cost_series *before, const struct cost_series *after,
                enum measure measure)
{
   struct batch_ratios batches = {MIN2(MIN2(before->chunks.count, after->chunks.count), BATCHES)};

   /* Each batch should have one of the slow executions, or one that was left in peace. */
   if (measure != MEASURE_MEAN) {
      const unsigned length = measure == MEASURE_SLOW ? series_slow_period(before) : FAST_BATCH;
      const uint64_t count = MIN2(before->values.count, after->values.count) / length;

      batches.count = MIN2(batches.count, MAX2(count, MIN_EXECUTIONS));
   }

   for (unsigned i = 0; i < batches.count; i++)
      batches.ratios[i] = log_ratio(batch_value(before, measure, i, batches.count),
                                    batch_value(after, measure, i, batches.count));
   return batches;
}

/* From the steps between neighbouring batches, so that one slower phase is not taken for noise. */
static double
jitter_of(struct batch_ratios batches)
{
   const unsigned count = batches.count;
   double steps[BATCHES];
   if (count < MIN_EXECUTIONS)
      return NAN;

   for (unsigned i = 1; i < count; i++)
      steps[i] = fabs(batches.ratios[i] - batches.ratios[i - 1]);
   qsort(steps + 1, count - 1, sizeof(*steps), compare_reals);

   /* Twice the upper quartile; more where a few steps may be small by luck. */
   return 2 * steps[DIV_ROUND_UP(3 * (count - 1), 4)] * sqrt((double)BATCHES / count);
}

/* The change in the direction of `sign` that three batches in four show. */
static double
shown_by_most(struct batch_ratios batches, double sign)
{
   const unsigned quarter = (batches.count - 1) / 4;

   qsort(batches.ratios, batches.count, sizeof(double), compare_reals);
   return sign * batches.ratios[sign > 0 ? quarter : batches.count - 1 - quarter];
}

/* The machine */

static double
ratio_of(const struct cost_series *before, const struct cost_series *after, enum measure measure)
{
   /* Not all work has a slow end. */
   const enum measure common = measure == MEASURE_FAST ? MEASURE_FAST : MEASURE_MEAN;

   return log_ratio((double)series_measure(before, common), (double)series_measure(after, common));
}

static double
weight_of(const struct cost_series *before, const struct cost_series *after)
{
   return (double)series_measure(before, MEASURE_FAST) *
          (double)MIN2(before->values.count, after->values.count);
}

void
machine_state_add(struct machine_state *machine, const struct cost_series *before,
                  const struct cost_series *after)
{
   const double jitter = jitter_of(compare_batches(before, after, MEASURE_MEAN));
   const double weight = weight_of(before, after);
   if (isnan(jitter))
      return;

   machine->weight += weight;
   machine->jitter += weight * jitter;
   machine->total_after += (double)after->steady_total;
   for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
      machine->ratios[measure] += weight * ratio_of(before, after, measure);
}

double
machine_state_margin(const struct machine_state *machine)
{
   if (!machine->is_time)
      return 0;
   return machine->weight > 0 ? fmin(machine->jitter / machine->weight, MAX_FAST_ALLOWANCE)
                              : MAX_FAST_ALLOWANCE;
}

/* Cores */

/* How much the speed of a software driver's cores may differ between the two sides. */
static double
core_speed_margin(const struct machine_state *machine)
{
   const double unsteadiness = fmin(machine_state_margin(machine) / SIBLING_JITTER, 1);

   return machine->is_software ? BUSY_SIBLING * unsteadiness / sqrt(machine->runs) : 0;
}

/* 0 if too little of the work was seen. */
static double
cores_of(struct core_use use, const struct cost_series *work)
{
   if (use.work_ns <= work->steady_total / 4)
      return 0;
   return fmin((double)use.cpu_ns / (double)use.work_ns, MAX_CORES);
}

/* The ratio of the cores that the runs had. NAN unless one of them is known to have had several. */
static double
core_ratio_of(const struct machine_state *machine, const struct cost_series *before,
              const struct cost_series *after)
{
   const double was = cores_of(machine->before, before), is = cores_of(machine->after, after);

   return fmin(was, is) >= WHOLE_CORE && fmax(was, is) >= SEVERAL_CORES ? log(is / was) : NAN;
}

/* Work on one thread gains nothing from more cores. This work must have, if the rest cannot. */
static bool
shares_in_cores(const struct machine_state *machine, const struct cost_series *after, double cores)
{
   const double share = (double)after->steady_total / machine->total_after;

   return cores > share * SEVERAL_CORES + (1 - share) * MAX_CORES;
}

struct estimate
estimate_core_time(const struct machine_state *machine, const struct cost_series *before,
                   const struct cost_series *after)
{
   const double was = cores_of(machine->before, before), is = cores_of(machine->after, after);
   if (fmin(was, is) < WHOLE_CORE || was >= MAX_CORES || machine->after.is_of_more ||
       MIN2(before->values.count, after->values.count) < MIN_EXECUTIONS)
      return (struct estimate){0};

   const double share = weight_of(before, after) / machine->weight;
   const double of_all_work = machine->ratios[MEASURE_MEAN] / machine->weight + log(is / was);
   if (share < MIN_CORE_TIME_SHARE || of_all_work < share * CORE_TIME_MARGIN ||
       (is > was * SEVERAL_CORES && !shares_in_cores(machine, after, is)))
      return (struct estimate){0};

   return estimate_with_radius(was * (double)series_measure(before, MEASURE_MEAN),
                               is * (double)series_measure(after, MEASURE_MEAN),
                               hypot(CORE_TIME_MARGIN, core_speed_margin(machine)));
}

/* One piece of work */

struct noisy_pair {
   const struct machine_state *machine;
   const struct cost_series *before, *after;
   enum measure measure;
   bool is_added;

   struct estimate estimate;
   struct batch_ratios batches;
   double own_jitter, machine_jitter; /* of the means */
   double core_ratio;
};

/* How far the machine may have moved this work in the direction of `sign`. */
static double
drift_of(const struct noisy_pair *pair, double sign)
{
   const struct machine_state *machine = pair->machine;
   const double weight = weight_of(pair->before, pair->after), others = machine->weight - weight;
   if (!pair->is_added || others <= MIN_WITNESS_SHARE * machine->weight)
      return pair->machine_jitter;

   const double own = weight * ratio_of(pair->before, pair->after, pair->measure);
   return CLAMP(sign * (machine->ratios[pair->measure] - own) / others, 0, pair->machine_jitter);
}

static double
hiccup_of(const struct noisy_pair *pair)
{
   const double jitter = pair->machine_jitter;
   const double size =
      HICCUP_SHARE * pair->machine->weight + (pair->machine->is_time ? HICCUP_NS : 0);
   const double total =
      pair->measure == MEASURE_FAST
         ? weight_of(pair->before, pair->after)
         : fmax((double)MIN2(pair->before->steady_total, pair->after->steady_total), 1);

   return log1p(jitter * fmin(jitter / UNSTEADY_JITTER, 1) * size / total);
}

static double
coldness_of(const struct noisy_pair *pair)
{
   const double unsteadiness =
      fabs(pair->core_ratio) > log(SEVERAL_CORES)
         ? 1
         : 2 * fmax(pair->machine_jitter, pair->own_jitter) / UNSTEADY_JITTER;
   const double ns = pair->machine->is_software ? fmin(unsteadiness, 1) * COLD_NS : 0;

   return pair->machine->is_time
             ? log1p(fmax(ns, TICK_NS) / fmin(pair->estimate.was, pair->estimate.is))
             : 0;
}

/* The change that ordinary executions show. */
static double
shown_ordinarily(const struct noisy_pair *pair, double sign)
{
   const double core_gain = sign * pair->core_ratio;

   if (!pair->machine->is_software)
      return sign * log_ratio((double)distribution_percentile(&pair->before->values, 25),
                              (double)distribution_percentile(&pair->after->values, 25));

   /* A software driver may have more cores for a part of one run, which no other work shows. */
   if (isnan(core_gain))
      return shown_by_most(pair->batches, sign);
   return sign * ratio_of(pair->before, pair->after, MEASURE_MEAN) +
          fmin(core_gain, CORE_LEVERAGE * core_gain);
}

/* The change at the fast end, as far as the fastest execution and the ordinary ones show it too. */
static double
shown_at_fast_end(const struct noisy_pair *pair, double sign)
{
   const double fastest =
      log_ratio((double)pair->before->values.min, (double)pair->after->values.min);

   return fmin(fmin(sign * pair->estimate.ratio, sign * fastest), shown_ordinarily(pair, sign));
}

/* The least change in the direction of `sign` that the runs agree with. */
static double
sure_part(const struct noisy_pair *pair, double sign)
{
   const double coldness = coldness_of(pair);
   const double drift = drift_of(pair, sign), hiccup = hiccup_of(pair);

   if (pair->measure == MEASURE_FAST) {
      /* A sixth of the jitter is about two standard errors, if batches are independent. */
      const double least = fmax(pair->own_jitter / 6, core_speed_margin(pair->machine));
      const double allowance = fmin(fmax(drift + hiccup, least), MAX_FAST_ALLOWANCE);

      return shown_at_fast_end(pair, sign) -
             fmin(allowance + coldness, fmax(coldness, MAX_COLD_ALLOWANCE));
   }

   const double spread = drift + 2 * jitter_of(pair->batches);
   double shown = sign * pair->estimate.ratio;

   if (pair->measure == MEASURE_SLOW)
      shown = fmin(shown, shown_by_most(pair->batches, sign));
   return shown - coldness -
          (pair->machine->is_software ? fmax(spread + hiccup, SHARED_CORE)
                                      : fmin(spread, MAX_GPU_SPREAD) + hiccup);
}

struct estimate
estimate_within_runs(const struct machine_state *machine, const struct cost_series *before,
                     const struct cost_series *after, enum measure measure, bool is_added)
{
   const double was = (double)series_measure(before, measure);
   const double is = (double)series_measure(after, measure);
   if (!was || !is || measure == MEASURE_MEDIAN)
      return (struct estimate){0};

   /* A count of cycles repeats, so one will do. One time can be anything. */
   const double jitter = jitter_of(compare_batches(before, after, MEASURE_MEAN));
   if (isnan(jitter))
      return estimate_with_radius(was, is, machine->is_time ? INFINITY : 0);

   struct noisy_pair pair = {
      .machine = machine,
      .before = before,
      .after = after,
      .measure = measure,
      .is_added = is_added,
      .estimate = estimate_with_radius(was, is, 0),
      .batches = compare_batches(before, after, measure),
      .own_jitter = jitter,
      .core_ratio = core_ratio_of(machine, before, after),
      .machine_jitter = machine->weight > 0 ? machine->jitter / machine->weight : jitter,
   };
   pair.estimate.low = sure_part(&pair, 1);
   pair.estimate.high = -sure_part(&pair, -1);
   return pair.estimate;
}
