/* SPDX-License-Identifier: MIT */
#include "output/printer.h"
#include "output/views.h"
#include "source.h"
#include "tool.h"

#define USAGE "usage: gputap report [--json | --csv | --html OUT] [OPTION...] FILE..."

static void
print_help(void)
{
   puts(USAGE "\n\n"
              "Says where the time went. A FILE is a trace, the FILE.parts folder of a run that\n"
              "was cut short, a thread trace or an Ethos-U log, gzipped or not; - is stdin.\n");
   printer_print_flags();
   source_print_flags(SOURCE_REPORT);
}

typedef GT_ARRAY(struct input *) input_array;

/* A table that streams reads its input while it is printed, so that stays open among `in_use`. */
static int
report_on(const char *path, const struct source_options *options, struct printer *printer,
          input_array *in_use)
{
   struct input *input = allocate(sizeof(*input));
   const struct source_kind *kind = source_open(input, path, options);
   if (!kind) {
      free(input);
      return EXIT_UNUSABLE;
   }

   struct document *document = document_create(path, kind->name);
   int status = EXIT_UNUSABLE;

   if (kind != &trace_source && (options->split || options->frame))
      gt_message("%s is not a trace, which --by and --frame need", path);
   else
      status = kind->report(input, options, document);

   if (status != EXIT_UNUSABLE && document_has_stream(document)) {
      need_memory(gt_array_push(in_use, input));
   } else {
      input_close(input);
      free(input);
   }

   if (status == EXIT_UNUSABLE)
      document_destroy(document);
   else
      printer_add(printer, document);
   return status;
}

int
run_report(int argc, char **argv)
{
   static const struct option flags[] = {PRINTER_FLAGS, {"help", no_argument, NULL, 'h'}, {0}};
   struct source_options options = SOURCE_DEFAULTS;
   struct printer printer = {0};

   for (int code;
        (code = source_next_flag(argc, argv, ":h", flags, SOURCE_REPORT, &options)) != -1;) {
      if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      }
      if (!printer_set(&printer, code, optarg))
         return EXIT_UNUSABLE;
   }
   if (optind == argc) {
      gt_message("no file to read; " USAGE);
      return EXIT_UNUSABLE;
   }
   if (!printer_check(&printer))
      return EXIT_UNUSABLE;

   int status = EXIT_SUCCESS;
   input_array in_use = {0};

   if (options.frame && !printer.top)
      printer.top = ALL_ROWS;
   options.plots = printer.view == VIEW_HTML;
   options.table = printer.table;
   options.top = printer.top;
   for (int i = optind; i < argc; i++) {
      const int result = report_on(argv[i], &options, &printer, &in_use);
      status = MAX2(status, result);
   }

   /* The files that could be read are still reported, but they replace no earlier page. */
   const int count = argc - optind;
   if ((status != EXIT_UNUSABLE || printer.view != VIEW_HTML) &&
       !printer_print(&printer, count > 1, argv + optind, count))
      status = EXIT_UNUSABLE;
   printer_finish(&printer);

   gt_array_foreach(input, &in_use) {
      input_close(*input);
      free(*input);
   }
   gt_array_finish(&in_use);
   return status;
}
