/* SPDX-License-Identifier: MIT */
#include <fnmatch.h>
#include <inttypes.h>

#include "analysis/costs.h"
#include "formats/rgp/files.h"
#include "thread_trace/lines.h"
#include "tool.h"

/* Opening */

static bool
matches(const char *glob, const char *text)
{
   return !glob || !fnmatch(glob, text, 0);
}

/* A name selects work by its pipeline, by its call, or by any label around it. */
static void
apply_filters(struct thread_trace *trace)
{
   const struct source_options *options = trace->options;
   const tt_events *events = &trace->analysis.events;
   bool *is_named = allocate(events->count * sizeof(bool));

   trace->is_selected = allocate(events->count * sizeof(bool));
   for (uint32_t i = 1; i < events->count; i++) {
      const struct tt_event *event = &events->items[i];
      const uint64_t start = elapsed_ns(trace, event->start);
      struct short_text storage;

      is_named[i] = !options->name || is_named[event->label] ||
                    matches(options->name, event_name(trace, event, &storage)) ||
                    (!event->text && matches(options->name, event->call));
      trace->is_selected[i] = is_named[i] && start >= options->from_ns && start < options->to_ns &&
                              matches(options->queue, queue_name(event->pipe).chars);
   }
   free(is_named);
}

/* A container is of use with any chunk in it, and a raw stream only if it decodes. */
static bool
is_usable(const struct thread_trace *trace)
{
   const struct tt_capture *capture = &trace->analysis.capture;
   const char *path = trace->input->path;

   if (capture->container != TT_CONTAINER_RAW) {
      if (capture->chunks.count || trace->options->check)
         return true;
      gt_message("%s has no chunks: %s", path,
                 capture->findings.count ? capture->findings.items[0].text : "it is only a header");
      return false;
   }

   if (!trace->analysis.engines.count)
      return false; /* no file of the folder could be opened, and each has had its message */
   if (tt_analysis_generation(&trace->analysis))
      return true;

   const struct tt_stream *stream = &trace->analysis.engines.items[0].stream;
   if (stream->state == TT_STREAM_UNKNOWN && !stream->header.present)
      gt_message("%s has streams that do not say their generation; give it with --gfx", path);
   else if (stream->state == TT_STREAM_UNKNOWN)
      gt_message("%s is a thread trace of version %u, which is newer than GFX12's", path,
                 stream->header.version);
   else
      gt_message("%s is undecodable as a %s thread trace; check --gfx", path,
                 stream->generation->name);
   return false;
}

static void
close_trace(struct thread_trace *trace)
{
   tt_counters_finish(&trace->counters);
   tt_analysis_finish(&trace->analysis);
   free(trace->is_selected);
}

/* False, after a message and with nothing to close. */
static bool
open_trace(struct thread_trace *trace, const struct input *input,
           const struct source_options *options)
{
   const struct tt_generation *generation = options->gfx ? tt_generation_parse(options->gfx) : NULL;

   if (options->gfx && !generation) {
      gt_message("--gfx %s: expected 8, 9, 10, 10.3, 11, 11.5 or 12, or a chip such as gfx1100",
                 options->gfx);
      return false;
   }

   *trace = (struct thread_trace){.input = input, .options = options};
   tt_analysis_init(&trace->analysis, input, generation);
   tt_counters_init(&trace->counters, &trace->analysis);
   if (!is_usable(trace) || !add_code_files(trace)) {
      close_trace(trace);
      return false;
   }
   apply_filters(trace);
   return true;
}

/* The kind */

static bool
recognises(const struct input *input, const struct source_options *options)
{
   const struct tt_bytes bytes = {input->data, input->size};

   if (input->is_folder)
      return tt_is_rocprof_folder(input->path);
   return options->gfx || tt_container_of(bytes) != TT_CONTAINER_RAW ||
          tt_header_parse(tt_u64(bytes, 0)).present;
}

static int
report(const struct input *input, const struct source_options *options, struct document *document)
{
   struct thread_trace trace;
   if (!open_trace(&trace, input, options))
      return EXIT_UNUSABLE;

   const int status = report_thread_trace(&trace, document);
   close_trace(&trace);
   return status;
}

static void
add_settings(const struct thread_trace *trace, struct costs *costs)
{
   const struct tt_device *device = &trace->analysis.capture.device;

   if (*device->name)
      costs_add_setting(costs, "device", device->name);
   if (device->shader_hz) {
      char *rate = format("%" PRIu64 " MHz", device->shader_hz / 1000000);
      costs_add_setting(costs, "shader clock", rate);
      free(rate);
   }
}

static void
add_warning(void *costs, const char *text)
{
   costs_add_warning(costs, "%s", text);
}

/* In cycles, which every stream has and which are exact. */
static int
measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   struct thread_trace trace;
   if (!open_trace(&trace, input, options))
      return EXIT_UNUSABLE;

   for (uint32_t i = 1; i < trace.analysis.events.count; i++) {
      const struct tt_event *event = &trace.analysis.events.items[i];
      struct short_text storage;

      if (trace.is_selected[i] && event->waves && !event->is_unfinished &&
          event->kind != TT_EVENT_BUFFER)
         (event->kind == TT_EVENT_LABEL ? costs_add_container : costs_add)(
            costs, kind_name(event->kind), event_name(&trace, event, &storage), "cycles",
            event->end - event->start);
   }
   measure_lines(&trace, costs);
   add_settings(&trace, costs);
   tell_losses(&trace, add_warning, costs);
   close_trace(&trace);
   return EXIT_SUCCESS;
}

static void
warn(void *path, const char *text)
{
   gt_message("%s: %s", (const char *)path, text);
}

static int
export_file(const struct input *input, const struct source_options *options,
            struct output_timeline *timeline)
{
   struct thread_trace trace;

   input_expect_another_pass(input);
   if (!open_trace(&trace, input, options))
      return EXIT_UNUSABLE;

   export_thread_trace(&trace, timeline);
   tell_losses(&trace, warn, (void *)input->path);
   close_trace(&trace);
   return EXIT_SUCCESS;
}

const struct source_kind thread_trace_source = {
   "thread-trace", recognises, report, measure, export_file,
};
