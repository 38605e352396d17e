/* SPDX-License-Identifier: MIT */
#include <getopt.h>
#include <stdlib.h>

#include "output/summary_text.h"
#include "tool.h"

int
run_report(int argc, char **argv)
{
   static const struct option flags[] = {{"help", no_argument, NULL, 'h'}, {0}};

   const int code = getopt_long(argc, argv, ":h", flags, NULL);
   if (code == 'h') {
      puts("usage: gputap report FILE...\n\n"
           "Says where the time went. A FILE is a trace, gzipped or not, or the FILE.parts\n"
           "folder of a run that was cut short.");
      return EXIT_SUCCESS;
   }
   if (code != -1)
      return bad_option(argv, code);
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
