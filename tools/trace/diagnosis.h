/* SPDX-License-Identifier: MIT */

/*
 * Shares out a process's life among the reasons for which it took that long. No moment counts
 * twice, and time that has no clear reason is left out. docs/findings.md gives the rules.
 */
#pragma once

#include "trace/summary.h"

enum reason {
   /* Paid once. */
   REASON_COMPILING,
   REASON_FIRST_USE,
   REASON_LOADING, /* outside all traced calls, during start-up */

   REASON_ROUND_TRIPS,
   REASON_TINY_LAUNCHES,
   REASON_TRANSFERS,
   REASON_HOST, /* outside all traced calls */
   REASON_GPU,
   REASON_COUNT,
};

struct blame {
   uint64_t ns;
   uint64_t count;              /* of round trips or tiny launches */
   struct gt_time_range place;  /* the longest time of which it took a good part */
   struct gt_time_range latest; /* the last such time */
};

struct diagnosis {
   const struct summary_process *process;
   struct blame blames[REASON_COUNT];

   uint64_t life_ns, startup_ns;
   uint64_t steady_ns, steady_busy_ns; /* up to its last work, without compiling and first use */

   /* While it is worked out: the work since the last wait, and the end of the last round trip. */
   uint64_t unawaited_ns, last_trip;
};

struct diagnosis diagnose(const struct summary_process *process);
