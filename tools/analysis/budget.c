/* SPDX-License-Identifier: MIT */
#include "analysis/budget.h"

#include <assert.h>

#include "util/macros.h"

void
budget_init(struct budget *budget, uint64_t limit, uint64_t from, uint64_t to)
{
   assert(from <= to);
   *budget = (struct budget){
      .limit = limit,
      .until = to,
      .from = from,
      .step = (to - from) / BUDGET_BINS + 1,
   };
}

void
budget_charge(struct budget *budget, uint64_t time, uint64_t cost)
{
   assert(time < budget->until);
   budget->bins[(MAX2(time, budget->from) - budget->from) / budget->step] += cost;
   budget->spent += cost;
}

bool
budget_settle(struct budget *budget)
{
   if (!budget_is_exceeded(budget)) {
      budget_init(budget, budget->limit, budget->from, budget->until);
      return true;
   }

   /* An event's cost may change a little once its neighbours are gone. */
   const uint64_t aim = budget->limit - budget->limit / 16;
   uint64_t kept = 0, bin = 0;
   while (kept + budget->bins[bin] <= aim)
      kept += budget->bins[bin++];

   const uint64_t edge = budget->from + bin * budget->step;
   if (kept < aim / 2 && budget->step > 1) {
      /* A burst fills this one bin, so the next round looks inside it. */
      budget_init(budget, budget->limit, edge, edge + MIN2(budget->step, budget->until - edge));
   } else {
      /* With nothing kept even the events before `from` are too many. */
      budget_init(budget, budget->limit, bin ? budget->from : 0, edge);
   }
   return false;
}
