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

/* Names */

static const struct cost_group *
find_group(struct costs *costs, const struct cost_group *like)
{
   const struct row_key *unit = tally_find(&costs->units, 0, like->unit);
   return unit ? tally_find(&costs->groups, unit->index, like->key.name) : NULL;
}

static struct cost *
find_namesake(struct costs *costs, const struct cost *like)
{
   const struct cost_group *group = find_group(costs, like->group);
   if (!group)
      return NULL;

   const uint64_t index = group->key.index;
   return tally_find(costs_names(costs, group->is_container), like->numbering ? ~index : index,
                     like->name);
}

/* A number that runs on one side runs on both. */
static void
fold_families(struct tally *names, struct costs *other)
{
   gt_array_foreach(row, &names->rows) {
      struct cost *cost = *row;
      const struct cost *namesake = cost->numbering ? find_namesake(other, cost) : NULL;

      cost->is_matched = false;
      cost->is_folded = (cost->numbering && cost->numbering->is_running) ||
                        (namesake && namesake->numbering->is_running);
   }
}

static void
add_match(match_array *matches, struct cost *before, struct cost *after)
{
   before->is_matched = after->is_matched = true;
   need_memory(gt_array_push(matches, (struct match){before, after}));
}

static void
match_equal_names(struct costs *before, struct tally *names, match_array *matches)
{
   gt_array_foreach(row, &names->rows) {
      struct cost *earlier = cost_stands_alone(*row) ? find_namesake(before, *row) : NULL;

      if (earlier && cost_stands_alone(earlier))
         add_match(matches, earlier, *row);
   }
}

/* Edited shaders */

/* The surest first. A caller's line comes late, since an edit above it moves it. */
enum clue {
   CLUE_HINT,
   CLUE_FUNCTION,
   CLUE_CALLER,
   CLUE_ORDER,
   CLUE_COUNT,
};

/* Unmatched work of each side that has the same clue, and the same name but for a shader's hash. */
struct kin {
   struct row_key key;
   GT_ARRAY(struct cost *) members[2];
   bool lacks_callers;
};

static void
add_kin(struct tally *tally, enum clue clue, unsigned side, struct cost *cost,
        const struct cost_group *group)
{
   const char *hash = find_shader_hash(cost->name);
   const char *text = clue == CLUE_ORDER ? "" : clue == CLUE_HINT ? cost->hint : cost->caller;
   if (cost->is_matched || !group || !hash || !text)
      return;

   const char *line = clue == CLUE_FUNCTION ? strrchr(text, ':') : NULL;
   char *key = format("%.*s#%.*s", (int)(hash - cost->name), cost->name,
                      (int)(line ? (size_t)(line - text) : strlen(text)), text);
   struct kin *kin = tally_get(tally, group->key.index, key, sizeof(*kin));

   need_memory(gt_array_push(&kin->members[side], cost));
   kin->lacks_callers |= !cost->caller;
   free(key);
}

static int
compare_callers(const void *left, const void *right)
{
   const struct cost *a = *(struct cost *const *)left, *b = *(struct cost *const *)right;
   const int order = strverscmp(a->caller, b->caller);

   return order ? order : order_of(a->key.index, b->key.index);
}

static void
finish_kin(void *row)
{
   for (unsigned side = 0; side < 2; side++)
      gt_array_finish(&((struct kin *)row)->members[side]);
}

/* Editing an unnamed shader changes its name. If as many came as went, they pair up in order. */
static void
match_edited_shaders(struct costs *before, struct costs *after, enum clue clue,
                     match_array *matches)
{
   struct tally tally = {0};

   gt_array_foreach(row, &before->work.rows)
      add_kin(&tally, clue, 0, *row, ((struct cost *)*row)->group);
   gt_array_foreach(row, &after->work.rows)
      add_kin(&tally, clue, 1, *row, find_group(before, ((struct cost *)*row)->group));

   gt_array_foreach(row, &tally.rows) {
      struct kin *kin = *row;
      const uint32_t count = kin->members[0].count;

      for (unsigned side = 0; side < 2 && clue != CLUE_ORDER && !kin->lacks_callers; side++)
         SORT_ARRAY(&kin->members[side], compare_callers);
      for (uint32_t i = 0; count == kin->members[1].count && i < count; i++)
         add_match(matches, kin->members[0].items[i], kin->members[1].items[i]);
   }
   tally_finish(&tally, finish_kin);
}

/* Sizes */

