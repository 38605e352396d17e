/* SPDX-License-Identifier: MIT */
#include "bench/rounds.h"

#include "analysis/levels.h"

void
rounds_compare(const struct rounds *rounds, struct comparison *comparison)
{
   struct comparison_rules rules = rounds->rules;

   /* So few runs can prove nothing by themselves, and are judged as `diff` would. */
   rules.is_paired = rounds->done >= MIN_ROUNDS;
   comparison_init(comparison, rounds->sides[0], rounds->sides[1], rules);
}

static bool
is_settled(struct rounds *rounds)
{
   struct comparison comparison;

   if (rounds->sides[1]) {
      rounds_compare(rounds, &comparison);
      rounds->open = comparison.chosen.open;
      rounds->has_suspects = comparison.chosen.suspects;
      comparison_finish(&comparison);
   } else {
      rounds->open = levels_count_open(rounds->sides[0]);
   }
   return !rounds->open;
}

/* A B, B A, A B and so on, so that neither gains from a machine that warms up or from its place. */
static bool
run_round(struct rounds *rounds)
{
   for (unsigned turn = 0; turn < 2; turn++) {
      const unsigned side = turn ^ rounds->done % 2;

      if (rounds->sides[side] && !rounds->run(rounds->data, side, rounds->sides[side]))
         return false;
   }
   rounds->done++;
   return true;
}

bool
rounds_run(struct rounds *rounds)
{
   do {
      if (!run_round(rounds))
         return false;
      if (rounds->done >= MIN_ROUNDS && is_settled(rounds))
         break;
   } while (rounds->done < rounds_budget(rounds) &&
            (!rounds->go_on || rounds->go_on(rounds->data, rounds)));
   return true;
}
