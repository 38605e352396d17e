/* SPDX-License-Identifier: MIT */
#include "analysis/ranking.h"

#include "tool.h"

static int
compare_ranks(const void *left, const void *right)
{
   const struct rank *a = *(struct rank *const *)left, *b = *(struct rank *const *)right;

   return a->weight != b->weight ? order_of(b->weight, a->weight)
                                 : order_of(a->arrival, b->arrival);
}

void
ranking_settle(struct ranking *ranking)
{
   SORT_ARRAY(&ranking->items, compare_ranks);
   while (ranking->items.count > ranking->room)
      free(ranking->items.items[--ranking->items.count]);
   if (ranking->room && ranking->items.count == ranking->room)
      ranking->floor = (*gt_array_last(&ranking->items))->weight;
}

void *
ranking_offer(struct ranking *ranking, uint64_t weight, size_t item_size)
{
   assert(item_size >= sizeof(struct rank));

   ranking->offered += weight > 0;
   if (weight <= ranking->floor)
      return NULL;
   if (ranking->items.count >= 2 * ranking->room)
      ranking_settle(ranking);

   struct rank *item = allocate(item_size);
   *item = (struct rank){weight, ranking->offered};
   need_memory(gt_array_push(&ranking->items, item));
   return item;
}

void
ranking_finish(struct ranking *ranking)
{
   gt_array_foreach(item, &ranking->items)
      free(*item);
   gt_array_finish(&ranking->items);
}
