/* SPDX-License-Identifier: MIT */

/* What to look at first. docs/findings.md says when each kind is reported. */
#pragma once

#include "trace/summary.h"

struct finding {
   const char *kind;
   char *text; /* allocated */
   const char *advice;
   double share;                          /* of the run; NAN if it is not known */
   struct gt_time_range place;            /* empty if it has none */
   const struct summary_process *process; /* or NULL */
};

typedef GT_ARRAY(struct finding) finding_array;

/* Each adds what it finds. */
void find_time_sinks(const struct summary *summary, finding_array *found);
void find_symptoms(const struct summary *summary, finding_array *found);

/* The length of the run, as far as the filter takes it. */
static inline uint64_t
run_ns(const struct summary *summary)
{
   const uint64_t from = MAX2(summary->origin, summary->filter.from);
   const uint64_t to = MIN2(summary->finish, summary->filter.to);
   return to > from ? to - from : 1;
}
