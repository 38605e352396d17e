/* SPDX-License-Identifier: MIT */
#include "analysis/compare.h"

#include <string.h>

#include "tool.h"

/* How far off a time may be that was seen only once or twice: the logarithm of 10. */
#define ONE_OFF_MARGIN 2.3

/* In standard errors: about Student's t at 99% for three runs on each side. */
#define FEW_RUNS_ERRORS 4.6

const char *
gate_name(enum gate gate)
{
   return (const char *const[GATE_KINDS]){
      "execution", "total", "count", "new", "frames", "memory"}[gate];
}

bool
cost_is_major(const struct cost *cost, const struct costs *costs)
{
   return (double)cost->series.values.total >= MINOR_SHARE * (double)costs->totals.values.total;
}

/* Evidence */

static struct estimate
between_runs(const struct comparison *comparison, const struct cost_series *before,
             const struct cost_series *after, enum measure measure)
{
   const struct run_evidence evidence = {comparison->standard.risk, comparison->rules.is_paired};

   return estimate_between_runs(before, after, measure, evidence);
}

/* Runs that were not made in turn are often few, and may then say less than their executions do. */
static struct estimate
best_evidence(const struct comparison *comparison, struct estimate between, struct estimate within)
{
   if (comparison->rules.is_paired && between.was)
      return between;
   if (between.was && isfinite(between.high) &&
       (!within.was || between.high - between.low < within.high - within.low))
      return between;

   if (comparison->rules.is_paired)
      return estimate_with_radius(within.was, within.is, INFINITY);

   /* Each run may be steady in itself, and yet unlike the next. */
   within.deviation = between.was ? between.deviation : NAN;
   if (!isnan(within.deviation)) {
      const double radius = FEW_RUNS_ERRORS * within.deviation / sqrt(comparison->standard.runs);

      within.low = fmin(within.low, within.ratio - radius);
      within.high = fmax(within.high, within.ratio + radius);
   }
   return within;
}

static void
estimate_measures(const struct comparison *comparison, const struct cost_series *before,
                  const struct cost_series *after, bool is_witness,
                  struct estimate estimates[MEASURE_COUNT])
{
   for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
      struct estimate between = between_runs(comparison, before, after, measure);

      /* Runs can agree exactly on a difference that is only the counter's rounding. */
      if (comparison->machine.is_time && fabs(between.is - between.was) < TICK_NS) {
         between.low = fmin(between.low, 0);
         between.high = fmax(between.high, 0);
      }
      estimates[measure] = best_evidence(
         comparison, between,
         estimate_within_runs(&comparison->machine, before, after, measure, is_witness));
   }
}

/* Executions */

static bool
is_witness(const struct match *match)
{
   return !match->before->group->is_container && !match->is_counted_twice;
}

/* It can only accuse: the CPU time holds too much else to clear any work. */
static void
judge_core_time(const struct comparison *comparison, const struct match *match,
                struct judgement *judgement)
{
   const struct estimate estimate =
      estimate_core_time(&comparison->machine, &match->before->series, &match->after->series);

   if (estimate.low > 0 && (judgement->verdict != VERDICT_SLOWER || judgement->is_open)) {
      *judgement = judge_estimate(estimate, &comparison->standard);
      judgement->measure = MEASURE_CORE_TIME;
   }
}

static struct change
judge_match(const struct comparison *comparison, const struct match *match)
{
   struct estimate estimates[MEASURE_COUNT];

   estimate_measures(comparison, &match->before->series, &match->after->series, is_witness(match),
                     estimates);
   struct judgement judgement = judge_measures(estimates, &comparison->standard);

   if (!judgement.is_above && !comparison->rules.is_paired && is_witness(match))
      judge_core_time(comparison, match, &judgement);
   if (!cost_is_major(match->before, comparison->before) &&
       !cost_is_major(match->after, comparison->after))
      judgement.is_open = judgement.is_suspect = false;

   const bool is_of_tail = judgement.measure >= MEASURE_MEAN && judgement.verdict >= VERDICT_FASTER;
   return (struct change){*match, judgement, estimates[is_of_tail ? MEASURE_MEAN : MEASURE_FAST]};
}

static int
compare_gravity(const void *left, const void *right)
{
   const struct change *a = left, *b = right;
   const struct cost *x = a->match.after, *y = b->match.after;
   const int orders[] = {
      b->judgement.is_above - a->judgement.is_above,
      (b->judgement.verdict >= VERDICT_FASTER) - (a->judgement.verdict >= VERDICT_FASTER),
      order_of(y->series.values.total, x->series.values.total),
      order_of(x->group->key.index, y->group->key.index),
   };

   for (unsigned i = 0; i < ARRAY_SIZE(orders); i++) {
      if (orders[i])
         return orders[i];
   }
   return order_of(x->key.index, y->key.index);
}

