/* SPDX-License-Identifier: MIT */
#include "analysis/busy.h"

#include <string.h>

#include "tool.h"

#define KEPT_STRETCHES 16384

static void
retire_older_half(struct busy *busy)
{
   struct stretch *items = busy->recent.items;
   const uint32_t half = busy->recent.count / 2;

   for (uint32_t i = 0; i < half; i++)
      busy->retired += items[i].end - items[i].start;
   busy->retired_until = items[half - 1].end;
   busy->recent.count -= half;
   memmove(items, items + half, busy->recent.count * sizeof(*items));
}

void
busy_add(struct busy *busy, uint64_t start, uint64_t end)
{
   if (busy->recent.count == 2 * KEPT_STRETCHES)
      retire_older_half(busy);

   start = MAX2(start, busy->retired_until);
   if (start >= end)
      return;

   need_memory(gt_array_reserve(&busy->recent, 1));
   struct stretch *items = busy->recent.items;

   /* The new stretch swallows those from `first` up to `after`. */
   uint32_t after = busy->recent.count;
   while (after && items[after - 1].start > end)
      after--;

   uint32_t first = after;
   for (; first && items[first - 1].end >= start; first--) {
      start = MIN2(start, items[first - 1].start);
      end = MAX2(end, items[first - 1].end);
   }

   memmove(items + first + 1, items + after, (busy->recent.count - after) * sizeof(*items));
   items[first] = (struct stretch){start, end};
   busy->recent.count = busy->recent.count - (after - first) + 1;
}

uint64_t
busy_total(const struct busy *busy)
{
   uint64_t total = busy->retired;
   gt_array_foreach(stretch, &busy->recent)
      total += stretch->end - stretch->start;
   return total;
}

void
busy_finish(struct busy *busy)
{
   gt_array_finish(&busy->recent);
}
