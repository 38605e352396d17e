/* SPDX-License-Identifier: MIT */

/* Takes a trace through report in every view, through diff, and through export. */
#include "analysis/compare_tables.h"
#include "export/cut.h"
#include "export/machines.h"
#include "fuzz.h"
#include "output/timeline.h"
#include "output/views.h"
#include "source.h"
#include "tool.h"
#include "trace/split.h"

static void
print(struct document *document)
{
   document_hold_streams(document, 20, "name", false);
   document_sort(document, "name", false);
   document_print_text(document, stdout, 20);
   document_print_markdown(document, stdout, 20);
   document_print_json(document, stdout, 20);
   table_print_csv(document_find_table(document, NULL), "file", stdout, 20);
   documents_print_html(&document, 1, stdout, 20);
}

static void
report(const struct input *input, const struct source_options *options)
{
   struct document *document = document_create("file", "trace");

   if (trace_source.report(input, options, document) == EXIT_SUCCESS)
      print(document);
   document_destroy(document);
}

/* The first half of the file is the earlier run. */
static void
diff(const struct input *input, const struct source_options *options)
{
   const struct input half = {input->path, input->data, input->size / 2};
   struct costs *before = costs_create(), *after = costs_create();
   struct document *document = document_create("file", "diff");
   struct comparison comparison;

   for (unsigned run = 0; run < (input->size % 5 ? 1 : 3); run++) {
      trace_source.measure(&half, options, before);
      trace_source.measure(input, options, after);
      costs_end_run(before);
      costs_end_run(after);
   }
   comparison_init(&comparison, before, after,
                   (struct comparison_rules){5, ALL_GATES, input->size % 2});
   describe_comparison(document, &comparison);
   print(document);

   comparison_finish(&comparison);
   document_destroy(document);
   costs_destroy(before);
   costs_destroy(after);
}

static void
merge(const struct input *input, const struct source_options *options)
{
   struct output_timeline *timeline = timeline_create(stdout);

   trace_source.export(input, options, timeline);
   trace_source.export(input, options, timeline);

   const struct timeline_slice slice = {timeline_add_queue(timeline, "copy [game 100]"), "added"};
   timeline_write_gpu_slice(timeline, &slice, GT_STAGE_OTHER, 1);
   timeline_destroy(timeline);
}

/* The second half of the file is another trace, perhaps of another machine. */
static void
place_and_cut(const struct input *input, const struct source_options *options)
{
   const struct input half = {input->path, input->data + input->size / 2, input->size / 2};
   const struct gt_range frames = {2, input->size % 5 ? 0 : 9};
   struct output_timeline *timeline = timeline_create(stdout);
   struct trace_plan plans[2] = {0};

   survey_init(&plans[0].survey, input, frames);
   survey_init(&plans[1].survey, &half, frames);
   const struct trace_plan *host = machines_choose_clock(plans, ARRAY_SIZE(plans));
   cut_traces(plans, ARRAY_SIZE(plans), options, timeline);
   machines_number(plans, ARRAY_SIZE(plans), host, timeline);

   for (struct trace_plan *plan = plans; plan < plans + ARRAY_SIZE(plans); plan++) {
      timeline_merge(timeline, plan->survey.input, &plan->placement);
      trace_plan_finish(plan);
   }
   timeline_destroy(timeline);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   const struct input input = {"file", data, size};
   struct source_options options = SOURCE_DEFAULTS;

   trace_source.recognises(&input, &options);
   options.plots = size % 4 == 0;
   if (size % 7 == 0) {
      options.from_ns = 1000000;
      options.to_ns = 20000000;
      options.name = "*[a-s]";
   }

   if (size % 5 == 1)
      options.split = work_split_find(size % 2 ? "label" : "size");
   else if (size % 5 == 2)
      options.table = size % 2 ? "slices" : "frame_list";
   else if (size % 5 == 3 && !options.name)
      options.frame = 2;

   (size % 3 == 0   ? report
    : size % 3 == 1 ? diff
    : size % 2      ? merge
                    : place_and_cut)(&input, &options);
   return 0;
}