static void
judge_executions(struct comparison *comparison)
{
   gt_array_foreach(match, &comparison->matching.rows) {
      if (is_witness(match))
         machine_state_add(&comparison->machine, &match->before->series, &match->after->series);
   }
   gt_array_foreach(match, &comparison->matching.rows)
      need_memory(gt_array_push(&comparison->changes, judge_match(comparison, match)));
   SORT_ARRAY(&comparison->changes, compare_gravity);
}

/* The total */

/* A trace of whole command buffers has nothing but containers. */
static bool
adds_to_total(const struct comparison *comparison, const struct cost *cost)
{
   return !cost->group->is_container ||
          (!comparison->before->work.rows.count && !comparison->after->work.rows.count);
}

static double
count_in_a_run(const struct cost *cost, const struct costs *costs)
{
   return (double)cost->series.values.count / costs->run_count;
}

/* What it adds to a run, but for the odd slow execution. */
static double
usual_cost(const struct cost *cost, const struct costs *costs)
{
   return count_in_a_run(cost, costs) * (double)series_measure(&cost->series, MEASURE_MEAN);
}

static double
unmatched_cost(const struct comparison *comparison, const cost_array *list,
               const struct costs *costs, double sign)
{
   double sum = 0;

   gt_array_foreach(cost, list) {
      const bool is_one_off =
         comparison->machine.is_time && (*cost)->series.values.count < MIN_EXECUTIONS;
      const double margin =
         is_one_off ? ONE_OFF_MARGIN : machine_state_margin(&comparison->machine);

      if (adds_to_total(comparison, *cost))
         sum += usual_cost(*cost, costs) * exp(sign * margin);
   }
   return sum;
}

/* The ratio of the totals, if each piece of work is at that end of its interval. */
static double
bound_of_total(const struct comparison *comparison, double sign)
{
   const struct matching *matching = &comparison->matching;
   double was = unmatched_cost(comparison, &matching->went, comparison->before, 0);
   double is = unmatched_cost(comparison, &matching->appeared, comparison->after, sign);

   gt_array_foreach(change, &comparison->changes) {
      const struct cost *before = change->match.before, *after = change->match.after;
      const double bound = sign > 0 ? change->mean.high : change->mean.low;
      const double cost = usual_cost(before, comparison->before);
      if (change->match.is_counted_twice || !adds_to_total(comparison, before))
         continue;

      was += cost;
      is += cost * count_in_a_run(after, comparison->after) /
            count_in_a_run(before, comparison->before) *
            exp(isfinite(bound) ? bound : change->mean.ratio + sign * ONE_OFF_MARGIN);
   }
   return log_ratio(was, is);
}

static struct estimate
estimate_total(const struct comparison *comparison)
{
   const struct cost_series *before = &comparison->before->totals,
                            *after = &comparison->after->totals;
   const double low = bound_of_total(comparison, -1), high = bound_of_total(comparison, 1);
   struct estimate within =
      estimate_with_radius((double)series_measure(before, MEASURE_MEDIAN),
                           (double)series_measure(after, MEASURE_MEDIAN), (high - low) / 2);

   /* The true totals also hold what the work's intervals leave out, such as compiling. */
   within.low = fmin(within.low, low);
   within.high = fmax(within.high, high);
   return best_evidence(comparison, between_runs(comparison, before, after, MEASURE_MEDIAN),
                        within);
}

/* The other gates */

static void
add_check(struct comparison *comparison, enum gate gate, const struct cost *work,
          struct estimate estimate)
{
   const struct gate_check check = {gate, work, judge_estimate(estimate, &comparison->standard)};

   need_memory(gt_array_push(&comparison->checks, check));
}

/* A count or a size is taken as exact until runs are seen to differ in it. */
static struct estimate
estimate_amount(const struct comparison *comparison, const struct cost_series *before,
                const struct cost_series *after, enum measure measure)
{
   struct estimate estimate = between_runs(comparison, before, after, measure);

   if (estimate.was && !(estimate.deviation > 0))
      return estimate_with_radius(round(estimate.was), round(estimate.is), 0);
   return estimate;
}

