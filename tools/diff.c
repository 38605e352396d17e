/* SPDX-License-Identifier: MIT */
#include "analysis/compare_tables.h"
#include "comparing.h"
#include "output/printer.h"
#include "source.h"
#include "tool.h"

#define USAGE "usage: gputap diff [--fail-above PERCENT] [OPTION...] A B, or A... --vs B..."

/* What getopt_long() gives for a word that is no flag, when its letters start with '-'. */
#define PLAIN_WORD 1

struct diff_request {
   struct source_options options;
   struct printer printer;
   struct comparison_rules rules;

   GT_ARRAY(char *) paths;
   uint32_t first_after;
};

static void
print_help(void)
{
   puts(USAGE "\n\n"
              "Compares two runs, kernel by kernel, and shows each change with its noise. Several\n"
              "runs on each side, or 'gputap bench', settle what one pair leaves unclear.\n");
   gate_flags_print();
   puts("  --vs                   ends the runs before, and starts the runs after");
   printer_print_flags();
   source_print_flags(SOURCE_DIFF);
}

/* Returns an exit status, or -1 to go on. */
static int
parse_flags(int argc, char **argv, struct diff_request *request)
{
   static const struct option flags[] = {
      PRINTER_FLAGS, GATE_FLAGS, {"vs", no_argument, NULL, 'v'}, {"help", no_argument, NULL, 'h'},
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
      } else if (code == 'f' || code == 'g' ? !gate_flags_set(&request->rules, code, optarg)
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
   return gate_flags_settle(&request->rules) && printer_check(&request->printer) ? -1
                                                                                 : EXIT_UNUSABLE;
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

   const bool measured = is_alike && source_measure_run(own, &input, options, costs);
   input_close(&input);
   *kind = own;
   return measured;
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
   struct document *document = comparison_document_create("diff", was, is);
   struct comparison comparison;
   int status = EXIT_UNUSABLE;

   comparison_init(&comparison, before, after, request->rules);
   describe_comparison(document, &comparison);
   printer_add(&request->printer, document);
   if (printer_print(&request->printer, false, request->paths.items, (int)request->paths.count))
      status = comparison_exit_status(&comparison);

   comparison_finish(&comparison);
   free(was);
   free(is);
   return status;
}

int
run_diff(int argc, char **argv)
{
   struct diff_request request = {.options = SOURCE_DEFAULTS, .rules = NO_LIMIT};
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
