/* SPDX-License-Identifier: MIT */
#include "clock/map.h"

#include <stdlib.h>

#include "clock/host.h"
#include "util/macros.h"

/* Crystals are good to about 100 ppm, and move by a few with temperature. */
#define UNMEASURED_DRIFT 200e-6
#define LEAST_DRIFT 5e-6
/* How much a duration may be stretched to bring the chain closer to the estimate. */
#define STEERING 1e-3
/* A disagreement beyond this, plus a share of the time passed, is a reset or a suspend. */
#define JUMP_NS (5 * GT_MS)
#define JUMP_SHARE 0.01
#define ANCHOR_LIFE (20 * GT_SECOND)
#define LOOK_AHEAD (10 * GT_MS)
#define READINGS 4

void
gt_clock_map_init(struct gt_clock_map *map, double period, unsigned bits)
{
   *map = (struct gt_clock_map){
      .nominal_period = period,
      .mask = bits >= 64 ? UINT64_MAX : (1ull << bits) - 1,
   };
}

/* Saturates, so that a wild counter value gives a wild time and no overflow. */
static int64_t
scale(int64_t value, double factor)
{
   const double product = (double)value * factor;
   return (int64_t)CLAMP(product + (product < 0 ? -0.5 : 0.5), -0x1p61, 0x1p61);
}

static int64_t
extend(const struct gt_clock_map *map, const struct gt_clock_point *from, int64_t ticks)
{
   return from->host + scale(ticks - from->ticks, map->period);
}

/* The last time that the counter had this value, up to a little after `before`. */
static int64_t
unwrap(const struct gt_clock_map *map, uint64_t ticks, uint64_t before)
{
   if (map->mask == UINT64_MAX)
      return CLAMP((int64_t)(ticks - map->origin), INT64_MIN / 4, INT64_MAX / 4);

   const int64_t limit = map->estimate.ticks + (int64_t)(map->mask / 16) +
                         scale((int64_t)before - map->estimate.host, 1 / map->period);
   return limit - (int64_t)((map->origin + limit - ticks) & map->mask);
}

static struct gt_clock_point
point_between(int64_t ticks, int64_t earliest, int64_t latest)
{
   const int64_t width = latest - earliest;
   return (struct gt_clock_point){ticks, earliest + width / 2, (width + 1) / 2};
}

static void
restart(struct gt_clock_map *map, struct gt_clock_sample sample)
{
   map->calibrated = true;
   map->origin = sample.ticks;
   map->estimate = point_between(0, (int64_t)sample.earliest, (int64_t)sample.latest);
   map->anchor = map->estimate;
   map->period = map->nominal_period;
   map->drift = UNMEASURED_DRIFT;
   map->knot_count = 0;
   map->pause_end = 0;
}

static void
measure_period(struct gt_clock_map *map)
{
   const struct gt_clock_point *now = &map->estimate, *then = &map->anchor;
   const int64_t baseline = now->host - then->host;

   if (baseline > GT_MS && now->ticks > then->ticks) {
      const double period = (double)baseline / (double)(now->ticks - then->ticks);

      /* Both are shares of the baseline, so that they can be compared. */
      const double drift = (double)(now->error + then->error) / (double)baseline;
      const double change = __builtin_fabs(map->period / period - 1);

      if (drift < map->drift || change > drift + map->drift) {
         map->period = period;
         map->drift = MAX2(drift, LEAST_DRIFT);
      }
   }

   if (baseline > ANCHOR_LIFE || now->error < then->error / 4)
      map->anchor = *now;
}

void
gt_clock_map_observe(struct gt_clock_map *map, struct gt_clock_sample sample)
{
   map->stretch.length = 0;

   if (!map->calibrated) {
      restart(map, sample);
      return;
   }

   const int64_t ticks = unwrap(map, sample.ticks, sample.latest);
   const int64_t earliest = (int64_t)sample.earliest, latest = (int64_t)sample.latest;
   const int64_t expected = extend(map, &map->estimate, ticks);
   const int64_t elapsed = llabs(expected - map->estimate.host);
   const int64_t error = map->estimate.error + scale(elapsed, map->drift);
   int64_t low = expected - error, high = expected + error;

   const int64_t miss = MAX2(earliest - high, low - latest);
   if (miss > JUMP_NS + scale(elapsed, JUMP_SHARE)) {
      restart(map, sample);
      return;
   }

   /* The sample is a fact. If they do not meet, the estimate moves to its nearer end. */
   if (high < earliest) {
      low = earliest;
      high = earliest + 2 * error;
   } else if (low > latest) {
      high = latest;
      low = latest - 2 * error;
   }

   map->estimate = point_between(ticks, MAX2(low, earliest), MIN2(high, latest));
   measure_period(map);
}

