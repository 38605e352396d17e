/* SPDX-License-Identifier: MIT */
#include "analysis/series.h"

#include <math.h>

#include "tool.h"

#define MAX_CHUNKS 64

static void
join_chunks(struct cost_series *series)
{
   struct cost_chunk *chunks = series->chunks.items;

   series->chunks.count /= 2;
   series->chunk_shift++;
   for (size_t i = 0; i < series->chunks.count; i++) {
      const struct cost_chunk a = chunks[2 * i], b = chunks[2 * i + 1];

      chunks[i] =
         (struct cost_chunk){fminf(a.least, b.least), (a.mean + b.mean) / 2, fmaxf(a.most, b.most)};
   }
}

void
series_add(struct cost_series *series, struct series_pools *pools, uint64_t value)
{
   distribution_add(&series->current, &pools->current, value);

   series->open_least = series->open_count ? MIN2(series->open_least, value) : value;
   series->open_most = MAX2(series->open_most, value);
   series->open_sum += (double)value;
   if (++series->open_count >> series->chunk_shift == 0)
      return;

   const struct cost_chunk chunk = {(float)series->open_least,
                                    (float)(series->open_sum / (double)series->open_count),
                                    (float)series->open_most};
   need_memory(gt_array_push(&series->chunks, chunk));
   series->open_count = series->open_most = 0;
   series->open_sum = 0;
   if (series->chunks.count == MAX_CHUNKS)
      join_chunks(series);
}

void
series_copy(struct cost_series *series, struct series_pools *pools, const struct cost_series *from)
{
   *series = *from;
   series->values = series->current = (struct distribution){0};
   series->chunks = (__typeof__(series->chunks)){0};
   series->runs = (__typeof__(series->runs)){0};

   distribution_merge(&series->values, &pools->ended, &from->values);
   distribution_merge(&series->current, &pools->current, &from->current);
   gt_array_foreach(chunk, &from->chunks)
      need_memory(gt_array_push(&series->chunks, *chunk));
   gt_array_foreach(run, &from->runs)
      need_memory(gt_array_push(&series->runs, *run));
}

static uint64_t
measure_of(const struct cost_series *series, const struct distribution *values, uint64_t mean,
           uint32_t runs, enum measure measure)
{
   const unsigned period = series_slow_period(series);

   switch (measure) {
   case MEASURE_FAST:
      return MAX2(distribution_percentile(values, 5), 1);
   case MEASURE_MEDIAN:
      return MAX2(distribution_median(values), 1);
   case MEASURE_MEAN:
      return MAX2(mean, 1);
   default:
      /* Of fewer, the percentile is the slowest one. */
      if (values->count / runs < period)
         return 0;
      return MAX2(distribution_percentile(values, 100 - 100 / period), 1);
   }
}

uint64_t
series_measure(const struct cost_series *series, enum measure measure)
{
   return measure_of(series, &series->values, series->steady_total / series->steady_count,
                     series->run_count, measure);
}

void
series_end_run(struct cost_series *series, struct series_pools *pools, uint32_t number)
{
   const struct distribution *values = &series->current;
   if (!values->count)
      return;

   const bool drops_slowest = values->count >= MIN_EXECUTIONS;
   const uint64_t count = values->count - drops_slowest;
   const uint64_t total = values->total - (drops_slowest ? values->max : 0);
   struct run_sample sample = {(float)values->count};

   for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
      sample.measures[measure] = (float)measure_of(series, values, total / count, 1, measure);
   while (series->runs.count < number)
      need_memory(gt_array_push(&series->runs, (struct run_sample){0}));
   need_memory(gt_array_push(&series->runs, sample));

   series->run_count++;
   series->steady_count += count;
   series->steady_total = add_counts(series->steady_total, total);
   distribution_merge(&series->values, &pools->ended, values);
}

void
series_finish(struct cost_series *series)
{
   gt_array_finish(&series->chunks);
   gt_array_finish(&series->runs);
}
