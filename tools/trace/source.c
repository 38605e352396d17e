/* SPDX-License-Identifier: MIT */
#include "source.h"

#include <inttypes.h>

#include "analysis/costs.h"
#include "analysis/summary.h"
#include "output/timeline.h"
#include "tool.h"

static void
release(const void *input, struct pb_message bytes)
{
   input_release(input, bytes.at, pb_size(bytes));
}

static struct gt_packets_source
packets_of(const struct input *input)
{
   if (input->is_folder)
      return (struct gt_packets_source){.path = input->path};
   return (struct gt_packets_source){
      input->path, {input->data, input->data + input->size}, release, input};
}

static bool
recognises(const struct input *input, const struct source_options *options)
{
   return input->is_folder || gt_packets_recognise(packets_of(input).bytes);
}

static int
report(const struct input *input, const struct source_options *options, struct document *document)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT}, {"total_ns", "total", VALUE_NS},
      {"stage", "stage", VALUE_TEXT},  {"name", "name", VALUE_TEXT},
      {"remark", "", VALUE_TEXT},
   };
   const struct gt_packets_source source = packets_of(input);
   struct summary summary;
   if (!summary_init_from(&summary, &source))
      return EXIT_UNUSABLE;

   char *title = format("Work in %" PRIu64 " frames", summary.frame_count);
   struct table *table = document_add_table(document, "work", summary.frame_count ? title : "Work",
                                            columns, ARRAY_SIZE(columns));
   free(title);
   gt_array_foreach(row, &summary.work.rows) {
      char *remark = (*row)->untimed ? format("%" PRIu64 " untimed", (*row)->untimed) : NULL;
      table_add_row(table,
                    (struct value[]){NUMBER_VALUE((*row)->count), NUMBER_VALUE((*row)->total_ns),
                                     TEXT_VALUE(gt_stage_name((*row)->kind)),
                                     TEXT_VALUE((*row)->name), TEXT_VALUE(remark)});
      free(remark);
   }
   gt_array_foreach(row, &summary.losses.rows)
      document_add_caveat(document, "left out: %" PRIu64 " x %s", (*row)->count, (*row)->name);
   gt_array_foreach(row, &summary.unfinished.rows)
      document_add_caveat(document, "unfinished: %" PRIu64 " x %s %s", (*row)->count,
                          gt_stage_name((*row)->kind), (*row)->name);
   gt_array_foreach(row, &summary.notes.rows)
      document_add_caveat(document, "note: %s", (*row)->name);
   if (summary.file.cut || summary.file.damaged)
      document_add_caveat(document, "note: the trace is %s; all before that was read",
                          summary.file.cut ? "cut short" : "damaged");
   summary_finish(&summary);
   return EXIT_SUCCESS;
}

static void
add_cost(void *costs, const struct gt_read_slice *slice)
{
   if (!slice->unfinished && !slice->untimed)
      costs_add(costs, gt_stage_name(slice->stage), slice->name, "ns", slice->duration);
}

static int
measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   const struct gt_packets_source source = packets_of(input);
   struct gt_packets_result result;
   return gt_trace_read_from(&source, &(struct gt_trace_visitor){.slice = add_cost}, costs, &result)
             ? EXIT_SUCCESS
             : EXIT_UNUSABLE;
}

static int export(const struct input *input, const struct source_options *options,
                  struct timeline *timeline)
{
   const struct gt_packets_source source = packets_of(input);
   return timeline_merge(timeline, &source) ? EXIT_SUCCESS : EXIT_UNUSABLE;
}

const struct source_kind trace_source = {"trace", recognises, report, measure, export};
