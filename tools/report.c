/* SPDX-License-Identifier: MIT */
#include <getopt.h>
#include <stdlib.h>

#include "output/summary_text.h"
#include "tool.h"

int
run_report(int argc, char **argv)
{
   static const char help[] =
      "usage: gputap report FILE...\n\n"
      "Says where the time went. A FILE is a trace, gzipped or not, or the FILE.parts\n"
      "folder of a run that was cut short.";

   const int early = parse_help_only(argc, argv, help);
   if (early >= 0)
      return early;
   if (optind == argc) {
      gt_message("no file to read; usage: gputap report FILE...");
      return EXIT_UNUSABLE;
   }

   int status = EXIT_SUCCESS;
   for (int i = optind; i < argc; i++) {
      struct summary summary;
      if (!summary_init(&summary, argv[i])) {
         status = EXIT_UNUSABLE;
         continue;
      }

      if (i > optind)
         putchar('\n');
      summary_print(stdout, &summary, UINT32_MAX);
      summary_finish(&summary);
   }
   return status;
}
