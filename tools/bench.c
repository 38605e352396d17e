/* SPDX-License-Identifier: MIT */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/compare_tables.h"
#include "analysis/levels.h"
#include "bench/rounds.h"
#include "bench/shell.h"
#include "clock/host.h"
#include "comparing.h"
#include "output/printer.h"
#include "record/child.h"
#include "source.h"
#include "tool.h"

#define USAGE "usage: gputap bench [--runs N] [--fail-above PERCENT] [OPTION...] 'A' ['B']"

#define DEFAULT_MINUTES 5
#define MAX_RUNS 100000

/* Between two lines of progress in a log. */
#define LOG_INTERVAL (10 * GT_SECOND)

struct bench_session {
   struct source_options options;
   struct printer printer;
   char *const *commands;
   unsigned command_count;

   struct rounds rounds;
   struct bench_shell shell;
   int failure; /* the status to exit with, or 0 */

   bool has_terminal;
   uint64_t began, logged_at;
};

static void
print_help(void)
{
   printf(USAGE
          "\n\n"
          "Runs the shell commands A and B in turn until every verdict is sure, and compares\n"
          "them as diff does. With one command, measures its work.\n\n"
          "  --runs N               at most this many runs of each; by default %d, or %d while\n"
          "                         something looks too slow, within %d minutes\n",
          DEFAULT_ROUNDS, SUSPICIOUS_ROUNDS, DEFAULT_MINUTES);
   gate_flags_print();
   printer_print_flags();
   source_print_flags(SOURCE_BENCH);
}

static bool
set_runs(struct bench_session *bench, const char *value)
{
   char *end;
   const long long runs = strtoll(value, &end, 10);

   if (*end || runs < 1 || runs > MAX_RUNS) {
      gt_message("--runs %s: expected a number from 1 to %d", value, MAX_RUNS);
      return false;
   }
   bench->rounds.budget = runs;
   return true;
}

static bool
set_flag(struct bench_session *bench, int code, const char *value)
{
   if (code == 'r')
      return set_runs(bench, value);
   if (code == 'f' || code == 'g')
      return gate_flags_set(&bench->rounds.rules, code, value);
   return printer_set(&bench->printer, code, value);
}

