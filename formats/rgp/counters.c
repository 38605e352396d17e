/* SPDX-License-Identifier: MIT */
#include "formats/rgp/counters.h"

#include <math.h>

/* GFX11's real-time tokens, the shortest, wrap after this many ticks: every 11 minutes. */
#define TOKEN_PERIOD 0x1p36

static void
sum_up(struct tt_cache_counts *totals, uint32_t sample_count)
{
   for (uint32_t i = 1; totals && i <= sample_count; i++) {
      totals[i].requests += totals[i - 1].requests;
      totals[i].misses += totals[i - 1].misses;
   }
}

static void
place_samples(struct tt_counters *counters, const struct tt_analysis *analysis)
{
   const struct tt_curve *from_ticks = &analysis->from_ticks;
   if (!from_ticks->points.count)
      return;

   /* The curve's ticks may lack their high bits. */
   const double missing =
      round(((double)counters->ticks[0] - from_ticks->points.items[0].x) / TOKEN_PERIOD) *
      TOKEN_PERIOD;
   int64_t *bounds = tt_allocate(counters->sample_count + 1, sizeof(*bounds));

   for (uint32_t i = 0; i < counters->sample_count; i++)
      bounds[i + 1] =
         tt_curve_round(from_ticks, (int64_t)fmin((double)counters->ticks[i] - missing, 0x1p62));
   bounds[0] = bounds[1] - counters->interval;

   /* Samples that miss the trace altogether are on some other clock. */
   if (bounds[0] <= analysis->last && bounds[counters->sample_count] >= analysis->first)
      counters->bounds = bounds;
   else
      free(bounds);
}

void
tt_counters_init(struct tt_counters *counters, struct tt_analysis *analysis)
{
   *counters = (struct tt_counters){0};
   tt_read_counter_chunks(counters, &analysis->capture);
   if (!tt_has_caches(counters))
      return;

   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++)
      sum_up(counters->totals[cache], counters->sample_count);
   place_samples(counters, analysis);
}

static uint32_t
bounds_up_to(const struct tt_counters *counters, int64_t cycle)
{
   uint32_t low = 0, high = counters->sample_count + 1;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;

      if (counters->bounds[middle] <= cycle)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

struct tt_sample_range
tt_samples_during(const struct tt_counters *counters, int64_t start, int64_t end)
{
   const uint32_t first = MAX2(bounds_up_to(counters, start), 1) - 1;

   return (struct tt_sample_range){
      first, CLAMP(bounds_up_to(counters, end - 1), first, counters->sample_count)};
}
