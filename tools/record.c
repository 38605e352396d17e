/* SPDX-License-Identifier: MIT */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "guardian.h"
#include "layers.h"
#include "parts.h"
#include "tool.h"
#include "trace/brief.h"
#include "util/options.h"

#define FIRST_TABLE_OPTION 256

static void
print_help(void)
{
   puts("usage: gputap record [OPTION...] -- PROGRAM [ARGUMENT...]\n\n"
        "Runs the program and its children under the Vulkan and OpenCL layers, and writes\n"
        "one Perfetto trace. Each option can also be set through its variable.\n");

   for (unsigned i = 0; i < GT_OPTION_COUNT; i++) {
      const struct gt_option *option = &gt_option_table[i];

      if (option->letter)
         printf("  -%c, ", option->letter);
      else
         printf("      ");
      printf("--%s %s, %s\n          %s\n", option->flag, option->placeholder, option->variable,
             option->help);
   }
   puts("  -q, --quiet\n          print no report");
}

static const struct gt_option *
find_option(int code)
{
   for (int i = 0; i < GT_OPTION_COUNT; i++) {
      if (code == FIRST_TABLE_OPTION + i || code == gt_option_table[i].letter)
         return &gt_option_table[i];
   }
   return NULL;
}

/* Turns the flags into variables. Returns an exit status, or -1 to go on. */
static int
parse_flags(int argc, char **argv, bool *quiet)
{
   struct option flags[GT_OPTION_COUNT + 3] = {
      [GT_OPTION_COUNT] = {"quiet", no_argument, NULL, 'q'},
      [GT_OPTION_COUNT + 1] = {"help", no_argument, NULL, 'h'},
   };
   for (int i = 0; i < GT_OPTION_COUNT; i++)
      flags[i] =
         (struct option){gt_option_table[i].flag, required_argument, NULL, FIRST_TABLE_OPTION + i};

   for (int code; (code = getopt_long(argc, argv, "+:o:qh", flags, NULL)) != -1;) {
      const struct gt_option *option = find_option(code);

      if (code == 'q') {
         *quiet = true;
      } else if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      } else if (!option) {
         return bad_option(argv, code);
      } else if (!option->parse(&(struct gt_options){0}, optarg)) {
         gt_message("--%s %s: expected %s", option->flag, optarg, option->expected);
         return EXIT_UNUSABLE;
      } else {
         need_memory(setenv(option->variable, optarg, true) == 0);
      }
   }

   if (optind < argc)
      return -1;
   gt_message("no program to run; usage: gputap record [OPTION...] -- PROGRAM [ARGUMENT...]");
   return EXIT_UNUSABLE;
}

/* The program may change its directory before it loads a layer. */
static void
make_paths_absolute(void)
{
   for (unsigned i = 0; i < GT_OPTION_COUNT; i++) {
      const char *value = getenv(gt_option_table[i].variable);
      char path[PATH_MAX];

      if (gt_option_table[i].is_path && value && gt_path_absolute(path, value))
         need_memory(setenv(gt_option_table[i].variable, path, true) == 0);
   }
}

static void
explain_no_trace(const char *program)
{
   if (gt_options_disabled())
      gt_message("nothing was recorded: GPUTAP_DISABLE is set");
   else
      gt_message("nothing was recorded: %s did not use Vulkan or OpenCL, or did so through a "
                 "loader that takes no layers; see 'gputap doctor'",
                 program);
}

static void
explain_no_work(const struct gt_options *options, bool spares_earlier)
{
   const bool has_window = options->delay_ns || options->duration_ns || *options->while_file ||
                           options->frames.last != UINT64_MAX;

   gt_message(
      "no GPU work was recorded: the layers were loaded, but no submitted work finished%s%s",
      has_window ? " inside the recording window" : "",
      spares_earlier ? "; the earlier trace is kept" : "");
}

/* Joins the parts into `path`. Where there is no room for that, the report comes from the parts. */
static bool
join_and_report(const char *folder, const char *path, bool quiet)
{
   const bool joined = parts_join(folder, path);
   return (quiet || trace_print_brief(joined ? path : folder, stderr)) && joined;
}

/* An earlier trace of the same name is worth more than an empty one, or one that breaks off. */
static bool
finish_trace(const char *folder, const struct gt_options *options, const char *program, bool quiet)
{
   const bool has_earlier = access(options->output, F_OK) == 0;
   const bool has_parts = parts_exist(folder), is_incomplete = parts_are_incomplete(folder);

   if (!has_parts || !trace_holds_work(folder)) {
      if (is_incomplete)
         gt_message("nothing was recorded: the trace could not be written");
      else if (has_parts)
         explain_no_work(options, has_earlier);
      else
         explain_no_trace(program);

      if (has_parts && !has_earlier && !is_incomplete)
         return parts_join(folder, options->output);
      parts_remove(folder);
      return !is_incomplete;
   }

   if (!has_earlier || !is_incomplete)
      return join_and_report(folder, options->output, quiet);

   char *aside = format("%s.incomplete", options->output);
   gt_message("the earlier trace is kept, because this one is incomplete");
   if (join_and_report(folder, aside, quiet))
      gt_message("this run's trace is %s", aside);
   free(aside);
   return false;
}

int
run_record(int argc, char **argv)
{
   bool quiet = false;
   int status = parse_flags(argc, argv, &quiet), wait_status = 0;
   if (status >= 0)
      return status;

   struct gt_options options;
   make_paths_absolute();
   if (!gt_options_init(&options))
      return EXIT_UNUSABLE;

   if (options.sqtt == GT_SQTT_FILE) {
      char *trigger = format("file=%s", options.sqtt_text);
      need_memory(setenv("GPUTAP_SQTT", trigger, true) == 0);
      free(trigger);
   }

   char *folder = layers_enable() ? parts_create(options.output) : NULL;
   if (!folder)
      return EXIT_OWN_FAILURE;

   need_memory(setenv(GT_PARTS_VARIABLE, folder, true) == 0);
   struct guardian *guardian = options.sqtt ? guardian_create(folder) : NULL;
   status = child_run(argv + optind, &wait_status);
   guardian_destroy(guardian);

   if (status)
      parts_remove(folder);
   else if (!finish_trace(folder, &options, argv[optind], quiet))
      status = EXIT_OWN_FAILURE;

   free(folder);
   return status ? status : child_pass_on(wait_status);
}
