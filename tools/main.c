/* SPDX-License-Identifier: MIT */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "build_options.h"
#include "formats/progress.h"
#include "tool.h"

static const struct {
   const char *name;
   int (*run)(int argc, char **argv);
   const char *help;
   bool prints_as_it_reads;
} subcommands[] = {
   {"record", run_record, "run a program and write a trace of what its GPUs did"},
   {"top", run_top, "watch what the GPUs are doing for a program, live"},
   {"report", run_report, "say where the time went"},
   {"diff", run_diff, "compare two runs, kernel by kernel"},
   {"bench", run_bench, "run two commands in turn until their comparison is sure"},
   {"export", run_export, "merge traces, thread traces and Ethos-U logs, or cut a trace down"},
   {"decode", run_decode, "list the commands of an AMD or Intel command stream", true},
   {"doctor", run_doctor, "list what can be traced on this machine"},
};

static void
print_help(FILE *out)
{
   fputs("usage: gputap COMMAND [ARGUMENT...]\n\n", out);
   for (unsigned i = 0; i < ARRAY_SIZE(subcommands); i++)
      fprintf(out, "  %-8s %s\n", subcommands[i].name, subcommands[i].help);
   fputs("\n'gputap COMMAND --help' lists a command's options.\n", out);
}

static void
print_version(void)
{
   puts("gputap " GT_VERSION);
   if (!GT_WITH_VULKAN)
      puts("built without Vulkan support");
   if (!GT_WITH_OPENCL)
      puts("built without OpenCL support");
   if (!GT_WITH_AMD)
      puts("built without AMD support");
}

static int
run(int argc, char **argv)
{
   if (argc < 2) {
      print_help(stderr);
      return EXIT_UNUSABLE;
   }
   if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
      print_help(stdout);
      return EXIT_SUCCESS;
   }
   if (!strcmp(argv[1], "--version")) {
      print_version();
      return EXIT_SUCCESS;
   }

   for (unsigned i = 0; i < ARRAY_SIZE(subcommands); i++) {
      if (strcmp(argv[1], subcommands[i].name) != 0)
         continue;

      /* Progress would garble a listing on the terminal, or a pager's screen. */
      if (!subcommands[i].prints_as_it_reads || lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0)
         progress_enable();
      return subcommands[i].run(argc - 1, argv + 1);
   }
   gt_message("unknown command %s; see 'gputap --help'", argv[1]);
   return EXIT_UNUSABLE;
}

int
main(int argc, char **argv)
{
   setlocale(LC_CTYPE, "");

   const int status = run(argc, argv);
   if (fflush(stdout) != 0 || ferror(stdout)) {
      gt_message("cannot write the output: %m");
      return EXIT_UNUSABLE;
   }
   return status;
}