static void
check_counts(struct comparison *comparison)
{
   gt_array_foreach(match, &comparison->matching.names) {
      if (!adds_to_total(comparison, match->after))
         continue;

      const struct estimate estimate = estimate_amount(comparison, &match->before->series,
                                                       &match->after->series, MEASURE_EXECUTIONS);
      if (estimate.was)
         add_check(comparison, GATE_COUNT, match->after, estimate);
   }
}

static double
typical_cost(const struct comparison *comparison, const struct cost *cost,
             const struct costs *costs)
{
   return adds_to_total(comparison, cost)
             ? count_in_a_run(cost, costs) * (double)series_measure(&cost->series, MEASURE_MEDIAN)
             : 0;
}

/* What new work adds to all that was there before. Medians keep a busy machine out of it. */
static void
check_new_work(struct comparison *comparison)
{
   double old = 0, new = 0;

   gt_array_foreach(match, &comparison->matching.rows)
      old +=
         match->is_counted_twice ? 0 : typical_cost(comparison, match->before, comparison->before);
   gt_array_foreach(cost, &comparison->matching.went)
      old += typical_cost(comparison, *cost, comparison->before);
   gt_array_foreach(cost, &comparison->matching.appeared)
      new += typical_cost(comparison, *cost, comparison->after);

   add_check(comparison, GATE_NEW, NULL, estimate_with_radius(fmax(old, 1), fmax(old, 1) + new, 0));
}

static void
check_frames(struct comparison *comparison)
{
   const struct cost_series *before = &comparison->before->frames,
                            *after = &comparison->after->frames;
   struct estimate estimates[MEASURE_COUNT];
   if (!before->run_count || !after->run_count)
      return;

   estimate_measures(comparison, before, after, false, estimates);
   const struct gate_check check = {GATE_FRAMES, NULL,
                                    judge_measures(estimates, &comparison->standard)};
   need_memory(gt_array_push(&comparison->checks, check));
}

static void
check_memory(struct comparison *comparison)
{
   const struct estimate estimate =
      estimate_amount(comparison, &comparison->before->peak_memory, &comparison->after->peak_memory,
                      MEASURE_MEDIAN);

   if (estimate.was)
      add_check(comparison, GATE_MEMORY, NULL, estimate);
}

static void
count_in(struct gate_tally *tally, const struct judgement *judgement)
{
   tally->checked++;
   tally->above += judgement->is_above;
   tally->open += judgement->is_open;
   if (judgement->is_open && !judgement->is_above) {
      tally->doubts++;
      tally->suspects += judgement->is_suspect;
      tally->runs_needed = MAX2(tally->runs_needed, judgement->runs_needed);
   }
}

static void
count_judgement(struct comparison *comparison, enum gate gate, const struct judgement *judgement)
{
   count_in(&comparison->gates[gate], judgement);
   if (comparison_has_gate(comparison, gate))
      count_in(&comparison->chosen, judgement);
}

void
comparison_init(struct comparison *comparison, struct costs *before, struct costs *after,
                struct comparison_rules rules)
{
   *comparison = (struct comparison){before, after, rules};
   matching_init(&comparison->matching, before, after);

   /* Bonferroni: the intervals share the risk. Besides the work's, frames and totals have some. */
   const double intervals =
      MEASURE_COUNT * (comparison->matching.rows.count + 2.0) + comparison->matching.names.count;
   comparison->standard = (struct standard){
      .limit = rules.limit,
      .needs_proof = isfinite(rules.limit) || rules.is_paired,
      .risk = (1 - COMPARISON_CONFIDENCE) / intervals,
      .runs = MIN2(before->run_count, after->run_count),
   };
   comparison->machine = (struct machine_state){
      .is_time = !before->unit || strcmp(before->unit, "ns") == 0,
      .is_software = before->is_software || after->is_software,
      .runs = MIN2(before->run_count, after->run_count),
      .before = before->core_use,
      .after = after->core_use,
   };

   judge_executions(comparison);
   add_check(comparison, GATE_TOTAL, NULL, estimate_total(comparison));
   check_new_work(comparison);
   check_frames(comparison);
   check_memory(comparison);
   check_counts(comparison);

   gt_array_foreach(change, &comparison->changes)
      count_judgement(comparison, GATE_EXECUTION, &change->judgement);
   gt_array_foreach(check, &comparison->checks)
      count_judgement(comparison, check->gate, &check->judgement);
}

void
comparison_finish(struct comparison *comparison)
{
   matching_finish(&comparison->matching);
   gt_array_finish(&comparison->changes);
   gt_array_finish(&comparison->checks);
}