/* A name that has one size is its own row. */
static cost_array
list_sizes(const struct cost *whole)
{
   cost_array sizes = {0};

   gt_array_foreach(size, &whole->sizes)
      need_memory(gt_array_push(&sizes, *size));
   if (!sizes.count && !whole->has_more_sizes)
      need_memory(gt_array_push(&sizes, whole));
   return sizes;
}

static bool
is_rare(const struct cost *size, const struct cost *whole)
{
   return size->series.values.count < MIN_EXECUTIONS ||
          size->series.run_count < whole->series.run_count;
}

static void
remove_size(cost_array *sizes, uint32_t place)
{
   sizes->count--;
   memmove(sizes->items + place, sizes->items + place + 1,
           (sizes->count - place) * sizeof(const struct cost *));
}

/* Leaves in the lists those that found no partner. */
static void
pair_sizes(cost_array *was, cost_array *is, bool has_all, match_array *matches)
{
   for (uint32_t i = was->count; i-- > 0;) {
      const struct cost *before = was->items[i];

      for (uint32_t j = 0; j < is->count; j++) {
         const struct cost *after = is->items[j];
         if (strcmp(before->size ? before->size : "", after->size ? after->size : "") != 0)
            continue;

         need_memory(gt_array_push(matches, (struct match){before, after}));
         remove_size(was, i);
         remove_size(is, j);
         break;
      }
   }

   /* If as many came as went, a launch has grown, or a build has other options. */
   if (has_all && was->count == is->count) {
      for (uint32_t i = 0; i < was->count; i++)
         need_memory(gt_array_push(matches, (struct match){was->items[i], is->items[i]}));
      was->count = is->count = 0;
   }
}

static void
append_costs(cost_array *list, const cost_array *more)
{
   gt_array_foreach(cost, more)
      need_memory(gt_array_push(list, *cost));
}

/* Where the sizes do not account for all executions, all sizes together are compared as well. */
static void
split_by_size(struct matching *matching, struct match whole)
{
   const bool has_all = !whole.before->has_more_sizes && !whole.after->has_more_sizes;
   cost_array was = list_sizes(whole.before), is = list_sizes(whole.after);
   match_array pairs = {0};
   uint32_t kept = 0;

   pair_sizes(&was, &is, has_all, &pairs);
   gt_array_foreach(pair, &pairs) {
      if (!is_rare(pair->before, whole.before) && !is_rare(pair->after, whole.after))
         pairs.items[kept++] = *pair;
   }

   const bool needs_whole = !has_all || !kept || kept < pairs.count || (was.count && is.count);
   const bool has_several = kept + (needs_whole ? 1 : was.count + is.count) > 1;

   for (uint32_t i = 0; i < kept; i++)
      need_memory(
         gt_array_push(&matching->rows, (struct match){pairs.items[i].before, pairs.items[i].after,
                                                       has_several, needs_whole}));
   if (needs_whole) {
      whole.is_one_of_several = has_several;
      need_memory(gt_array_push(&matching->rows, whole));
   } else {
      append_costs(&matching->went, &was);
      append_costs(&matching->appeared, &is);
   }

   gt_array_finish(&pairs);
   gt_array_finish(&was);
   gt_array_finish(&is);
}

static void
list_unmatched(cost_array *list, const struct tally *names)
{
   gt_array_foreach(row, &names->rows) {
      const struct cost *cost = *row;

      if (!cost->is_matched && cost_stands_alone(cost))
         need_memory(gt_array_push(list, cost));
   }
}

void
matching_init(struct matching *matching, struct costs *before, struct costs *after)
{
   *matching = (struct matching){0};

   for (unsigned containers = 0; containers < 2; containers++) {
      fold_families(costs_names(before, containers), after);
      fold_families(costs_names(after, containers), before);
      match_equal_names(before, costs_names(after, containers), &matching->names);
   }
   for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
      match_edited_shaders(before, after, clue, &matching->names);

   gt_array_foreach(match, &matching->names)
      split_by_size(matching, *match);
   for (unsigned containers = 0; containers < 2; containers++) {
      list_unmatched(&matching->went, costs_names(before, containers));
      list_unmatched(&matching->appeared, costs_names(after, containers));
   }
}

void
matching_finish(struct matching *matching)
{
   gt_array_finish(&matching->names);
   gt_array_finish(&matching->rows);
   gt_array_finish(&matching->went);
   gt_array_finish(&matching->appeared);
}
