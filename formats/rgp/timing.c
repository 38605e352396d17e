/* SPDX-License-Identifier: MIT */

/*
 * From cycles to nanoseconds, in two steps. Real-time tokens or queue timings lead
 * to ticks of the GPU's timestamp counter, and calibration samples to the CPU's clock.
 */
#include <math.h>

#include "formats/rgp/analysis.h"

#define REAL_TIME_HZ 1e8

/* A real-time clock that is further than this from the file's other times is another counter. */
#define MAX_NS_FROM_QUEUE_TIMING 1e6
#define MAX_NS_FROM_SAMPLE 6e10

#define SAMPLE_SPACING_NS 1e6

/* The nth run of a command buffer belongs to the nth submit of its id. */
static void
match_submits(struct tt_analysis *analysis)
{
   const struct tt_capture *capture = &analysis->capture;
   uint32_t *later = tt_allocate(capture->submits.count, sizeof(uint32_t));
   struct gt_map next = {0};

   for (uint32_t i = capture->submits.count; i--;) {
      later[i] = tt_map_get(&next, capture->submits.items[i].buffer_id);
      tt_map_put(&next, capture->submits.items[i].buffer_id, i + 1);
   }

   analysis->submits = tt_allocate(analysis->events.count, sizeof(uint32_t));
   for (uint32_t i = 1; i < analysis->events.count; i++) {
      const struct tt_event *event = &analysis->events.items[i];
      const uint32_t own = event->kind == TT_EVENT_BUFFER ? tt_map_get(&next, event->buffer_id) : 0;

      analysis->submits[i] = own && own != UINT32_MAX ? own : analysis->submits[event->buffer];
      if (own && own != UINT32_MAX)
         tt_map_put(&next, event->buffer_id, later[own - 1] ? later[own - 1] : UINT32_MAX);
   }
   gt_map_finish(&next, NULL);
   free(later);
}

/* A command buffer's first timestamp is taken just before its start marker. */
static void
read_queue_timings(const struct tt_analysis *analysis, struct tt_curve *ticks)
{
   for (uint32_t i = 1; i < analysis->events.count; i++) {
      const struct tt_event *event = &analysis->events.items[i];
      if (event->kind != TT_EVENT_BUFFER || event->buffer || !analysis->submits[i])
         continue;

      const uint64_t start = analysis->capture.submits.items[analysis->submits[i] - 1].start_ticks;
      if (start)
         tt_curve_add(ticks, (struct tt_point){(double)event->issued, (double)start},
                      TT_RATE_CYCLES);
   }
}

/* From the engine whose readings span the most. Returns the ticks after which they wrap. */
static double
read_real_time(const struct tt_analysis *analysis, struct tt_curve *ticks)
{
   const struct tt_engine *best = NULL;

   gt_array_foreach(engine, &analysis->engines) {
      const struct tt_curve *own = &engine->stream.real_time;
      if (own->points.count &&
          (!best || tt_curve_span(own) > tt_curve_span(&best->stream.real_time)))
         best = engine;
   }
   if (!best)
      return 0;

   gt_array_foreach(point, &best->stream.real_time.points)
      tt_curve_add(ticks, (struct tt_point){tt_curve_at(&best->to_common, point->x), point->y}, 0);
   return ldexp(1, best->stream.generation->time_bits);
}

/* Over a short span the stated clock is better than the readings, and only their mean is kept. */
static void
settle_slope(struct tt_curve *ticks, double stated)
{
   const double span = tt_curve_span(ticks);

   ticks->slope = stated;
   if (ticks->points.count < 2)
      return;

   struct tt_point *first = ticks->points.items, *last = gt_array_last(&ticks->points);
   if (span >= TT_RATE_CYCLES || !stated) {
      ticks->slope = (last->y - first->y) / span;
   } else {
      *first = (struct tt_point){(first->x + last->x) / 2, (first->y + last->y) / 2};
      ticks->points.count = 1;
   }
}

/* Tokens hold the counter's low bits. Returns how far from `near` they are with the rest added. */
static double
restore_high_bits(struct tt_curve *ticks, double period, double now, double near)
{
   const double missing = round((near - now) / period) * period;

   gt_array_foreach(point, &ticks->points)
      point->y += missing;
   return fabs(now + missing - near);
}

static void
read_samples(const struct tt_capture *capture, struct tt_curve *cpu)
{
   gt_array_foreach(sample, &capture->samples) {
      if (!capture->cpu_hz || !sample->cpu || !sample->gpu)
         continue;

      const double ns = (double)sample->cpu * (1e9 / (double)capture->cpu_hz);
      tt_curve_add(cpu, (struct tt_point){(double)sample->gpu, ns}, SAMPLE_SPACING_NS / cpu->slope);
   }
}

static void
compose(struct tt_analysis *analysis, const struct tt_curve *ticks, const struct tt_curve *cpu)
{
   analysis->to_ns.slope = ticks->slope * cpu->slope;
   analysis->from_ticks.slope = 1 / ticks->slope;
   analysis->is_on_cpu_clock = cpu->points.count;

   gt_array_foreach(point, &ticks->points) {
      /* Without a sample the counter's value means nothing, and would only cost precision. */
      const double ns = cpu->points.count ? tt_curve_at(cpu, point->y)
                                          : (point->y - ticks->points.items[0].y) * cpu->slope;
      tt_curve_add(&analysis->to_ns, (struct tt_point){point->x, ns}, 0);
      tt_curve_add(&analysis->from_ticks, (struct tt_point){point->y, point->x}, 0);
   }
}

void
tt_find_timing(struct tt_analysis *analysis)
{
   const struct tt_device *device = &analysis->capture.device;
   const double tick_hz = device->timestamp_hz ? (double)device->timestamp_hz : REAL_TIME_HZ;
   const double stated = device->shader_hz ? tick_hz / (double)device->shader_hz : 0;
   struct tt_curve real = {0}, queue = {0}, cpu = {.slope = 1e9 / tick_hz};

   match_submits(analysis);
   read_samples(&analysis->capture, &cpu);
   if (device->timestamp_hz)
      read_queue_timings(analysis, &queue);
   const double period = read_real_time(analysis, &real);
   settle_slope(&queue, stated);
   settle_slope(&real, stated);

   const bool has_queue = queue.points.count && queue.slope;
   bool has_real = real.points.count && real.slope;
   if (has_real && has_queue) {
      const struct tt_point known = queue.points.items[0];
      has_real = restore_high_bits(&real, period, tt_curve_at(&real, known.x), known.y) <=
                 MAX_NS_FROM_QUEUE_TIMING / cpu.slope;
   } else if (has_real && cpu.points.count) {
      if (restore_high_bits(&real, period, real.points.items[0].y, cpu.points.items[0].x) >
          MAX_NS_FROM_SAMPLE / cpu.slope)
         cpu.points.count = 0;
   }

   if (has_real || has_queue) {
      analysis->timing = has_real ? TT_TIMING_REAL_TIME : TT_TIMING_QUEUE_TIMINGS;
      compose(analysis, has_real ? &real : &queue, &cpu);
   } else {
      analysis->timing = stated ? TT_TIMING_SHADER_CLOCK : TT_TIMING_NONE;
      analysis->to_ns.slope = stated ? stated * cpu.slope : 1;
   }

   gt_array_finish(&real.points);
   gt_array_finish(&queue.points);
   gt_array_finish(&cpu.points);
}
