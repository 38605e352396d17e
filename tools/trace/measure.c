/* SPDX-License-Identifier: MIT */
#include "trace/measure.h"

#include "analysis/costs.h"
#include "formats/trace/reader.h"
#include "tool.h"
#include "trace/summary.h"

struct trace_measurement {
   struct filter filter;
   struct costs *costs;
   uint64_t lost;
};

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   const struct trace_measurement *measurement = data;
   const struct filter *filter = &measurement->filter;
   char pstate[GT_READ_MAX_TEXT];

   /* A thread trace pins the clocks, for the work around it too. */
   if (slice->stage == GT_STAGE_OTHER && gt_read_extra(slice, "pstate", pstate))
      costs_add_setting(measurement->costs, "pstate", pstate);

   if (!slice->unfinished && !slice->untimed && filter_takes_queue(filter, slice) &&
       filter_takes_time(filter, slice->start) && filter_takes_name(filter, slice->name))
      (is_container(slice->stage) ? costs_add_container : costs_add)(
         measurement->costs, gt_stage_name(slice->stage), slice->name, "ns", slice->duration);
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   const struct trace_measurement *measurement = data;
   const struct filter *filter = &measurement->filter;

   if (!filter->options->queue && filter_takes_process(filter, frame->process) &&
       filter_takes_time(filter, frame->start) && filter_takes_name(filter, GT_EVENT_FRAME))
      costs_add_container(measurement->costs, GT_EVENT_FRAME, GT_EVENT_FRAME, "ns",
                          frame->duration);
}

static void
add_clock(void *data, const struct gt_read_clock *clock)
{
   const struct trace_measurement *measurement = data;

   costs_add_setting(measurement->costs, "device", clock->device);
   costs_add_setting(measurement->costs, "driver", clock->driver);
}

static void
add_loss(void *data, const struct gt_read_loss *loss)
{
   struct trace_measurement *measurement = data;
   measurement->lost = add_counts(measurement->lost, loss->count);
}

int
trace_measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   static const struct gt_trace_visitor visitor = {
      .slice = add_slice,
      .frame = add_frame,
      .clock = add_clock,
      .loss = add_loss,
   };
   struct trace_measurement measurement = {.costs = costs};
   struct gt_packets_result file;

   if (!filter_init(&measurement.filter, input, options) ||
       !gt_trace_read_from(input, &visitor, &measurement, &file))
      return EXIT_UNUSABLE;

   if (measurement.lost)
      costs_add_warning(costs, "%s lacks %ju events; 'gputap report' says why", input->path,
                        (uintmax_t)measurement.lost);
   if (file.cut || file.damaged)
      costs_add_warning(costs, "%s is %s", input->path, file.damaged ? "damaged" : "cut short");
   return EXIT_SUCCESS;
}
