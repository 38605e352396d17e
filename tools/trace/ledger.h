/* SPDX-License-Identifier: MIT */

/*
 * Sums for each of a few hundred equal cells of a process's life, so that its phases can be judged
 * apart. Events may come in any order. When the cells run out, they double in length.
 */
#pragma once

#include "util/array.h"

enum ledger_entry {
   /* Nanoseconds of the host, summed over threads. */
   LEDGER_COMPILING,
   LEDGER_SUBMITTING,
   LEDGER_AWAITING_GPU,
   LEDGER_AWAITING_DISPLAY,
   LEDGER_HOST_ENTRIES,

   /* Nanoseconds of the GPU, summed over queues. */
   LEDGER_LAUNCHES = LEDGER_HOST_ENTRIES, /* and passes and all else but transfers */
   LEDGER_TINY_LAUNCHES,
   LEDGER_TRANSFERS,
   LEDGER_FIRST_USE,   /* by which first executions were longer than later ones */
   LEDGER_FIRST_DELAY, /* for which they kept an idle GPU waiting */

   LEDGER_PACED, /* nanoseconds of frames that the display bound */

   LEDGER_SUBMIT_COUNT,
   LEDGER_TRIP_COUNT, /* ends of waits for what the same thread had just submitted */
   LEDGER_PRESENT_COUNT,
   LEDGER_LAUNCH_COUNT,
   LEDGER_TINY_COUNT,
   LEDGER_ENTRY_COUNT,
};

struct ledger_cell {
   uint64_t sums[LEDGER_ENTRY_COUNT];
};

/* All zeroes but for `limit` is an empty one. */
struct ledger {
   uint32_t limit;
   unsigned shift; /* a cell is 2 to this power long, and starts at a multiple of that */
   uint64_t first; /* which multiple that is for the first cell */
   GT_ARRAY(struct ledger_cell) cells;
};

void ledger_add_time(struct ledger *ledger, enum ledger_entry entry, uint64_t start, uint64_t end);
void ledger_add_one(struct ledger *ledger, enum ledger_entry entry, uint64_t time);

/* Makes sure that there is a cell for this time. */
void ledger_cover(struct ledger *ledger, uint64_t time);

void ledger_finish(struct ledger *ledger);
