/* SPDX-License-Identifier: MIT */

/* Matches the work of the runs before and after, judges each change, and applies the gates. */
#pragma once

#include "analysis/match.h"
#include "analysis/noise.h"
#include "analysis/verdict.h"

/* All intervals between runs hold together with this chance. */
#define COMPARISON_CONFIDENCE 0.99

/* Work that is less than this share of the total is judged, but nobody waits for it. */
#define MINOR_SHARE 0.01

enum gate {
   GATE_EXECUTION,
   GATE_TOTAL,
   GATE_COUNT,
   GATE_NEW,
   GATE_FRAMES,
   GATE_MEMORY,
   GATE_KINDS,
};

#define ALL_GATES ((1u << GATE_KINDS) - 1)

const char *gate_name(enum gate gate);

struct comparison_rules {
   double limit;   /* in percent, or INFINITY */
   unsigned gates; /* a bit for each that may fail */

   /* The two sides ran in turn, and only the differences within those pairs are evidence. */
   bool is_paired;
};

/* The cost of one execution. */
struct change {
   struct match match;
   struct judgement judgement;
   struct estimate mean; /* the measure that bears on the total */
};

/* Anything else that a gate looks at. */
struct gate_check {
   enum gate gate;
   const struct cost *work; /* whose count this is, or NULL */
   struct judgement judgement;
};

struct gate_tally {
   uint32_t checked, above;
   uint32_t open, doubts; /* a doubt is open and not above */
   uint32_t suspects;     /* among the doubts */
   uint32_t runs_needed;  /* to settle all doubts */
};

struct comparison {
   struct costs *before, *after;
   struct comparison_rules rules;
   struct matching matching;

   struct standard standard;
   struct machine_state machine;

   GT_ARRAY(struct change) changes;    /* the gravest first */
   GT_ARRAY(struct gate_check) checks; /* the total first */
   struct gate_tally gates[GATE_KINDS], chosen;
};

static inline bool
comparison_has_gate(const struct comparison *comparison, enum gate gate)
{
   return comparison->rules.gates >> gate & 1;
}

/* Each side needs an ended run. They must not change while the comparison lasts. */
void comparison_init(struct comparison *comparison, struct costs *before, struct costs *after,
                     struct comparison_rules rules);
void comparison_finish(struct comparison *comparison);

/* Whether it is MINOR_SHARE of its side's total. */
bool cost_is_major(const struct cost *cost, const struct costs *costs);
