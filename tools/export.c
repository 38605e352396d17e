/* SPDX-License-Identifier: MIT */
#include <string.h>
#include <unistd.h>

#include "export/cut.h"
#include "export/machines.h"
#include "formats/progress.h"
#include "output/file.h"
#include "output/timeline.h"
#include "source.h"
#include "tool.h"

#define USAGE "usage: gputap export -o OUT [OPTION...] FILE..."

struct opened {
   struct input input;
   const struct source_kind *kind;
};

struct export_request {
   struct source_options options;
   struct gt_range frames; /* all zeroes without --frames */

   GT_ARRAY(struct opened) files;
   GT_ARRAY(struct trace_plan) plans; /* one for each trace among them, unless it is only copied */
};

static void
print_help(void)
{
   puts(USAGE "\n\n"
              "Writes one Perfetto trace with all that the files hold: traces, thread traces and\n"
              "Ethos-U logs. A thread trace takes its place in the first trace. Traces of several\n"
              "machines are lined up by their wall clocks.\n\n"
              "  -o, --output OUT       the trace to write; - is stdout\n"
              "  --frames A..B          only the time of these frames, counted from 1");
   source_print_flags(SOURCE_EXPORT);
}

static bool
is_cutting(const struct export_request *request)
{
   return request->frames.last || source_is_filtered_by_time(&request->options);
}

/* Surveys the traces and places them. False after a message. */
static bool
plan_traces(struct export_request *request, struct output_timeline *timeline)
{
   gt_array_foreach(file, &request->files) {
      if (file->kind != &trace_source)
         continue;

      need_memory(gt_array_push(&request->plans, (struct trace_plan){0}));
      if (!survey_init(&gt_array_last(&request->plans)->survey, &file->input, request->frames))
         return false;
   }

   struct trace_plan *plans = request->plans.items;
   const unsigned count = request->plans.count;
   if (!count)
      return true;

   const struct trace_plan *host = machines_choose_clock(plans, count);
   const uint8_t *snapshot = host->survey.snapshot.items;
   if (snapshot)
      timeline_set_clock(timeline,
                         (struct pb_message){snapshot, snapshot + host->survey.snapshot.count});

   if (is_cutting(request) && !cut_traces(plans, count, &request->options, timeline))
      return false;
   machines_number(plans, count, host, timeline);

   /* The other kinds of file are timed by the first trace's clock. */
   timeline_set_shift(timeline, plans->placement.shift);
   return true;
}

static int
write_files(struct export_request *request, struct output_timeline *timeline)
{
   struct source_options options = request->options;
   int status = EXIT_SUCCESS;
   unsigned planned = 0;

   for (int traces = true; traces >= false; traces--) {
      gt_array_foreach(file, &request->files) {
         if ((file->kind == &trace_source) != traces || status == EXIT_UNUSABLE)
            continue;

         options.placement =
            planned < request->plans.count ? &request->plans.items[planned++].placement : NULL;
         const int result = file->kind->export(&file->input, &options, timeline);
         status = MAX2(status, result);
         if (traces && !options.trace)
            options.trace = &file->input;
      }
   }
   return status;
}

static int
write_timeline(FILE *out, struct export_request *request)
{
   struct output_timeline *timeline = timeline_create(out);
   const bool is_plain_copy = request->files.count == 1 && !is_cutting(request);

   /* Unpacking a later file has started the progress anew. */
   progress_end();
   gt_array_foreach(file, &request->files)
      input_expect_another_pass(&file->input);

   const int status = is_plain_copy || plan_traces(request, timeline)
                         ? write_files(request, timeline)
                         : EXIT_UNUSABLE;

   gt_array_foreach(plan, &request->plans)
      trace_plan_finish(plan);
   gt_array_finish(&request->plans);
   timeline_destroy(timeline);
   return status;
}

static bool
open_files(struct export_request *request, char **paths, int count)
{
   for (int i = 0; i < count; i++) {
      struct opened file;
      if (!(file.kind = source_open(&file.input, paths[i], &request->options)))
         return false;

      need_memory(gt_array_push(&request->files, file));
      if (file.kind != &trace_source && is_cutting(request)) {
         gt_message("%s is not a trace, so it cannot be cut; export it first, and cut the result",
                    paths[i]);
         return false;
      }
   }
   return true;
}

static int
export_files(const char *output, char **paths, int count, struct export_request *request)
{
   FILE *out = open_files(request, paths, count) ? output_open(output, paths, count) : NULL;
   int status = out ? write_timeline(out, request) : EXIT_UNUSABLE;

   if (out && !output_close(out, output, status != EXIT_UNUSABLE))
      status = EXIT_UNUSABLE;

   gt_array_foreach(file, &request->files)
      input_close(&file->input);
   gt_array_finish(&request->files);
   return status;
}

static bool
set_frames(struct export_request *request, const char *text)
{
   const bool is_valid = gt_parse_range(text, &request->frames);
   if (!is_valid)
      gt_message("--frames %s: expected a frame or a range such as 100..200, counted from 1", text);
   return is_valid;
}

int
run_export(int argc, char **argv)
{
   static const struct option flags[] = {
      {"output", required_argument, NULL, 'o'},
      {"frames", required_argument, NULL, 'F'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   struct export_request request = {.options = SOURCE_DEFAULTS};
   const char *output = NULL;

   for (int code; (code = source_next_flag(argc, argv, ":o:h", flags, SOURCE_EXPORT,
                                           &request.options)) != -1;) {
      if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      }
      if (code == 'o')
         output = optarg;
      else if (code != 'F' || !set_frames(&request, optarg))
         return EXIT_UNUSABLE;
   }

   if (!output || optind == argc) {
      gt_message("no file to %s; " USAGE, output ? "read" : "write");
      return EXIT_UNUSABLE;
   }
   if (request.frames.last && source_is_filtered_by_time(&request.options)) {
      gt_message("cut either by --frames or by --from and --to");
      return EXIT_UNUSABLE;
   }
   if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO)) {
      gt_message("a trace is binary, and stdout is a terminal");
      return EXIT_UNUSABLE;
   }
   for (int i = optind + 1; i < argc; i++) {
      if (path_is_among(argv[i], argv + optind, i - optind)) {
         gt_message("%s is given twice", argv[i]);
         return EXIT_UNUSABLE;
      }
   }
   if (!source_may_be_replaced(output, &trace_source))
      return EXIT_UNUSABLE;
   return export_files(output, argv + optind, argc - optind, &request);
}
