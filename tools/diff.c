/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "analysis/costs.h"
#include "output/views.h"
#include "source.h"
#include "tool.h"

static bool
measure(const char *path, const struct source_options *options, struct costs *costs)
{
   struct input input;
   const struct source_kind *kind = source_open(&input, path, options);
   if (!kind)
      return false;

   const int status = kind->measure(&input, options, costs);
   input_close(&input);
   return status != EXIT_UNUSABLE;
}

int
run_diff(int argc, char **argv)
{
   static const struct option flags[] = {
      {"json", no_argument, NULL, 'j'},
      {"fail-above", required_argument, NULL, 'f'},
      {0},
   };
   struct source_options options = SOURCE_DEFAULTS;
   double limit = INFINITY;
   bool json = false;

   for (int code; (code = source_next_flag(argc, argv, ":", flags, SOURCE_DIFF, &options)) != -1;) {
      if (code == '?')
         return EXIT_UNUSABLE;
      json |= code == 'j';
      if (code == 'f')
         limit = strtod(optarg, NULL) / 100;
   }
   if (argc - optind != 2) {
      gt_message("expected two files; usage: gputap diff [--fail-above PERCENT] A B");
      return EXIT_UNUSABLE;
   }

   struct costs *before = costs_create(), *after = costs_create();
   int status = EXIT_UNUSABLE;
   if (measure(argv[optind], &options, before) && measure(argv[optind + 1], &options, after)) {
      struct document *document = document_create(argv[optind + 1], "diff");
      status = costs_compare(before, after, limit, document) ? EXIT_FINDING : EXIT_SUCCESS;
      (json ? document_print_json : document_print_text)(document, stdout, ALL_ROWS);
      document_destroy(document);
   }
   costs_destroy(before);
   costs_destroy(after);
   return status;
}
