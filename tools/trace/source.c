/* SPDX-License-Identifier: MIT */
#include "source.h"

#include "formats/trace/reader.h"
#include "formats/trace/recognise.h"
#include "output/timeline.h"
#include "tool.h"
#include "trace/frame_tree.h"
#include "trace/listings.h"
#include "trace/measure.h"
#include "trace/overview.h"
#include "trace/tables.h"
#include "trace/tracks.h"

static bool
recognises(const struct input *input, const struct source_options *options)
{
   return input->is_folder ||
          gt_packets_recognise((struct pb_message){input->data, input->data + input->size});
}

struct second_pass {
   struct summary *summary;
   struct episodes episodes;
   struct overview *overview; /* or NULL */
   bool wants_all;
};

static bool
wants_block(void *data, const struct gt_read_extent *extent)
{
   const struct second_pass *pass = data;
   return pass->wants_all || episodes_want(&pass->episodes, extent);
}

static void
revisit_slice(void *data, const struct gt_read_slice *slice)
{
   struct second_pass *pass = data;

   if (filter_takes_queue(&pass->summary->filter, slice)) {
      summary_revisit_slice(pass->summary, slice);
      episodes_add_slice(&pass->episodes, slice);
      overview_add_slice(pass->overview, slice);
   }
}

static void
revisit_call(void *data, const struct gt_read_span *call)
{
   struct second_pass *pass = data;

   summary_revisit_call(pass->summary, call);
   episodes_add_call(&pass->episodes, call);
}

static void
describe_all(struct document *document, const struct second_pass *pass)
{
   const struct summary *summary = pass->summary;

   describe_findings(document, summary);
   describe_work(document, summary);
   describe_unfinished(document, summary);
   describe_labels(document, summary);
   describe_slowest(document, summary);
   describe_queues(document, summary);
   describe_phases(document, summary);
   describe_frames(document, summary);
   describe_frame_details(document, summary);
   describe_episodes(document, &pass->episodes);
   describe_transfers(document, summary);
   describe_calls(document, summary);
   describe_shaders(document, &summary->shaders, &summary->filter);
   describe_memory(document, summary);
   describe_sensors(document, summary);
}

/* False after a message. */
static bool
describe(struct document *document, const struct input *input, struct summary *summary)
{
   static const struct gt_trace_visitor visitor = {
      .slice = revisit_slice,
      .call = revisit_call,
   };
   const struct source_options *options = summary->filter.options;
   struct second_pass pass = {
      .summary = summary,
      .overview = options->plots ? overview_create(summary) : NULL,
      .wants_all = options->plots || summary_needs_revisit(summary),
   };

   episodes_init(&pass.episodes, summary);
   bool read = gt_trace_read_wanted(input, &summary->outline, wants_block, &visitor, &pass);
   summary_settle_revisit(summary);

   describe_run(document, summary);
   if (options->frame)
      read = read && describe_frame_tree(document, input, summary);
   else if (read)
      describe_all(document, &pass);
   if (read && pass.overview)
      read = describe_tracks(document, overview_plot(pass.overview, document), input, summary);
   describe_recording(document, summary);

   overview_destroy(pass.overview);
   episodes_finish(&pass.episodes);
   return read;
}

static int
report(const struct input *input, const struct source_options *options, struct document *document)
{
   struct summary *summary = allocate(sizeof(*summary));

   input_expect_another_pass(input);
   if (!summary_init_from(summary, input, options)) {
      free(summary);
      return EXIT_UNUSABLE;
   }

   const bool read = describe(document, input, summary);
   const bool fails_check = options->check && summary_has_hang(summary);

   if (options->frame || !describe_listing(document, input, summary)) {
      summary_finish(summary);
      free(summary);
   }
   return !read ? EXIT_UNUSABLE : fails_check ? EXIT_FINDING : EXIT_SUCCESS;
}

static int
write_packets(const struct input *input, const struct source_options *options,
              struct output_timeline *timeline)
{
   return timeline_merge(timeline, input, options->placement) ? EXIT_SUCCESS : EXIT_UNUSABLE;
}

const struct source_kind trace_source = {
   .name = "trace",
   .recognises = recognises,
   .report = report,
   .measure = trace_measure,
   .export = write_packets,
};
