/* SPDX-License-Identifier: MIT */
#include <getopt.h>
#include <string.h>

#include "tool.h"
#include "top/live.h"

#define USAGE_PROGRAM "gputap top [OPTION...] -- PROGRAM [ARGUMENT...]"
#define USAGE_FILE "gputap top [--batch] FILE"

static void
print_help(void)
{
   puts("usage: " USAGE_PROGRAM "\n       " USAGE_FILE "\n\n"
        "Shows each process's busy time, frames a second and costliest work of the last\n"
        "second: of a program, or of a recording in progress. With a program it also takes\n"
        "the options of 'gputap record'. q quits, and ends the program.\n\n"
        "  --batch                print plain updates, as when stdout is not a terminal\n"
        "  -o, --output FILE      keep the program's trace");
}

static int
find_separator(int argc, char **argv)
{
   int index = 1;

   while (index < argc && strcmp(argv[index], "--") != 0)
      index++;
   return index;
}

/*
 * Looks at the first `count` arguments. The flags that are not ours are left for `record` to judge,
 * and their values look like operands. Returns an exit status, or -1 to go on.
 */
static int
parse_flags(int count, char **argv, bool has_program, struct top_request *request)
{
   static const struct option flags[] = {
      {"batch", no_argument, NULL, 'B'},
      {"output", required_argument, NULL, 'o'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   unsigned operands = 0;

   for (int code; (code = getopt_long(count, argv, "-:o:h", flags, NULL)) != -1;) {
      if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      }
      if (code == ':')
         return bad_option(argv, code);

      if (code == 'B') {
         request->is_batch = true;
         argv[optind - 1] = (char *)"--quiet"; /* which `record` is given anyway */
      } else if (code == 1) {
         request->subject = optarg;
         operands++;
      } else if (!has_program) {
         gt_message("FILE takes only --batch; the options of 'gputap record' need -- PROGRAM");
         return EXIT_UNUSABLE;
      } else if (code == 'o') {
         request->output = optarg;
      }
   }

   if (has_program || operands == 1)
      return -1;
   gt_message("expected one file or a program; usage: " USAGE_PROGRAM ", or " USAGE_FILE);
   return EXIT_UNUSABLE;
}

int
run_top(int argc, char **argv)
{
   const int separator = find_separator(argc, argv);
   const bool has_program = separator + 1 < argc;
   struct top_request request = {0};

   const int status = parse_flags(separator, argv, has_program, &request);
   if (status >= 0)
      return status;
   if (!has_program)
      return top_follow(&request);

   request.subject = basename(argv[separator + 1]);
   request.record_arguments = argv + 1;
   return top_run_program(&request);
}
