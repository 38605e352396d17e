/* SPDX-License-Identifier: MIT */

/*
 * `replay_bench PERCENT A1 B1 A2 B2...`: what `gputap bench --fail-above PERCENT` decides if its
 * runs give these traces. Prints the number of rounds, the number of undecided changes, and then
 * the name of each regression, on a line each.
 */
#include "bench/rounds.h"
#include "source.h"
#include "tool.h"

struct replay {
   struct rounds rounds;
   char **paths;
};

static bool
read_run(void *data, unsigned side, struct costs *costs)
{
   const struct replay *replay = data;
   struct input input;

   if (!input_open(&input, replay->paths[2 * replay->rounds.done + side]))
      return false;

   const bool is_read = source_measure_run(&trace_source, &input, &SOURCE_DEFAULTS, costs);
   input_close(&input);
   return is_read;
}

static bool
has_more(void *data, const struct rounds *rounds)
{
   char **next = ((const struct replay *)data)->paths + 2 * (size_t)rounds->done;

   return next[0] && next[1];
}

int
main(int argc, char **argv)
{
   if (argc < 4)
      return EXIT_UNUSABLE;

   struct comparison comparison;
   struct replay replay = {
      .rounds.sides = {costs_create(), costs_create()},
      .rounds.rules = {strtod(argv[1], NULL), 1u << GATE_EXECUTION},
      .rounds.run = read_run,
      .rounds.go_on = has_more,
      .rounds.data = &replay,
      .paths = argv + 2,
   };
   if (!rounds_run(&replay.rounds))
      return EXIT_UNUSABLE;

   rounds_compare(&replay.rounds, &comparison);
   printf("%u\n%u\n", replay.rounds.done, comparison.chosen.doubts);
   gt_array_foreach(change, &comparison.changes) {
      if (change->judgement.is_above)
         puts(change->match.after->name);
   }

   comparison_finish(&comparison);
   costs_destroy(replay.rounds.sides[0]);
   costs_destroy(replay.rounds.sides[1]);
   return EXIT_SUCCESS;
}
