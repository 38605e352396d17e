/* SPDX-License-Identifier: MIT */
#include "analysis/busy.h"

#include <assert.h>
#include <string.h>

#include "analysis/select.h"
#include "tool.h"

/* The length of the gap that is `rank` places from the longest, and how many are longer. */
static uint64_t
gap_of_rank(const struct stretch *items, uint32_t count, uint32_t rank, uint32_t *longer)
{
   uint64_t *gaps = allocate(count * sizeof(*gaps));

   for (uint32_t i = 1; i < count; i++)
      gaps[i] = items[i].start - items[i - 1].end;

   const uint64_t gap = select_rank(gaps, count, count - 1 - rank);
   *longer = 0;
   for (uint32_t i = 0; i < count; i++)
      *longer += gaps[i] > gap;
   free(gaps);
   return gap;
}

/*
 * Of the older three quarters, it keeps the longest gaps, and one in each cell
 * of time, so that a picture of the run stays as sharp everywhere.
 */
static void
join_old_stretches(struct busy *busy)
{
   struct stretch *items = busy->stretches.items;
   const uint32_t count = busy->stretches.count, old = count / 4 * 3, quota = count / 8;
   const uint64_t origin = items[0].start, cell = (items[old].start - origin) / quota + 1;

   uint32_t longer, kept = 1;
   const uint64_t least = gap_of_rank(items, old, quota - 1, &longer);
   uint32_t ties = quota - longer;

   for (uint32_t i = 1; i < count; i++) {
      struct stretch *last = &items[kept - 1];
      const uint64_t gap = items[i].start - last->end;
      const bool wins_tie = gap == least && ties;

      ties -= wins_tie;
      if (i >= old || gap > least || wins_tie ||
          (items[i].start - origin) / cell != (last->start - origin) / cell) {
         items[kept++] = items[i];
      } else {
         last->idle += gap + items[i].idle;
         last->end = items[i].end;
      }
   }
   busy->stretches.count = kept;
}

/* How many stretches start no later than this. */
static uint32_t
count_until(const struct busy *busy, uint64_t time)
{
   uint32_t low = 0, high = busy->stretches.count;

   if (high && busy->stretches.items[high - 1].start <= time)
      return high;
   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (busy->stretches.items[middle].start <= time)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

static uint32_t
limit_of(const struct busy *busy)
{
   return busy->limit ? busy->limit : BUSY_MAX_LIMIT;
}

static bool
is_full(const struct busy *busy)
{
   return busy->stretches.count >= limit_of(busy);
}

/* It never has room beyond its limit, since a trace may have thousands of these. */
static void
set_room(struct busy *busy, uint32_t wanted)
{
   busy->stretches.capacity = MIN2(wanted, limit_of(busy));
   busy->stretches.items =
      reallocarray(busy->stretches.items, busy->stretches.capacity, sizeof(struct stretch));
   need_memory(busy->stretches.items);
}

/* What is left of a stretch's idle time once `start` to `end` is busy. */
static uint64_t
idle_outside(struct busy *busy, const struct stretch *stretch, uint64_t start, uint64_t end)
{
   const uint64_t length = stretch->end - stretch->start;
   const uint64_t covered = MIN2(end, stretch->end) - MAX2(start, stretch->start);
   if (!stretch->idle || covered == length)
      return 0;

   const double share = (double)covered / (double)length;
   busy->doubt += MIN2(stretch->idle, covered);
   return stretch->idle - MIN2(to_count((double)stretch->idle * share), stretch->idle);
}

static __attribute__((noinline)) void
add_anywhere(struct busy *busy, uint64_t start, uint64_t end, uint64_t id)
{
   if (is_full(busy))
      join_old_stretches(busy);
   if (busy->stretches.count == busy->stretches.capacity)
      set_room(busy, MAX2(2 * busy->stretches.count, 4));

   struct stretch *items = busy->stretches.items, joined = {start, end, .opener = id};

   /* The new stretch swallows those from `first` up to `after`. */
   const uint32_t after = count_until(busy, end);
   uint32_t first = after;
   for (; first && items[first - 1].end >= start; first--) {
      const struct stretch *met = &items[first - 1];

      /* Of two that start together, the longer one holds the other. */
      if (met->start < start || (met->start == start && met->end >= end))
         joined.opener = met->opener;
      joined.idle += idle_outside(busy, met, start, end);
      joined.start = MIN2(joined.start, met->start);
      joined.end = MAX2(joined.end, met->end);
   }

   memmove(items + first + 1, items + after, (busy->stretches.count - after) * sizeof(*items));
   items[first] = joined;
   assert(!first || items[first - 1].end < joined.start);
   busy->stretches.count = busy->stretches.count - (after - first) + 1;
}

void
busy_add(struct busy *busy, uint64_t start, uint64_t end, uint64_t id)
{
   assert(!busy->limit || (busy->limit >= BUSY_LEAST_LIMIT && busy->limit <= BUSY_MAX_LIMIT));

   if (start >= end)
      return;

   const uint32_t count = busy->stretches.count;
   if (!count || count == busy->stretches.capacity || is_full(busy)) {
      add_anywhere(busy, start, end, id);
      return;
   }

   /* Most intervals come in order: after the last stretch, or lengthening it. */
   struct stretch *last = gt_array_last(&busy->stretches);
   if (start > last->end)
      busy->stretches.items[busy->stretches.count++] = (struct stretch){start, end, .opener = id};
   else if (start > last->start && !last->idle)
      last->end = MAX2(last->end, end);
   else
      add_anywhere(busy, start, end, id);
}

void
busy_shrink(struct busy *busy, uint32_t limit)
{
   assert(limit >= BUSY_LEAST_LIMIT);

   busy->limit = limit;
   while (is_full(busy))
      join_old_stretches(busy);
   if (busy->stretches.capacity > limit)
      set_room(busy, limit);
}

uint64_t
busy_total(const struct busy *busy)
{
   uint64_t total = 0;
   gt_array_foreach(stretch, &busy->stretches)
      total += stretch->end - stretch->start - stretch->idle;
   return total;
}

double
stretch_busy_within(const struct stretch *stretch, uint64_t from, uint64_t to)
{
   from = MAX2(from, stretch->start);
   to = MIN2(to, stretch->end);
   if (from >= to)
      return 0;
   return (double)(to - from) *
          (1 - (double)stretch->idle / (double)(stretch->end - stretch->start));
}

uint64_t
busy_within(const struct busy *busy, uint64_t from, uint64_t to)
{
   const struct stretch *items = busy->stretches.items;
   double total = 0;

   for (uint32_t i = count_until(busy, to); i && items[i - 1].end > from; i--)
      total += stretch_busy_within(&items[i - 1], from, to);
   return to_count(total);
}

void
busy_finish(struct busy *busy)
{
   gt_array_finish(&busy->stretches);
}
