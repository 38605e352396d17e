/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layers.h"
#include "output/file.h"
#include "record/child.h"
#include "record/guardian.h"
#include "record/join.h"
#include "record/parts.h"
#include "record/roster.h"
#include "tool.h"
#include "trace/brief.h"
#include "util/options.h"
#include "util/roll.h"

#define FIRST_TABLE_OPTION 256

struct record_run {
   const char *program;
   bool quiet, waits_for_all;
   struct gt_options options;
   char *folder;

   struct child_ending ending;
   struct gaps gaps;
   struct roster_outcome outcome;
};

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
      printf("--%s%s%s, %s\n          %s\n", option->flag, option->placeholder ? " " : "",
             option->placeholder ? option->placeholder : "", option->variable, option->help);
   }
   puts("  -w, --wait\n          go on until all of the program's processes have ended, as for a "
        "daemon");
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

static void
set_variable(const char *name, const char *value, bool adds_to_list)
{
   char *text = adds_to_list ? format("%s,%s", getenv(name), value) : format("%s", value);

   need_memory(setenv(name, text, true) == 0);
   free(text);
}

/* Turns the flags into variables. Returns an exit status, or -1 to go on. */
static int
parse_flags(int argc, char **argv, struct record_run *run)
{
   struct option flags[GT_OPTION_COUNT + 4] = {
      [GT_OPTION_COUNT] = {"quiet", no_argument, NULL, 'q'},
      [GT_OPTION_COUNT + 1] = {"help", no_argument, NULL, 'h'},
      [GT_OPTION_COUNT + 2] = {"wait", no_argument, NULL, 'w'},
   };
   for (int i = 0; i < GT_OPTION_COUNT; i++)
      flags[i] = (struct option){gt_option_table[i].flag,
                                 gt_option_table[i].placeholder ? required_argument : no_argument,
                                 NULL, FIRST_TABLE_OPTION + i};
   bool is_given[GT_OPTION_COUNT] = {0};

   for (int code; (code = getopt_long(argc, argv, "+:o:qwh", flags, NULL)) != -1;) {
      const struct gt_option *option = find_option(code);

      if (code == 'q') {
         run->quiet = true;
      } else if (code == 'w') {
         run->waits_for_all = true;
      } else if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      } else if (!option) {
         return bad_option(argv, code);
      } else if (!option->placeholder) {
         set_variable(option->variable, "1", false);
      } else if (!option->parse(&(struct gt_options){0}, optarg)) {
         gt_message("--%s %s: expected %s", option->flag, optarg, option->expected);
         return EXIT_UNUSABLE;
      } else {
         set_variable(option->variable, optarg,
                      option->is_list && is_given[option - gt_option_table]);
         is_given[option - gt_option_table] = true;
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
         set_variable(gt_option_table[i].variable, path, false);
   }
}

/* Likewise. In a list, the last file counts. */
static void
set_trigger_file(const char *variable, const char *absolute, bool is_list)
{
   char *trigger = format("file=%s", absolute);

   set_variable(variable, trigger, is_list);
   free(trigger);
}

static bool
create_shader_folder(const char *path)
{
   char *inside = format("%s/.", path);
   const bool is_usable =
      !*path || ((mkdir(path, 0777) == 0 || errno == EEXIST) && access(inside, W_OK) == 0);

   if (!is_usable)
      gt_message("--shaders %s: %m", path);
   free(inside);
   return is_usable;
}

static void
explain_no_trace(const struct record_run *run)
{
   if (gt_options_disabled())
      gt_message("nothing was recorded: GPUTAP_DISABLE is set");
   else if (run->gaps.list.count)
      gt_message("nothing was recorded: no process could be traced");
   else if (run->ending.has_left_processes)
      gt_message("nothing was recorded: %s ended and left processes running, as a daemon does; "
                 "--wait waits for them",
                 run->program);
   else if (run->gaps.hint)
      gt_message("nothing was recorded: a process ran %s", run->gaps.hint);
   else
      gt_message("nothing was recorded: %s did not use Vulkan or OpenCL, or did so through a "
                 "loader that takes no layers; see 'gputap doctor'",
                 run->program);
}

static void
list_gaps(const struct gaps *gaps)
{
   gt_array_foreach(gap, &gaps->list)
      gt_message("left out: %" PRIu64 " x %s", gap->count, gap->text);
}

