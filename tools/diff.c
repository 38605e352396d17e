/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "analysis/compare.h"
#include "output/printer.h"
#include "source.h"
#include "tool.h"

#define USAGE "usage: gputap diff [--fail-above PERCENT] [OPTION...] A B, or A... --vs B..."

/* What getopt_long() gives for a word that is no flag, when its letters start with '-'. */
#define PLAIN_WORD 1

struct diff_request {
   struct source_options options;
   struct printer printer;
   double limit;

   GT_ARRAY(char *) paths;
   uint32_t first_after;
};

static void
print_help(void)
{
   puts(USAGE
        "\n\n"
        "Compares two runs, kernel by kernel, and shows each change with its noise. Several\n"
        "runs on each side settle what one pair leaves unclear.\n\n"
        "  --fail-above PERCENT   exit with 1 if work is slower by more than this and its noise\n"
        "  --vs                   ends the runs before, and starts the runs after");
   printer_print_flags();
   source_print_flags(SOURCE_DIFF);
}

static bool
set_limit(double *limit, const char *value)
{
   char *end;

   *limit = strtod(value, &end);
   if (end != value && !end[strspn(end, " %")] && *limit >= 0 && isfinite(*limit))
      return true;
   gt_message("--fail-above %s: expected a percentage, such as 5 or 2.5%%", value);
   return false;
}

/* Returns an exit status, or -1 to go on. */
static int
parse_flags(int argc, char **argv, struct diff_request *request)
{
   static const struct option flags[] = {
      PRINTER_FLAGS,
      {"fail-above", required_argument, NULL, 'f'},
      {"vs", no_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   unsigned divisions = 0;

   for (int code; (code = source_next_flag(argc, argv, "-:h", flags, SOURCE_DIFF,
                                           &request->options)) != -1;) {
      if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      } else if (code == PLAIN_WORD) {
         need_memory(gt_array_push(&request->paths, optarg));
      } else if (code == 'v') {
         request->first_after = request->paths.count;
         divisions++;
      } else if (code == 'f' ? !set_limit(&request->limit, optarg)
                             : !printer_set(&request->printer, code, optarg)) {
         return EXIT_UNUSABLE;
      }
   }
   for (int i = optind; i < argc; i++)
      need_memory(gt_array_push(&request->paths, argv[i]));

   if (!divisions && request->paths.count == 2)
      request->first_after = 1;
   if (divisions > 1 || !request->first_after || request->first_after == request->paths.count) {
      gt_message("expected two runs; " USAGE);
      return EXIT_UNUSABLE;
   }
   return printer_check(&request->printer) ? -1 : EXIT_UNUSABLE;
}

/* `kind` is that of the files so far, or NULL. */
static bool
measure_run(const char *path, const struct source_options *options, const struct source_kind **kind,
            struct costs *costs)
{
   struct input input;
   const struct source_kind *own = source_open(&input, path, options);
   if (!own)
      return false;

   const bool is_alike = !*kind || *kind == own;
   if (!is_alike)
      gt_message("%s (%s) is another kind of file than the first (%s)", path, own->name,
                 (*kind)->name);

   const bool measured = is_alike && own->measure(&input, options, costs) != EXIT_UNUSABLE;
   input_close(&input);
   *kind = own;

   /* A run that crashed at its start must not pass for a fast one. */
   if (measured && !costs_end_run(costs))
      gt_message("%s has no timed work%s", path,
                 source_is_filtered(options) ? " that passes the filters" : "");
   else
      return measured;
   return false;
}

static char *
list_paths(const struct diff_request *request, uint32_t first, uint32_t end)
{
   char *list = format("%s", "");

   for (uint32_t i = first; i < end; i++)
      append(&list, " ", "%s", request->paths.items[i]);
   return list;
}

static int
compare(struct diff_request *request, struct costs *before, struct costs *after)
{
   char *was = list_paths(request, 0, request->first_after);
   char *is = list_paths(request, request->first_after, request->paths.count);
   char *title = format("%s vs %s", was, is);
   struct document *document = document_create(title, "diff");

   document_add_fact(document, (struct column){"before", NULL, VALUE_TEXT}, TEXT_VALUE(was));
   document_add_fact(document, (struct column){"after", NULL, VALUE_TEXT}, TEXT_VALUE(is));
   free(was);
   free(is);
   free(title);

   const struct comparison comparison = costs_compare(before, after, request->limit, document);
   printer_add(&request->printer, document);
   if (!printer_print(&request->printer, false, request->paths.items, (int)request->paths.count))
      return EXIT_UNUSABLE;

   if (!comparison.matched && isfinite(request->limit)) {
      gt_message("the runs have no work in common, so --fail-above has nothing to check");
      return EXIT_UNUSABLE;
   }
   return comparison.regressions ? EXIT_FINDING : EXIT_SUCCESS;
}

int
run_diff(int argc, char **argv)
{
   struct diff_request request = {.options = SOURCE_DEFAULTS, .limit = INFINITY};
   struct costs *before = costs_create(), *after = costs_create();
   const struct source_kind *kind = NULL;

   int status = parse_flags(argc, argv, &request);
   for (uint32_t i = 0; status < 0 && i < request.paths.count; i++) {
      if (!measure_run(request.paths.items[i], &request.options, &kind,
                       i < request.first_after ? before : after))
         status = EXIT_UNUSABLE;
   }
   if (status < 0)
      status = compare(&request, before, after);

   costs_destroy(before);
   costs_destroy(after);
   printer_finish(&request.printer);
   gt_array_finish(&request.paths);
   return status;
}