bool
gt_clock_sample_best(struct gt_clock_sample *best,
                     bool (*read)(void *data, struct gt_clock_sample *sample), void *data)
{
   struct gt_clock_sample sample;
   unsigned taken = 0;

   for (; taken < READINGS && read(data, &sample); taken++) {
      if (!taken || sample.latest - sample.earliest < best->latest - best->earliest)
         *best = sample;
   }
   return taken > 0;
}

static struct gt_clock_point *
knot(struct gt_clock_map *map, uint64_t index)
{
   return &map->knots[index % GT_CLOCK_KNOTS];
}

void
gt_clock_map_observe_work(struct gt_clock_map *map, uint64_t start, uint64_t end,
                          uint64_t submitted, uint64_t seen_done)
{
   const double period = map->calibrated ? map->period : map->nominal_period;
   const double drift = map->calibrated ? map->drift : UNMEASURED_DRIFT;
   const double least = (double)((end - start) & map->mask) * period * (1 - MIN2(drift, 1));

   /* Work cannot have taken longer than the host waited for it. */
   if (least > (double)(seen_done - submitted))
      return;

   gt_clock_map_observe(map, (struct gt_clock_sample){
                                .ticks = end,
                                .earliest = submitted + (uint64_t)least,
                                .latest = seen_done,
                             });

   if (map->pause_end <= (map->knot_count ? knot(map, map->knot_count - 1) : &map->anchor)->ticks)
      map->pause_end = unwrap(map, start, seen_done);
}

/* Extends the chain towards `ticks`. A correction that falls into a pause stretches no work. */
static void
add_knot(struct gt_clock_map *map, int64_t ticks)
{
   const struct gt_clock_point *last = knot(map, map->knot_count - 1);
   const int64_t end = map->pause_end > last->ticks   ? map->pause_end
                       : ticks <= map->estimate.ticks ? map->estimate.ticks
                                                      : ticks + scale(LOOK_AHEAD, 1 / map->period);
   const int64_t straight = extend(map, last, end), target = extend(map, &map->estimate, end);
   const int64_t length = straight - last->host, steer = scale(length, STEERING);
   const int64_t ahead = target - map->estimate.host;
   const int64_t leeway = map->estimate.error + scale(MAX2(-ahead, 0), map->drift);

   /* Gently within the error, at once beyond it, and never backwards. */
   int64_t host = CLAMP(target, straight - steer, straight + steer);
   host = CLAMP(host, target - leeway, target + leeway);
   host = MAX2(host, last->host + length / 2);

   const int64_t error =
      llabs(host - target) + map->estimate.error + scale(llabs(ahead), map->drift);
   *knot(map, map->knot_count++) = (struct gt_clock_point){end, host, error};
}

uint64_t
gt_clock_map_search(struct gt_clock_map *map, uint64_t raw_ticks, uint64_t before)
{
   const int64_t ticks = unwrap(map, raw_ticks, before);

   if (!map->knot_count)
      *knot(map, map->knot_count++) = map->anchor;

   while (ticks > knot(map, map->knot_count - 1)->ticks) {
      /* A value from the future is garbage, and must not freeze the chain until then. */
      const int64_t estimated = extend(map, &map->estimate, ticks);
      if (estimated > (int64_t)before + map->estimate.error + JUMP_NS)
         return estimated;
      add_knot(map, ticks);
   }

   /* Nearly every time lies in the newest segment. */
   const uint64_t oldest = map->knot_count - MIN2(map->knot_count, GT_CLOCK_KNOTS);
   for (uint64_t i = map->knot_count - 1; i > oldest; i--) {
      const struct gt_clock_point *from = knot(map, i - 1), *to = knot(map, i);
      if (ticks >= from->ticks) {
         const double slope = (double)(to->host - from->host) / (double)(to->ticks - from->ticks);
         const double along = (double)(ticks - from->ticks) / (double)(to->ticks - from->ticks);
         const int64_t error = from->error + scale(to->error - from->error, along);

         map->worst_error = MAX2(map->worst_error, MAX2(error, to->error));

         /* Within the margin that unwrap() leaves, the counter has wrapped equally often. */
         const int64_t reach = (int64_t)MIN2(map->mask / 32, INT32_MAX);
         const int64_t first = MAX2(from->ticks, ticks - reach);
         map->stretch = (struct gt_clock_stretch){
            .before = before,
            .first = map->origin + first,
            .length = MIN2(to->ticks, ticks + reach) - first,
            .skipped = first - from->ticks,
            .host = from->host,
            .slope = slope,
         };
         return from->host + (int64_t)((double)(ticks - from->ticks) * slope + 0.5);
      }
   }
   return MAX2(extend(map, knot(map, oldest), ticks), 0);
}