static void
explain_no_work(const struct gt_options *options, bool spares_earlier)
{
   const bool has_window = options->delay_ns || options->duration_ns || *options->while_file ||
                           options->frames.last != UINT64_MAX || options->keep_last_ns;

   gt_message(
      "no GPU work was recorded: the layers were loaded, but no submitted work finished%s%s",
      has_window ? " inside the recording window" : "",
      spares_earlier ? "; the earlier trace is kept" : "");
}

/* Joins the parts into `path`. Where there is no room for that, the report comes from the parts. */
static bool
join_and_report(const struct record_run *run, const char *path)
{
   const bool joined =
      parts_join(run->folder, path, run->outcome.kept_from, run->options.compresses);
   return (run->quiet || trace_print_brief(joined ? path : run->folder, stderr)) && joined;
}

/* An earlier trace of the same name is worth more than an empty one, or one that breaks off. */
static bool
finish_trace(const struct record_run *run)
{
   const char *folder = run->folder, *output = run->options.output;
   const bool has_earlier = access(output, F_OK) == 0, has_parts = parts_exist(folder);
   const bool has_work = has_parts && trace_holds_work(folder);
   const bool says_all = !has_parts || parts_add_gaps(folder, &run->gaps);
   const bool is_incomplete =
      run->outcome.is_incomplete || parts_are_incomplete(folder) || !says_all;

   if (!has_work) {
      if (is_incomplete)
         gt_message("nothing was recorded: the trace could not be written");
      else if (has_parts)
         explain_no_work(&run->options, has_earlier);
      else
         explain_no_trace(run);
      list_gaps(&run->gaps);

      if (has_parts && !has_earlier && !is_incomplete)
         return parts_join(folder, output, run->outcome.kept_from, run->options.compresses);
      parts_remove(folder, NULL);
      return !is_incomplete;
   }

   if (run->quiet || !says_all)
      list_gaps(&run->gaps);
   if (!has_earlier || !is_incomplete)
      return join_and_report(run, output);

   char *aside = format("%s.incomplete", output);
   gt_message("the earlier trace is kept, because this one is incomplete");
   if (join_and_report(run, aside))
      gt_message("this run's trace is %s", aside);
   free(aside);
   return false;
}

/* Returns 0, or the status for a program that could not be started. */
static int
run_program(struct record_run *run, char **argv)
{
   /* An outer `record` will not see our processes, and is to know why. It gives no answer. */
   struct gt_roll_address outer;
   if (gt_roll_find(&outer))
      gt_roll_ask(&outer, (struct gt_roll_request){.wish = GT_ROLL_RECORD},
                  &(struct gt_roll_reply){0}, (int[GT_ROLL_FDS]){0}, &(int){0});

   set_variable(GT_PARTS_VARIABLE, run->folder, false);
   struct snapshots *snapshots = snapshots_create(run->folder, &run->options);
   struct roster *roster = roster_create(run->folder, &run->options, snapshots);
   struct guardian *guardian = run->options.sqtt ? guardian_create(run->folder) : NULL;
   const int status = child_run(argv, run->waits_for_all, &run->ending);

   guardian_destroy(guardian);
   run->outcome = roster_destroy(roster, &run->gaps);
   snapshots_destroy(snapshots);
   if (run->ending.has_left_processes)
      run->gaps.note = "the program left processes running, and what they did later is not here; "
                       "--wait waits for them";
   return status;
}

int
run_record(int argc, char **argv)
{
   struct record_run run = {0};
   int status = parse_flags(argc, argv, &run);
   if (status >= 0)
      return status;

   make_paths_absolute();
   if (!gt_options_init(&run.options))
      return EXIT_UNUSABLE;

   if (run.options.sqtt == GT_SQTT_FILE)
      set_trigger_file("GPUTAP_SQTT", run.options.sqtt_text, false);
   if (*run.options.snapshot_on.file)
      set_trigger_file("GPUTAP_SNAPSHOT_ON", run.options.snapshot_on.file, true);

   if (!create_shader_folder(run.options.shader_folder))
      return EXIT_UNUSABLE;
   if (!layers_enable() || !output_follow_links(run.options.output) ||
       !(run.folder = parts_create(run.options.output)))
      return EXIT_OWN_FAILURE;

   run.program = argv[optind];
   status = run_program(&run, argv + optind);
   if (status)
      parts_remove(run.folder, NULL);
   else if (!finish_trace(&run))
      status = EXIT_OWN_FAILURE;

   gaps_finish(&run.gaps);
   free(run.folder);
   if (!status && run.outcome.has_hung)
      return GT_EXIT_HUNG;
   return status ? status : child_pass_on(run.ending.wait_status);
}
