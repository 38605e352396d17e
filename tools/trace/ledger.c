/* SPDX-License-Identifier: MIT */
#include "trace/ledger.h"

#include <string.h>

#include "tool.h"

#define LEAST_SHIFT 22 /* 4 ms, which holds many round trips or tiny launches */

static void
double_cells(struct ledger *ledger)
{
   struct ledger_cell *cells = ledger->cells.items;
   const uint32_t skew = ledger->first % 2;

   for (uint32_t i = 0; i < ledger->cells.count; i++) {
      const struct ledger_cell cell = cells[i];
      uint64_t *sums = cells[(i + skew) / 2].sums;

      cells[i] = (struct ledger_cell){0};
      for (unsigned entry = 0; entry < LEDGER_ENTRY_COUNT; entry++)
         sums[entry] = add_counts(sums[entry], cell.sums[entry]);
   }
   ledger->cells.count = DIV_ROUND_UP(ledger->cells.count + skew, 2);
   ledger->first /= 2;
   ledger->shift++;
}

static GT_COLD void
extend(struct ledger *ledger, uint64_t time)
{
   assert(ledger->limit >= 2);

   if (!ledger->cells.count) {
      ledger->shift = LEAST_SHIFT;
      ledger->first = time >> LEAST_SHIFT;
   }

   uint64_t first, end;
   for (;; double_cells(ledger)) {
      first = MIN2(ledger->first, time >> ledger->shift);
      end = MAX2(ledger->first + ledger->cells.count, (time >> ledger->shift) + 1);
      if (end - first <= ledger->limit)
         break;
   }

   const uint32_t count = ledger->cells.count, before = ledger->first - first;
   const uint32_t after = end - first - before - count;
   need_memory(gt_array_reserve(&ledger->cells, before + after));

   struct ledger_cell *cells = ledger->cells.items;
   memmove(cells + before, cells, count * sizeof(*cells));
   memset(cells, 0, before * sizeof(*cells));
   memset(cells + before + count, 0, after * sizeof(*cells));
   ledger->cells.count += before + after;
   ledger->first = first;
}

inline void
ledger_cover(struct ledger *ledger, uint64_t time)
{
   if ((time >> ledger->shift) - ledger->first >= ledger->cells.count)
      extend(ledger, time);
}

static uint64_t *
sum_at(struct ledger *ledger, enum ledger_entry entry, uint64_t time)
{
   return &ledger->cells.items[(time >> ledger->shift) - ledger->first].sums[entry];
}

void
ledger_add_time(struct ledger *ledger, enum ledger_entry entry, uint64_t start, uint64_t end)
{
   if (start >= end)
      return;

   ledger_cover(ledger, start);
   ledger_cover(ledger, end - 1);
   while (start < end) {
      const uint64_t until = MIN2(start | ((1ull << ledger->shift) - 1), end - 1) + 1;
      uint64_t *sum = sum_at(ledger, entry, start);

      *sum = add_counts(*sum, until - start);
      start = until;
   }
}

void
ledger_add_one(struct ledger *ledger, enum ledger_entry entry, uint64_t time)
{
   ledger_cover(ledger, time);
   ++*sum_at(ledger, entry, time);
}

void
ledger_finish(struct ledger *ledger)
{
   gt_array_finish(&ledger->cells);
}
