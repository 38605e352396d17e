/* SPDX-License-Identifier: MIT */
#include "trace/listings.h"

#include "tool.h"
#include "trace/split.h"
#include "trace/tables.h"

struct listing {
   const struct input *input;
   const struct source_options *options;
   struct summary *summary; /* or NULL, once it is of no more use */
   uint64_t origin;
   struct table *table;
};

static void
drop_summary(struct listing *listing)
{
   if (listing->summary)
      summary_finish(listing->summary);
   free(listing->summary);
   listing->summary = NULL;
}

static void
listing_destroy(void *listing)
{
   drop_summary(listing);
   free(listing);
}

/* Slices */

static const struct column slice_columns[] = {
   {"start_ns", "at", VALUE_MOMENT},   {"duration_ns", "length", VALUE_NS},
   {"frame", "frame", VALUE_COUNT},    {"stage", "stage", VALUE_TEXT},
   {"name", "name", VALUE_TEXT},       {"grid", "grid", VALUE_TEXT},
   {"workgroup", NULL, VALUE_TEXT},    {"bytes", "size", VALUE_BYTES},
   {"queue", "queue", VALUE_TEXT},     {"submission", NULL, VALUE_COUNT},
   {"approximate", NULL, VALUE_FLAG},  {"unfinished", NULL, VALUE_FLAG},
   {"process", NULL, VALUE_TEXT},      {"pid", NULL, VALUE_COUNT},
   {"machine", "machine", VALUE_TEXT},
};

static void
list_slice(void *data, const struct gt_read_slice *slice)
{
   const struct listing *listing = data;
   const struct filter *filter = &listing->summary->filter;

   if (!filter_takes_queue(filter, slice) || !filter_takes_time(filter, slice->start) ||
       !filter_takes_name(filter, slice->name))
      return;

   const struct summary_process *process = summary_find_process(listing->summary, slice->process);
   const struct indexed_frame *frame =
      process && process->frames.frames.count
         ? frame_index_find(&process->frames, origin_of_slice(slice))
         : NULL;
   const struct gt_read_launch launch = gt_read_launch(slice);
   char rooms[2][DIMENSIONS_SIZE];
   const struct value values[] = {
      NUMBER_VALUE(slice->start - listing->origin),
      IF(!slice->untimed && !slice->unfinished, NUMBER_VALUE(slice->duration)),
      IF(frame, NUMBER_VALUE(frame->number)),
      TEXT_VALUE(gt_stage_name(slice->stage)),
      TEXT_VALUE(slice->name),
      TEXT_VALUE(dimensions_as_text(launch.grid, rooms[0])),
      TEXT_VALUE(dimensions_as_text(launch.workgroup, rooms[1])),
      NUMBER_IF_ANY(slice->bytes),
      TEXT_VALUE(slice->queue),
      NUMBER_IF_ANY(slice->submission),
      NUMBER_VALUE(slice->approximate),
      NUMBER_VALUE(slice->unfinished),
      TEXT_VALUE(slice->process->name),
      NUMBER_VALUE(slice->process->pid),
      TEXT_VALUE(slice->process->machine.name),
   };
   table_add_row(listing->table, values);
}

static bool
list_slices(void *data, struct table *table)
{
   static const struct gt_trace_visitor visitor = {.slice = list_slice};
   struct listing *listing = data;

   listing->table = table;
   return gt_trace_read_from(listing->input, &visitor, listing, &(struct gt_packets_result){0});
}

/* Frames */

static const struct column frame_columns[] = {
   {"number", "frame", VALUE_COUNT},        {"start_ns", "at", VALUE_MOMENT},
   {"duration_ns", "length", VALUE_NS},     {"gpu_busy_ns", "GPU busy", VALUE_NS},
   {"compiling_ns", NULL, VALUE_NS},        {"submitting_ns", NULL, VALUE_NS},
   {"gpu_wait_ns", "fences", VALUE_NS},     {"display_wait_ns", "display", VALUE_NS},
   {"bound", "bound by", VALUE_TEXT},       {"startup", NULL, VALUE_FLAG},
   {"stutter", NULL, VALUE_FLAG},           {"cause", "stutter", VALUE_TEXT},
   {"swapchain", "swapchain", VALUE_COUNT}, {"present_mode", NULL, VALUE_TEXT},
   {"process", "process", VALUE_TEXT},      {"pid", NULL, VALUE_COUNT},
   {"machine", "machine", VALUE_TEXT},
};

static void
list_frame(void *data, const struct judged_frame *frame)
{
   const struct listing *listing = data;
   const struct window *window = frame->window;
   const struct value values[] = {
      NUMBER_VALUE(frame->number),
      NUMBER_VALUE(frame->start - listing->origin),
      NUMBER_VALUE(frame->duration),
      NUMBER_VALUE(frame->gpu_ns),
      NUMBER_VALUE(frame->host_ns[LEDGER_COMPILING]),
      NUMBER_VALUE(frame->host_ns[LEDGER_SUBMITTING]),
      NUMBER_VALUE(frame->host_ns[LEDGER_AWAITING_GPU]),
      NUMBER_VALUE(frame->host_ns[LEDGER_AWAITING_DISPLAY]),
      TEXT_VALUE(frame_bound_name(frame->bound)),
      NUMBER_VALUE(frame->is_startup),
      NUMBER_VALUE(frame->is_stutter),
      IF(frame->is_stutter, TEXT_VALUE(frame_part_name(frame->cause))),
      NUMBER_IF_ANY(window->swapchain),
      IF(*window->present_mode, TEXT_VALUE(window->present_mode)),
      TEXT_VALUE(window->process->key.name),
      NUMBER_VALUE(window->process->pid),
      TEXT_VALUE(window->process->machine),
   };
   table_add_row(listing->table, values);
}

/* Frames are judged in the first pass, so this repeats it. */
static bool
list_frames(void *data, struct table *table)
{
   struct listing *listing = data;
   struct summary again;

   drop_summary(listing);
   listing->table = table;
   if (!summary_init_with_frames(&again, listing->input, listing->options, list_frame, listing))
      return false;

   summary_finish(&again);
   return true;
}

bool
describe_listing(struct document *document, const struct input *input, struct summary *summary)
{
   const struct source_options *options = summary->filter.options;
   const bool is_slices = options->table && strcasecmp(options->table, "slices") == 0;
   if (!is_slices && (!options->table || strcasecmp(options->table, "frame_list") != 0))
      return false;

   struct listing *listing = allocate(sizeof(*listing));
   struct table *table = is_slices ? ADD_TABLE(document, "slices", "Slices", slice_columns)
                                   : ADD_TABLE(document, "frame_list", "Frames", frame_columns);

   *listing = (struct listing){input, options, summary, summary->origin};
   input_expect_another_pass(input);
   table_set_stream(table, (struct table_stream){is_slices ? list_slices : list_frames,
                                                 listing_destroy, listing});
   return true;
}
