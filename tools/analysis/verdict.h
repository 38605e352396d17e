/* SPDX-License-Identifier: MIT */

/* What an estimate, or the estimates of one piece of work, amount to. */
#pragma once

#include "analysis/estimate.h"

/* In percent. Without a limit, a smaller change is not worth a doubt. */
#define DEFAULT_NOTABLE 5.0

enum change_verdict {
   VERDICT_SAME,
   VERDICT_UNCLEAR,
   VERDICT_FASTER,
   VERDICT_SLOWER,
   VERDICT_COUNT,
};

struct standard {
   double limit;     /* in percent, or INFINITY */
   bool needs_proof; /* work is only the same if it cannot be above the limit */
   double risk;
   uint32_t runs; /* on each side so far */
};

struct judgement {
   enum measure measure;
   struct estimate estimate;
   enum change_verdict verdict;

   bool is_above;        /* surely slower, and by more than the limit */
   bool is_open;         /* more runs could change the verdict, or whether it is above */
   bool is_suspect;      /* open, and it looks slower by more than the limit */
   uint32_t runs_needed; /* on each side, if it is open or unclear and not above; or 0 */
};

const char *verdict_name(enum change_verdict verdict);

struct judgement judge_estimate(struct estimate estimate, const struct standard *standard);

/* The measure that has the gravest thing to say speaks for the work. */
struct judgement judge_measures(const struct estimate estimates[MEASURE_COUNT],
                                const struct standard *standard);
