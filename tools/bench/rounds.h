/* SPDX-License-Identifier: MIT */

/* Decides which side runs next, and when the runs are enough. */
#pragma once

#include "analysis/compare.h"

/* Unless the user sets a budget. The larger one is for as long as something looks too slow. */
#define DEFAULT_ROUNDS 100
#define SUSPICIOUS_ROUNDS 400

struct rounds {
   struct costs *sides[2]; /* the second may be NULL */
   struct comparison_rules rules;
   uint32_t budget; /* 0: the default */

   /* Adds one run to that side and ends it. False stops the rounds. */
   bool (*run)(void *data, unsigned side, struct costs *costs);

   /* After each round that is not the last. False stops the rounds. May be NULL. */
   bool (*go_on)(void *data, const struct rounds *rounds);
   void *data;

   uint32_t done;
   uint32_t open; /* verdicts that are not yet sure */
   bool has_suspects;
};

static inline uint32_t
rounds_budget(const struct rounds *rounds)
{
   if (rounds->budget)
      return rounds->budget;
   return rounds->has_suspects ? SUSPICIOUS_ROUNDS : DEFAULT_ROUNDS;
}

/* False if a run was refused. */
bool rounds_run(struct rounds *rounds);

/* The two sides as they stand. */
void rounds_compare(const struct rounds *rounds, struct comparison *comparison);
