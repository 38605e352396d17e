/* SPDX-License-Identifier: MIT */
#include "output/views.h"
#include "source.h"
#include "tool.h"

int
run_report(int argc, char **argv)
{
   static const struct option flags[] = {
      {"json", no_argument, NULL, 'j'},
      {"csv", no_argument, NULL, 'c'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   struct source_options options = SOURCE_DEFAULTS;
   int view = 0;

   for (int code;
        (code = source_next_flag(argc, argv, ":h", flags, SOURCE_REPORT, &options)) != -1;) {
      if (code == '?')
         return EXIT_UNUSABLE;
      if (code == 'h') {
         puts("usage: gputap report [--json | --csv] [OPTION...] FILE...\n");
         source_print_flags(SOURCE_REPORT);
         return EXIT_SUCCESS;
      }
      view = code;
   }
   if (optind == argc) {
      gt_message("no file to read; usage: gputap report FILE...");
      return EXIT_UNUSABLE;
   }

   const bool is_list = view == 'j' && argc - optind > 1;
   int status = EXIT_SUCCESS, printed = 0;

   fputs(is_list ? "[" : "", stdout);
   for (int i = optind; i < argc; i++) {
      struct input input;
      const struct source_kind *kind = source_open(&input, argv[i], &options);
      if (!kind) {
         status = EXIT_UNUSABLE;
         continue;
      }

      struct document *document = document_create(argv[i], kind->name);
      const int result = kind->report(&input, &options, document);
      status = MAX2(status, result);
      if (result != EXIT_UNUSABLE) {
         const struct table *table = view == 'c' ? document_find_table(document, NULL) : NULL;
         fputs(!printed++ || view == 'c' ? "" : is_list ? ",\n" : "\n", stdout);
         if (table) {
            table_print_csv_header(table, stdout);
            table_print_csv(table, argv[i], stdout, ALL_ROWS);
         } else if (view == 'j') {
            document_print_json(document, stdout, ALL_ROWS);
         } else if (!view) {
            document_print_text(document, stdout, ALL_ROWS);
         }
      }
      document_destroy(document);
      input_close(&input);
   }
   fputs(is_list ? "]\n" : view == 'j' && printed ? "\n" : "", stdout);
   return status;
}
