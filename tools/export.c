/* SPDX-License-Identifier: MIT */
#include <string.h>
#include <unistd.h>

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

static void
print_help(void)
{
   puts(USAGE "\n\n"
              "Writes one Perfetto trace with all that the files hold: traces, thread traces and\n"
              "Ethos-U logs. A thread trace takes its place in the first trace.\n\n"
              "  -o, --output OUT       the trace to write; - is stdout");
   source_print_flags(SOURCE_EXPORT);
}

static int
write_timeline(FILE *file, const struct opened *files, int count, struct source_options options)
{
   struct output_timeline *timeline = timeline_create(file);
   int status = EXIT_SUCCESS;

   /* Unpacking a later file has started the progress anew. */
   progress_end();
   for (int i = 0; i < count; i++)
      input_expect_another_pass(&files[i].input);

   for (int traces = true; traces >= false; traces--) {
      for (int i = 0; i < count && status != EXIT_UNUSABLE; i++) {
         if ((files[i].kind == &trace_source) != traces)
            continue;

         const int result = files[i].kind->export(&files[i].input, &options, timeline);
         status = MAX2(status, result);
         if (traces && !options.trace)
            options.trace = &files[i].input;
      }
   }
   timeline_destroy(timeline);
   return status;
}

static int
export_files(const char *output, char **paths, int count, const struct source_options *options)
{
   struct opened *files = allocate(count * sizeof(*files));
   int status = EXIT_UNUSABLE, opened = 0;

   while (opened < count &&
          (files[opened].kind = source_open(&files[opened].input, paths[opened], options)))
      opened++;

   FILE *file = opened == count ? output_open(output, paths, count) : NULL;
   if (file) {
      status = write_timeline(file, files, count, *options);
      if (!output_close(file, output, status != EXIT_UNUSABLE))
         status = EXIT_UNUSABLE;
   }

   for (int i = 0; i < opened; i++)
      input_close(&files[i].input);
   free(files);
   return status;
}

int
run_export(int argc, char **argv)
{
   static const struct option flags[] = {
      {"output", required_argument, NULL, 'o'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   struct source_options options = SOURCE_DEFAULTS;
   const char *output = NULL;

   for (int code;
        (code = source_next_flag(argc, argv, ":o:h", flags, SOURCE_EXPORT, &options)) != -1;) {
      if (code == 'h')
         print_help();
      if (code != 'o')
         return code == 'h' ? EXIT_SUCCESS : EXIT_UNUSABLE;
      output = optarg;
   }

   if (!output || optind == argc) {
      gt_message("no file to %s; " USAGE, output ? "read" : "write");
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
   return export_files(output, argv + optind, argc - optind, &options);
}
