/* SPDX-License-Identifier: MIT */
#include "analysis/match.h"

#include <string.h>

#include "tool.h"

#define HASH_DIGITS 8

const char *
find_shader_hash(const char *name)
{
   const char *hash = strrchr(name, '#');

   return hash && strspn(hash + 1, "0123456789abcdef") == HASH_DIGITS && !hash[1 + HASH_DIGITS]
             ? hash
             : NULL;
}

static const struct cost_group *
find_group(struct costs *costs, const struct cost_group *like)
{
   const struct row_key *unit = tally_find(&costs->units, 0, like->unit);
   return unit ? tally_find(&costs->groups, unit->index, like->key.name) : NULL;
}

static void
add_pair(pair_array *pairs, struct cost *before, struct cost *after)
{
   before->is_matched = after->is_matched = true;
   need_memory(gt_array_push(pairs, (struct pair){before, after}));
}

/* Unmatched work whose names differ only in the hash of a shader, from each run. */
struct kin {
   struct row_key key;
   GT_ARRAY(struct cost *) members[2];
};

static void
add_kin(struct tally *tally, unsigned side, struct cost *cost, const struct cost_group *group)
{
   const char *hash = find_shader_hash(cost->key.name);
   if (cost->is_matched || !group || !hash)
      return;

   char *stem = format("%.*s", (int)(hash - cost->key.name), cost->key.name);
   struct kin *kin = tally_get(tally, group->key.index, stem, sizeof(*kin));
   need_memory(gt_array_push(&kin->members[side], cost));
   free(stem);
}

static void
finish_kin(void *row)
{
   for (unsigned side = 0; side < 2; side++)
      gt_array_finish(&((struct kin *)row)->members[side]);
}

/* Editing an unnamed shader changes its name. If as many came as went, they pair up in order. */
static void
match_edited_shaders(struct costs *before, struct costs *after, pair_array *pairs)
{
   struct tally tally = {0};

   gt_array_foreach(row, &before->work.rows)
      add_kin(&tally, 0, *row, ((struct cost *)*row)->group);
   gt_array_foreach(row, &after->work.rows)
      add_kin(&tally, 1, *row, find_group(before, ((struct cost *)*row)->group));

   gt_array_foreach(row, &tally.rows) {
      const struct kin *kin = *row;
      const uint32_t count = kin->members[0].count;

      for (uint32_t i = 0; count == kin->members[1].count && i < count; i++)
         add_pair(pairs, kin->members[0].items[i], kin->members[1].items[i]);
   }
   tally_finish(&tally, finish_kin);
}

static int
compare_units(const void *left, const void *right)
{
   const struct cost *a = ((const struct pair *)left)->before;
   const struct cost *b = ((const struct pair *)right)->before;

   if (a->group->key.kind != b->group->key.kind)
      return a->group->key.kind < b->group->key.kind ? -1 : 1;
   return (a->key.index > b->key.index) - (a->key.index < b->key.index);
}

void
pairs_match(struct costs *before, struct costs *after, pair_array *pairs)
{
   gt_array_foreach(row, &after->work.rows) {
      struct cost *cost = *row;
      const struct cost_group *group = find_group(before, cost->group);
      struct cost *earlier =
         group ? tally_find(&before->work, group->key.index, cost->key.name) : NULL;

      if (earlier)
         add_pair(pairs, earlier, cost);
   }
   match_edited_shaders(before, after, pairs);
   if (pairs->count)
      qsort(pairs->items, pairs->count, sizeof(struct pair), compare_units);
}
