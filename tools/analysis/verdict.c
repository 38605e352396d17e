/* SPDX-License-Identifier: MIT */
#include "analysis/verdict.h"

#include "analysis/sequential.h"
#include "util/macros.h"

/* In percent. Below this, work is the same. */
#define LEAST_CHANGE 1.0

/* Between runs, where nothing tells. It only bears on the advice of how many runs to make. */
#define GUESSED_DEVIATION 0.1

const char *
verdict_name(enum change_verdict verdict)
{
   return (const char *const[VERDICT_COUNT]){"same", "unclear", "faster", "slower"}[verdict];
}

static double
notable_percent(const struct standard *standard)
{
   return isfinite(standard->limit) ? standard->limit : DEFAULT_NOTABLE;
}

/* If the estimate stays where it is. */
static uint32_t
count_runs_needed(struct estimate estimate, const struct standard *standard)
{
   const double notable = log1p(notable_percent(standard) / 100), size = fabs(estimate.ratio);
   const double width = estimate.high - estimate.low;
   const double distance = size > notable              ? size
                           : isfinite(standard->limit) ? notable - estimate.ratio
                                                       : fmax(size, notable - size);
   const double deviation = !isnan(estimate.deviation) ? estimate.deviation
                            : isfinite(width)          ? fmin(width / 4, GUESSED_DEVIATION)
                                                       : GUESSED_DEVIATION;

   return sequential_count_for(distance, deviation, standard->risk,
                               MAX2(standard->runs + 1, MIN_ROUNDS));
}

struct judgement
judge_estimate(struct estimate estimate, const struct standard *standard)
{
   /* From the values themselves, so that exactly 10% more is not above 10%. */
   const double percent = 100 * (estimate.is - estimate.was) / fmax(estimate.was, 1);
   const double notable = log1p(notable_percent(standard) / 100);
   const bool is_sure = estimate.low > 0 || estimate.high < 0;
   struct judgement judgement = {.estimate = estimate};

   if (is_sure && fabs(percent) > fmin(standard->limit, LEAST_CHANGE))
      judgement.verdict = percent > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
   else if (fabs(percent) > notable_percent(standard))
      judgement.verdict = VERDICT_UNCLEAR;
   judgement.is_above = judgement.verdict == VERDICT_SLOWER && percent > standard->limit;

   const bool straddles =
      isfinite(standard->limit)
         ? estimate.low < notable && estimate.high > notable
         : judgement.verdict == VERDICT_SAME && fmax(estimate.high, -estimate.low) > notable;

   judgement.is_open = standard->needs_proof && (straddles || judgement.verdict == VERDICT_UNCLEAR);
   judgement.is_suspect = judgement.is_open && estimate.ratio > notable;
   if (judgement.is_open && judgement.verdict == VERDICT_SAME)
      judgement.verdict = VERDICT_UNCLEAR;
   if (!judgement.is_above && (judgement.is_open || judgement.verdict == VERDICT_UNCLEAR))
      judgement.runs_needed = count_runs_needed(estimate, standard);
   return judgement;
}

enum gravity {
   GRAVITY_NONE,
   GRAVITY_SETTLED,
   GRAVITY_FASTER,
   GRAVITY_SLOWER,
   GRAVITY_SUSPECT,
   GRAVITY_ABOVE,
   GRAVITY_SURELY_ABOVE,
};

/* The slow end is too noisy to wait for. One measure may clear the work, unless another accuses. */
static enum gravity
gravity_of(const struct judgement *judgement, const struct standard *standard)
{
   if (judgement->is_above)
      return judgement->is_open ? GRAVITY_ABOVE : GRAVITY_SURELY_ABOVE;
   if (judgement->is_suspect)
      return GRAVITY_SUSPECT;
   if (judgement->verdict >= VERDICT_FASTER)
      return judgement->verdict == VERDICT_SLOWER ? GRAVITY_SLOWER : GRAVITY_FASTER;
   return standard->needs_proof && !judgement->is_open ? GRAVITY_SETTLED : GRAVITY_NONE;
}

static bool
says_more(const struct judgement *judgement, const struct judgement *than,
          const struct standard *standard)
{
   const enum gravity own = gravity_of(judgement, standard), other = gravity_of(than, standard);

   if (own != other)
      return own > other;
   if (judgement->is_open != than->is_open)
      return than->is_open;
   return judgement->verdict >= VERDICT_FASTER &&
          fabs(judgement->estimate.ratio) > 2 * fabs(than->estimate.ratio);
}

struct judgement
judge_measures(const struct estimate estimates[MEASURE_COUNT], const struct standard *standard)
{
   struct judgement gravest = judge_estimate(estimates[MEASURE_FAST], standard);

   for (enum measure measure = MEASURE_FAST + 1; measure < MEASURE_COUNT; measure++) {
      if (!estimates[measure].was)
         continue;

      struct judgement judgement = judge_estimate(estimates[measure], standard);
      judgement.measure = measure;
      if (says_more(&judgement, &gravest, standard))
         gravest = judgement;
   }
   return gravest;
}
