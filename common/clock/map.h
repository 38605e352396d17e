/* SPDX-License-Identifier: MIT */

/*
 * Maps a device's counter to the trace's clock.
 *
 * Every way of calibrating gives the same kind of fact: "the counter read T
 * at some time between A and B". A calibrated timestamp is a narrow bracket;
 * a submit and the wait that followed it are a wide one.
 *
 * The estimate is the intersection of all brackets so far, each widened by
 * how far the clocks may have drifted since. Half its width is the error.
 * A wide bracket therefore never does harm.
 *
 * Times are not converted with the estimate, which jumps, but with a chain of
 * line segments that steers towards it. A segment never changes once it is
 * used, so ticks that are in order stay in order, whenever they are converted.
 *
 * Not thread safe.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gt_clock_sample {
   uint64_t ticks;
   uint64_t earliest, latest;
};

struct gt_clock_point {
   int64_t ticks; /* unwrapped, counted from the first sample */
   int64_t host;
   int64_t error;
};

#define GT_CLOCK_KNOTS 256

struct gt_clock_map {
   double nominal_period;
   uint64_t mask;

   bool calibrated;
   uint64_t origin;
   struct gt_clock_point estimate;
   struct gt_clock_point anchor; /* an older estimate, to measure the period against */
   double period;                /* ns a tick */
   double drift;                 /* relative uncertainty of the period */

   struct gt_clock_point knots[GT_CLOCK_KNOTS]; /* a ring */
   uint64_t knot_count;
   int64_t pause_end;   /* the ticks at which the first work past the last knot began */
   int64_t worst_error; /* of any time that it has converted */

   /* The part of a segment that the last conversion fell into. A batch's times nearly all do. */
   struct gt_clock_stretch {
      uint64_t before;
      uint64_t first, length; /* as the counter reads; 0 long if there is none */
      int64_t skipped, host;  /* ticks since its segment began, and when that was */
      double slope;
   } stretch;
};

/* For a counter of `bits` valid bits that is said to tick every `period` ns. */
void gt_clock_map_init(struct gt_clock_map *map, double period, unsigned bits);

/* How far from the truth its times can be. The chain lags, so this may exceed the estimate's. */
static inline uint64_t
gt_clock_map_error(const struct gt_clock_map *map)
{
   return map->worst_error ? map->worst_error : map->estimate.error;
}

void gt_clock_map_observe(struct gt_clock_map *map, struct gt_clock_sample sample);

/* The narrowest of a few readings. `read` fills in a sample; false if it never did. */
bool gt_clock_sample_best(struct gt_clock_sample *best,
                          bool (*read)(void *data, struct gt_clock_sample *sample), void *data);

/* Observes work that ran from `start` to `end`, between two times of the host. */
void gt_clock_map_observe_work(struct gt_clock_map *map, uint64_t start, uint64_t end,
                               uint64_t submitted, uint64_t seen_done);

/* For gt_clock_map_to_host(). */
uint64_t gt_clock_map_search(struct gt_clock_map *map, uint64_t ticks, uint64_t before);

/*
 * The trace time of a counter value. `before` is a trace time soon after it,
 * which decides how often the counter has wrapped. Needs one sample first.
 */
static inline uint64_t
gt_clock_map_to_host(struct gt_clock_map *map, uint64_t ticks, uint64_t before)
{
   const struct gt_clock_stretch *stretch = &map->stretch;
   const uint64_t offset = (ticks - stretch->first) & map->mask;

   if (offset >= stretch->length || before != stretch->before)
      return gt_clock_map_search(map, ticks, before);
   return stretch->host +
          (int64_t)((double)(stretch->skipped + (int64_t)offset) * stretch->slope + 0.5);
}
