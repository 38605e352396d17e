/* SPDX-License-Identifier: MIT */
#include "export/cut.h"

#include <inttypes.h>

#include "output/content.h"
#include "tool.h"

/* All the traces together, on the timeline's clock. */
struct extent {
   struct gt_time_range events, wanted_time;
   struct gt_range frames;
};

struct frame_search {
   struct timeline_cut *cut;
   uint64_t shift;
};

static struct figure
duration(uint64_t ns)
{
   return figure_for_people(VALUE_NS, NUMBER_VALUE(ns));
}

static void
widen_by(struct gt_time_range *range, struct gt_time_range other, uint64_t shift)
{
   if (other.from <= other.to)
      time_range_widen(range, other.from + shift, other.to + shift);
}

static struct extent
extent_of(const struct trace_plan *plans, unsigned count)
{
   struct extent extent = {NO_TIME_RANGE, NO_TIME_RANGE, {UINT64_MAX, 0}};

   for (const struct trace_plan *plan = plans; plan < plans + count; plan++) {
      widen_by(&extent.events, plan->survey.events, plan->placement.shift);
      widen_by(&extent.wanted_time, plan->survey.wanted_time, plan->placement.shift);
      extent.frames.first = MIN2(extent.frames.first, plan->survey.frames.first);
      extent.frames.last = MAX2(extent.frames.last, plan->survey.frames.last);
   }

   /* An event with no length may stand at the very end. */
   extent.events.to = add_counts(extent.events.to, 1);

   /* Times in an excerpt count from its start, as in its report. */
   const struct gt_time_range excerpt = gt_excerpt_range(plans->survey.input);
   if (count == 1 && gt_is_excerpt(excerpt))
      extent.events = excerpt;
   return extent;
}

static bool
find_frames(const struct extent *extent, struct gt_range wanted, struct gt_time_range *range)
{
   range->from = MAX2(extent->wanted_time.from, extent->events.from);
   range->to = MIN2(extent->wanted_time.to, extent->events.to);

   if (extent->frames.first > extent->frames.last)
      gt_message("--frames: the trace has no frames; --from and --to cut it by time");
   else if (range->from >= range->to)
      gt_message("--frames %" PRIu64 "..%" PRIu64 ": the trace has none of these; its frames run "
                 "from %" PRIu64 " to %" PRIu64,
                 wanted.first, wanted.last, extent->frames.first, extent->frames.last);
   return range->from < range->to;
}

static bool
find_times(const struct extent *extent, const struct source_options *options,
           struct gt_time_range *range)
{
   const struct gt_time_range events = extent->events;

   range->from = add_counts(events.from, options->from_ns);
   range->to = MIN2(add_counts(events.from, options->to_ns), events.to);

   if (events.from >= events.to)
      gt_message("there is nothing to cut: the trace has no work, calls or frames");
   else if (range->from >= range->to)
      gt_message("--from %s is past the end of the trace, which lasts %s",
                 duration(options->from_ns).chars, duration(events.to - events.from).chars);
   return range->from < range->to;
}

static void
keep_to_end_of_frame(void *data, const struct gt_read_span *frame)
{
   const struct frame_search *search = data;
   const uint64_t start = frame->start + search->shift;

   if (start >= search->cut->range.from && start < search->cut->range.to)
      search->cut->kept_until = MAX2(search->cut->kept_until, add_counts(start, frame->duration));
}

/* A report says what happened during each frame that starts in the range, up to its end. */
static bool
keep_frames_whole(const struct trace_plan *plan, struct timeline_cut *cut)
{
   if (plan->survey.frames.first > plan->survey.frames.last)
      return true;

   input_expect_another_pass(plan->survey.input);
   return gt_trace_read_from(
      plan->survey.input, &(struct gt_trace_visitor){.frame = keep_to_end_of_frame},
      &(struct frame_search){cut, plan->placement.shift}, &(struct gt_packets_result){0});
}

bool
cut_traces(struct trace_plan *plans, unsigned count, const struct source_options *options,
           struct output_timeline *timeline)
{
   const struct extent extent = extent_of(plans, count);
   const struct gt_range frames = plans->survey.wanted_frames;
   struct gt_time_range range;

   if (!(frames.last ? find_frames(&extent, frames, &range) : find_times(&extent, options, &range)))
      return false;

   for (struct trace_plan *plan = plans; plan < plans + count; plan++) {
      if (plan->survey.is_foreign) {
         gt_message("%s holds another tool's events, which gputap cannot cut",
                    plan->survey.input->path);
         return false;
      }

      plan->placement.cut = (struct timeline_cut){range, .kept_until = range.to};
      if (!keep_frames_whole(plan, &plan->placement.cut))
         return false;
   }

   char *note = format("cut from a trace of %s: this is its part from %s to %s",
                       duration(extent.events.to - extent.events.from).chars,
                       duration(range.from - extent.events.from).chars,
                       duration(range.to - extent.events.from).chars);
   timeline_state_range(timeline, range);
   timeline_write_note(timeline, note);
   free(note);
   return true;
}