/* Returns an exit status, or -1 to go on. */
static int
parse_flags(int argc, char **argv, struct bench_session *bench)
{
   static const struct option flags[] = {
      PRINTER_FLAGS,
      GATE_FLAGS,
      {"runs", required_argument, NULL, 'r'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };

   for (int code;
        (code = source_next_flag(argc, argv, ":h", flags, SOURCE_BENCH, &bench->options)) != -1;) {
      if (code == 'h') {
         print_help();
         return EXIT_SUCCESS;
      }
      if (!set_flag(bench, code, optarg))
         return EXIT_UNUSABLE;
   }

   bench->commands = argv + optind;
   bench->command_count = argc - optind;
   if (bench->command_count < 1 || bench->command_count > 2)
      gt_message("expected one or two commands, each in quotes; " USAGE);
   else if (bench->command_count == 1 && isfinite(bench->rounds.rules.limit))
      gt_message("--fail-above needs two commands to compare");
   else if (gate_flags_settle(&bench->rounds.rules) && printer_check(&bench->printer))
      return -1;
   return EXIT_UNUSABLE;
}

/* Progress */

/* A terminal gets one line that changes, and a log a new line now and then. */
static void
show_progress(struct bench_session *bench, const char *text)
{
   if (bench->has_terminal) {
      dprintf(STDERR_FILENO, "%s%s\033[K\r", *text ? "gputap: " : "", text);
   } else if (*text && (!bench->logged_at || gt_now() - bench->logged_at >= LOG_INTERVAL)) {
      gt_message("%s", text);
      bench->logged_at = gt_now();
   }
}

static bool
go_on(void *data, const struct rounds *rounds)
{
   struct bench_session *bench = data;
   const uint64_t seconds = (gt_now() - bench->began) / GT_SECOND;
   char *text = format("%u of at most %u runs in %ju s", rounds->done, rounds_budget(rounds),
                       (uintmax_t)seconds);

   if (rounds->open)
      append(&text, "; ", "%u not sure yet", rounds->open);
   show_progress(bench, text);
   free(text);
   return rounds->budget || rounds->done < MIN_ROUNDS || seconds / 60 < DEFAULT_MINUTES;
}

/* Runs */

static bool
measure(struct bench_session *bench, const char *command, struct costs *costs)
{
   struct input input;
   if (!input_open(&input, bench->shell.trace))
      return false;

   char *title = format("a run of '%s'", command);
   input.path = title;
   const bool is_measured = source_measure_run(&trace_source, &input, &bench->options, costs);

   input_close(&input);
   free(title);
   return is_measured;
}

static bool
run_side(void *data, unsigned side, struct costs *costs)
{
   struct bench_session *bench = data;
   const char *command = bench->commands[side];
   const int status = bench_shell_run(&bench->shell, command);
   const bool has_trace = access(bench->shell.trace, F_OK) == 0;

   if (bench->shell.interruption)
      return false;
   if (!status && has_trace && measure(bench, command, costs))
      return true;

   show_progress(bench, "");
   bench_shell_show_output(&bench->shell);
   if (status)
      gt_message("'%s' failed with status %d", command, status);
   else if (!has_trace)
      gt_message("'%s' gave no trace", command);
   bench->failure = status ? status : EXIT_UNUSABLE;
   return false;
}

/* Fills the drivers' caches, and finds a broken command at once. */
static bool
warm_up(struct bench_session *bench)
{
   struct costs *unused = costs_create();
   bool has_run = true;

   show_progress(bench, "warming up");
   for (unsigned side = 0; side < bench->command_count && has_run; side++)
      has_run = run_side(bench, side, unused);
   costs_destroy(unused);
   return has_run;
}

/* The result */

static void
describe_rounds(struct document *document, const struct bench_session *bench)
{
   const struct rounds *rounds = &bench->rounds;
   const bool has_intervals = rounds->done >= MIN_ROUNDS || bench->command_count == 1;
   char *text = format("%u%s", rounds->done, bench->command_count > 1 ? " of each" : "");

   if (has_intervals)
      append(&text, "; ", "low and high hold with %g%% confidence", 100 * COMPARISON_CONFIDENCE);
   document_add_fact(document, (struct column){NULL, "runs", VALUE_TEXT}, TEXT_VALUE(text));
   document_add_fact(document, (struct column){"runs", NULL, VALUE_COUNT},
                     NUMBER_VALUE(rounds->done));
   document_add_fact(document, (struct column){"confidence", NULL, VALUE_SHARE},
                     IF(has_intervals, REAL_VALUE(COMPARISON_CONFIDENCE)));
   free(text);

   if (!has_intervals)
      document_add_caveat(
         document, "note: with fewer than %d runs, the noise is estimated as in diff", MIN_ROUNDS);
   if (bench->shell.interruption)
      document_add_caveat(document, "warning: the runs were interrupted");
}

static bool
print(struct bench_session *bench, struct document *document)
{
   describe_rounds(document, bench);
   printer_add(&bench->printer, document);
   return printer_print(&bench->printer, false, NULL, 0);
}

static int
report(struct bench_session *bench)
{
   struct comparison comparison;
   struct document *document;

   if (bench->command_count == 1) {
      document = document_create(bench->commands[0], "bench");
      describe_levels(document, bench->rounds.sides[0]);
      return print(bench, document) ? EXIT_SUCCESS : EXIT_UNUSABLE;
   }

   document = comparison_document_create("bench", bench->commands[0], bench->commands[1]);
   rounds_compare(&bench->rounds, &comparison);
   describe_comparison(document, &comparison);

   const int status = print(bench, document) ? comparison_exit_status(&comparison) : EXIT_UNUSABLE;
   comparison_finish(&comparison);
   return status;
}

static int
run_and_report(struct bench_session *bench)
{
   bench->began = gt_now();
   if (warm_up(bench))
      rounds_run(&bench->rounds);
   show_progress(bench, "");
   bench_shell_finish(&bench->shell);
   if (bench->failure)
      return bench->failure;

   /* Whoever loses patience still gets what is known. */
   const int status = bench->rounds.done ? report(bench) : EXIT_UNUSABLE;
   if (!bench->shell.interruption)
      return status;

   fflush(stdout);
   return child_pass_on(W_EXITCODE(0, bench->shell.interruption));
}

int
run_bench(int argc, char **argv)
{
   struct bench_session bench = {
      .options = SOURCE_DEFAULTS,
      .rounds = {.rules = NO_LIMIT, .run = run_side, .go_on = go_on},
      .has_terminal = isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp(),
   };

   int status = parse_flags(argc, argv, &bench);
   if (status >= 0)
      return status;
   if (!bench_shell_init(&bench.shell))
      return EXIT_UNUSABLE;

   bench.rounds.data = &bench;
   for (unsigned side = 0; side < bench.command_count; side++)
      bench.rounds.sides[side] = costs_create();
   status = run_and_report(&bench);

   for (unsigned side = 0; side < bench.command_count; side++)
      costs_destroy(bench.rounds.sides[side]);
   printer_finish(&bench.printer);
   return status;
}
