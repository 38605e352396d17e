/* SPDX-License-Identifier: MIT */
#include "ethosu/totals.h"

#include "tool.h"

#define MAX_POSITIONS 500000
#define MAX_HISTORY 1024

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static void
add_to_history(struct ethosu_network *network, uint64_t cycles)
{
   uint64_t *points = network->history.items;

   if (network->spread.count >> network->halvings == MAX_HISTORY) {
      network->halvings++;
      network->history.count /= 2;
      for (size_t i = 0; i < network->history.count; i++)
         points[i] = MAX2(points[2 * i], points[2 * i + 1]);
   }

   const uint64_t point = network->spread.count >> network->halvings;
   if (point == network->history.count)
      need_memory(gt_array_push(&network->history, cycles));
   else
      points[point] = MAX2(points[point], cycles);
}

static void
add_count(struct ethosu_network *network, const struct ethosu_span *span, unsigned index)
{
   const struct ethosu_inference *inference = &span->inference;
   const enum gt_ethosu_event event = inference->events[index];
   struct ethosu_counter *counter = NULL;

   gt_array_foreach(known, &network->counters) {
      if (known->event == event && (event != GT_ETHOSU_UNKNOWN_EVENT || known->index == index))
         counter = known;
   }
   if (!counter) {
      need_memory(gt_array_push(&network->counters, (struct ethosu_counter){event, index}));
      counter = gt_array_last(&network->counters);
   }

   counter->runs += inference->runs;
   counter->count += (double)inference->total.counts[index];
   counter->cycles += (double)inference->total.cycles;
   if (span->has_duration) {
      counter->timed_count += (double)inference->total.counts[index];
      counter->ns += (double)(span->end - span->start);
   }
}

static bool
add_positions(struct ethosu_totals *totals, const struct ethosu_span *span)
{
   for (uint32_t i = 0; i < span->inference.sample_count; i++) {
      const uint64_t kind = (uint64_t)span->network << 32 | span->inference.samples[i].position;
      struct ethosu_position *position = tally_get(&totals->positions, kind, "", sizeof(*position));

      position->network = totals->networks.items[span->network];
      position->samples++;
      if (position->key.index >= MAX_POSITIONS) {
         gt_message("%s has samples at more than %d stream positions", totals->path, MAX_POSITIONS);
         return false;
      }
   }
   return true;
}

bool
ethosu_totals_add(void *data, const struct ethosu_span *span)
{
   struct ethosu_totals *totals = data;
   const struct ethosu_inference *inference = &span->inference;

   if (span->network == totals->networks.count) {
      struct ethosu_network *network = allocate(sizeof(*network));

      *network = (struct ethosu_network){span->network, *inference, .min_cycles = UINT64_MAX};
      need_memory(gt_array_push(&totals->networks, network));

      const struct ethosu_inference *first = &totals->networks.items[0]->first;
      totals->has_several_origins |= inference->npu != first->npu ||
                                     inference->format != first->format ||
                                     inference->product != first->product;
   }
   if (!span->is_sound)
      return true;

   struct ethosu_network *network = totals->networks.items[span->network];
   const struct ethosu_activity activity = ethosu_activity(inference, &inference->total);
   const uint64_t cycles = to_count((double)inference->total.cycles / (double)inference->runs);

   add_to_history(network, cycles);
   distribution_add(&network->spread, &totals->bins, cycles);
   network->runs += inference->runs;
   network->samples += inference->sample_count;
   network->cycles += (double)inference->total.cycles;
   network->min_cycles = MIN2(network->min_cycles, inference->min_cycles ?: cycles);
   network->max_cycles = MAX2(network->max_cycles, inference->max_cycles ?: cycles);
   network->activity.active += activity.active;
   network->activity.all += activity.all;
   if (span->has_duration) {
      network->timed_runs += inference->runs;
      network->ns += (double)(span->end - span->start);
   }

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      if (inference->events[i] != GT_ETHOSU_NO_EVENT)
         add_count(network, span, i);
   }
   return add_positions(totals, span);
}

static int
costliest_first(const void *a, const void *b)
{
   const struct ethosu_network *x = *(struct ethosu_network *const *)a,
                               *y = *(struct ethosu_network *const *)b;
   return COMPARE(y->cycles, x->cycles) ?: COMPARE(x->number, y->number);
}

static int
most_sampled_first(const void *a, const void *b)
{
   const struct ethosu_position *x = a, *y = b;
   return COMPARE(y->samples, x->samples) ?: COMPARE(x->key.kind, y->key.kind);
}

void
ethosu_totals_sort(struct ethosu_totals *totals)
{
   if (totals->networks.count)
      qsort(totals->networks.items, totals->networks.count, sizeof(void *), costliest_first);
   tally_sort(&totals->positions, most_sampled_first);
}

void
ethosu_totals_finish(struct ethosu_totals *totals)
{
   bin_pool_finish(&totals->bins);
   gt_array_foreach(network, &totals->networks) {
      gt_array_finish(&(*network)->history);
      gt_array_finish(&(*network)->counters);
      free(*network);
   }
   gt_array_finish(&totals->networks);
   tally_finish(&totals->positions, NULL);
}
