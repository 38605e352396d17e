/* SPDX-License-Identifier: MIT */

/*
 * A dispatch's grid says how many waves it has, but for their size. That confirms
 * what the decoder has made of markers and launches, or shows where it went wrong.
 */
#include <math.h>

#include "formats/rgp/analysis.h"

/* Of the dispatches that one pipe may have skipped in a row. */
#define MAX_SKIPPED 8

/* What the marker's grid makes of the launch's workgroup. 0 if either is not known. */
static double
waves_of(const struct tt_event *marker, const struct tt_event *launch, unsigned wave_size)
{
   const double groups = (double)marker->grid[0] * marker->grid[1] * marker->grid[2];
   const double threads =
      (double)launch->workgroup[0] * launch->workgroup[1] * launch->workgroup[2];

   return groups * ceil(threads / wave_size);
}

static bool
fits(const struct tt_event *marker, const struct tt_event *launch)
{
   const double waves = (double)launch->waves;
   return waves && (waves == waves_of(marker, launch, 32) || waves == waves_of(marker, launch, 64));
}

#define SWAP(member)                                                                               \
   do {                                                                                            \
      const __typeof__(a->member) kept = a->member;                                                \
      a->member = b->member;                                                                       \
      b->member = kept;                                                                            \
   } while (0)

/* All that an event has from its launch and its waves, as opposed to its marker. */
static void
swap_launches(struct tt_event *a, struct tt_event *b)
{
   SWAP(is_launched);
   SWAP(is_unfinished);
   SWAP(entry);
   SWAP(start);
   SWAP(end);
   SWAP(waves);
   SWAP(wave_cycles);
   SWAP(peak_waves);
   SWAP(instructions);
   for (unsigned i = 0; i < ARRAY_SIZE(a->workgroup); i++)
      SWAP(workgroup[i]);
}

/* Dispatches with no launch, from the latest back. */
struct grid_gaps {
   uint32_t events[MAX_SKIPPED];
   unsigned count;
};

/* Returns the event that the launch of `index` belongs to. */
static uint32_t
take_gap(struct grid_gaps *gaps, const struct tt_event *events, uint32_t index)
{
   const struct tt_event *launch = &events[index];

   for (unsigned i = 0; i < gaps->count && !fits(launch, launch); i++) {
      const uint32_t gap = gaps->events[i];

      if (fits(&events[gap], launch) && launch->start >= events[gap].issued) {
         gaps->count -= i + 1;
         memmove(gaps->events, gaps->events + i + 1, gaps->count * sizeof(gap));
         return gap;
      }
   }
   gaps->count = 0;
   return index;
}

/*
 * A dispatch that a predicate skipped takes the next one's launch, and so on, until
 * one is left without. Going back from there, each launch returns to its own grid.
 */
static void
return_launches(struct tt_analysis *analysis)
{
   struct tt_event *events = analysis->events.items;
   uint32_t *owners = tt_allocate(analysis->events.count, sizeof(uint32_t));
   struct grid_gaps pipes[TT_PIPES] = {0};

   for (uint32_t i = analysis->events.count; --i;) {
      struct grid_gaps *gaps = &pipes[events[i].pipe];

      owners[i] = events[i].is_launched ? take_gap(gaps, events, i) : i;
      if (owners[i] != i)
         swap_launches(&events[i], &events[owners[i]]);
      if (events[i].has_grid && !events[i].is_launched && !events[i].waves &&
          gaps->count < MAX_SKIPPED)
         gaps->events[gaps->count++] = i;
   }

   gt_array_foreach(engine, &analysis->engines) {
      for (uint32_t i = 0; i < engine->event_count; i++)
         engine->event_numbers[i] = owners[engine->event_numbers[i]];
   }
   free(owners);
}

void
tt_compare_with_grids(struct tt_analysis *analysis)
{
   bool has_losses = false;

   gt_array_foreach(engine, &analysis->engines)
      has_losses |= engine->stream.losses != 0;
   if (!has_losses)
      return_launches(analysis);

   /* Too few waves prove nothing, since the file may lack some engines. */
   gt_array_foreach(event, &analysis->events) {
      const double most = waves_of(event, event, 32);

      if (most && (double)event->waves > most)
         event->is_approximate = true;
      else if (!has_losses && fits(event, event))
         event->is_approximate = false;
   }
}
