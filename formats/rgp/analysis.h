/* SPDX-License-Identifier: MIT */

/*
 * A thread trace, read and summed up:
 *
 *    struct tt_analysis analysis;
 *    tt_analysis_init(&analysis, &input, NULL);
 *    gt_array_foreach(event, &analysis.events)
 *       if (tt_is_work(event)) ... event->grid, event->waves, tt_event_label(&analysis, event)
 *    tt_analysis_finish(&analysis);
 *
 * Every engine sees every marker, and runs on a clock of its own. So the markers
 * join the engines' events into one list, and their clocks into the common clock:
 * the cycles of the first engine. The file's bytes must outlive the analysis.
 */
#pragma once

#include "formats/rgp/stream.h"

struct tt_engine {
   struct tt_stream stream;   /* without its events */
   struct tt_curve to_common; /* from the stream's cycles */
   uint32_t *event_numbers;   /* from the stream's numbers of events to the analysis's */
   uint32_t event_count;
};

enum tt_timing {
   TT_TIMING_NONE, /* no rate is known, and a cycle counts as a nanosecond */
   TT_TIMING_SHADER_CLOCK,
   TT_TIMING_QUEUE_TIMINGS,
   TT_TIMING_REAL_TIME,
};

struct tt_analysis {
   struct tt_capture capture;
   GT_ARRAY(struct tt_engine) engines; /* one for each payload */

   /*
    * In the order of the markers, and on the common clock. Labels and command
    * buffers have the span and the waves of the work inside them.
    */
   tt_events events;
   uint32_t *submits; /* of each event: its command buffer's in the capture, plus 1; or 0 */

   uint64_t waves, instructions[TT_CLASS_COUNT];
   int64_t first, last; /* of any event or wave */

   enum tt_timing timing;
   struct tt_curve to_ns; /* from the common clock */
   bool is_on_cpu_clock;  /* otherwise only differences have a meaning */

   /* From the GPU's timestamp counter to the common clock. Without points, nothing ties them. */
   struct tt_curve from_ticks;
};

/* Never fails: see the capture's findings and each stream's state. `generation` may be NULL. */
void tt_analysis_init(struct tt_analysis *analysis, const struct input *input,
                      const struct tt_generation *generation);
void tt_analysis_finish(struct tt_analysis *analysis);

/* Its innermost label, or NULL. */
static inline const char *
tt_event_label(const struct tt_analysis *analysis, const struct tt_event *event)
{
   return analysis->events.items[event->label].text;
}

/* Of the first stream that was decoded, or else of the device. NULL if neither is known. */
const struct tt_generation *tt_analysis_generation(const struct tt_analysis *analysis);

/* By the bind marker, or else by the address that was launched. */
struct tt_code tt_event_code(struct tt_analysis *analysis, const struct tt_event *event);

/* Adds a finding for each breach of a rule that RGP is known to insist on. */
void tt_check(struct tt_analysis *analysis);

struct tt_rule_name {
   const char *key, *consequence;
};

extern const struct tt_rule_name tt_rule_names[TT_RULE_COUNT];

/* Steps of tt_analysis_init(). The second sets `submits` and the members after `last`. */
void tt_compare_with_grids(struct tt_analysis *analysis);
void tt_find_timing(struct tt_analysis *analysis);
