/* SPDX-License-Identifier: MIT */
#include "analysis/line_costs.h"

#include <math.h>
#include <string.h>

#include "tool.h"

/* So many lines of each version are aligned at once, and the first half of the result is kept. */
#define WINDOW 2048

/* Adding */

static bool
has_lines(const struct shader_cost *shader, const struct line_cost *lines, uint32_t count)
{
   if (shader->lines.count != count)
      return false;

   for (uint32_t i = 0; i < count; i++) {
      if (strcmp(shader->lines.items[i].text, lines[i].text) != 0)
         return false;
   }
   return true;
}

void
line_costs_add(struct line_costs *costs, const char *name, uint64_t entries,
               const struct line_cost *lines, uint32_t count)
{
   gt_array_foreach(shader, &costs->shaders) {
      if (strcmp(shader->name, name) == 0 && has_lines(shader, lines, count)) {
         shader->entries += entries;
         for (uint32_t i = 0; i < count; i++)
            shader->lines.items[i].cycles =
               add_counts(shader->lines.items[i].cycles, lines[i].cycles);
         return;
      }
   }

   struct shader_cost shader = {format("%s", name), entries};
   for (uint32_t i = 0; i < count; i++) {
      need_memory(gt_array_push(&shader.lines, lines[i]));
      gt_array_last(&shader.lines)->text = format("%s", lines[i].text);
   }
   need_memory(gt_array_push(&costs->shaders, shader));
}

void
line_costs_finish(struct line_costs *costs)
{
   gt_array_foreach(shader, &costs->shaders) {
      gt_array_foreach(line, &shader->lines)
         free(line->text);
      gt_array_finish(&shader->lines);
      free(shader->name);
   }
   gt_array_finish(&costs->shaders);
}

/* Aligning */

struct line_change {
   const char *shader;
   const struct line_cost *before, *after; /* one may be NULL */
   double before_cycles, after_cycles;     /* for each entry */
   uint32_t found;                         /* its place before sorting */
};

typedef GT_ARRAY(struct line_change) line_changes;

static double
mean_cycles(const struct shader_cost *shader, const struct line_cost *line)
{
   return line ? (double)line->cycles / (double)MAX2(shader->entries, 1) : 0;
}

static void
add_change(line_changes *changes, const struct shader_cost *shader, const struct line_cost *before,
           const struct line_cost *after)
{
   const struct line_change change = {
      .shader = shader->partner->name,
      .before = before,
      .after = after,
      .before_cycles = mean_cycles(shader, before),
      .after_cycles = mean_cycles(shader->partner, after),
      .found = changes->count,
   };

   if (change.before_cycles != change.after_cycles)
      need_memory(gt_array_push(changes, change));
}

static unsigned
likeness(const struct line_cost *a, const struct line_cost *b)
{
   return a->opcode != b->opcode ? 0 : strcmp(a->text, b->text) != 0 ? 2 : 3;
}

/* A part of each version, and the best sum of likenesses from each pair of lines to its end. */
struct alignment {
   const struct line_cost *before, *after;
   uint32_t before_count, after_count;
   uint16_t *scores;
};

static uint16_t *
score_at(const struct alignment *alignment, uint32_t before, uint32_t after)
{
   return &alignment->scores[(size_t)before * (alignment->after_count + 1) + after];
}

static void
fill_scores(struct alignment *alignment)
{
   alignment->scores = allocate((size_t)(alignment->before_count + 1) *
                                (alignment->after_count + 1) * sizeof(uint16_t));

   for (uint32_t i = alignment->before_count; i--;) {
      uint16_t *row = score_at(alignment, i, 0);
      const uint16_t *below = score_at(alignment, i + 1, 0);

      for (uint32_t j = alignment->after_count; j--;) {
         const unsigned paired =
            below[j + 1] + likeness(&alignment->before[i], &alignment->after[j]);
         const unsigned skipped = MAX2(below[j], row[j + 1]);

         row[j] = MAX2(paired, skipped);
      }
   }
}

/* Aligns some lines from `*before` and `*after` on, and moves both past them. */
static void
align_window(line_changes *changes, const struct shader_cost *shader, uint32_t *before,
             uint32_t *after)
{
   struct alignment window = {
      .before = shader->lines.items + *before,
      .after = shader->partner->lines.items + *after,
      .before_count = MIN2(shader->lines.count - *before, WINDOW),
      .after_count = MIN2(shader->partner->lines.count - *after, WINDOW),
   };
   uint32_t i = 0, j = 0;

   fill_scores(&window);
   while (i < window.before_count && j < window.after_count && MAX2(i, j) < WINDOW / 2) {
      const unsigned score = *score_at(&window, i, j);
      const unsigned own = likeness(&window.before[i], &window.after[j]);

      if (own && score == *score_at(&window, i + 1, j + 1) + own)
         add_change(changes, shader, &window.before[i++], &window.after[j++]);
      else if (score == *score_at(&window, i + 1, j))
         add_change(changes, shader, &window.before[i++], NULL);
      else
         add_change(changes, shader, NULL, &window.after[j++]);
   }
   free(window.scores);
   *before += i;
   *after += j;
}

static void
align(line_changes *changes, const struct shader_cost *shader)
{
   const struct line_cost *before = shader->lines.items, *after = shader->partner->lines.items;
   const uint32_t before_count = shader->lines.count, after_count = shader->partner->lines.count;
   uint32_t i = 0, j = 0;

   while (i < before_count && j < after_count) {
      if (strcmp(before[i].text, after[j].text) == 0)
         add_change(changes, shader, &before[i++], &after[j++]);
      else
         align_window(changes, shader, &i, &j);
   }
   while (i < before_count)
      add_change(changes, shader, &before[i++], NULL);
   while (j < after_count)
      add_change(changes, shader, NULL, &after[j++]);
}

/* Comparing */

static void
pair_by_name(struct line_costs *before, struct line_costs *after, bool needs_same_lines)
{
   gt_array_foreach(old, &before->shaders) {
      gt_array_foreach(new, &after->shaders) {
         if (!old->partner && !new->partner && strcmp(old->name, new->name) == 0 &&
             (!needs_same_lines || has_lines(old, new->lines.items, new->lines.count))) {
            old->partner = new;
            new->partner = old;
         }
      }
   }
}

/* Returns how many have no partner, and the last of them. */
static uint32_t
count_single(struct line_costs *costs, struct shader_cost **last)
{
   uint32_t count = 0;

   gt_array_foreach(shader, &costs->shaders) {
      if (!shader->partner) {
         *last = shader;
         count++;
      }
   }
   return count;
}

/* A pipeline with no name is called by its hash, which any edit changes. */
static void
pair_the_rest(struct line_costs *before, struct line_costs *after, struct document *document)
{
   struct shader_cost *old = NULL, *new = NULL;
   const uint32_t went = count_single(before, &old), appeared = count_single(after, &new);

   if (went == 1 && appeared == 1) {
      old->partner = new;
      new->partner = old;
      document_add_caveat(document, "lines: %s is taken for a new version of %s", new->name,
                          old->name);
   } else if (went || appeared) {
      document_add_caveat(
         document, "lines: %u x a shader that has traced waves only before, and %u x only after",
         went, appeared);
   }
}

static int
compare_changes(const void *a, const void *b)
{
   const struct line_change *first = a, *second = b;
   const double one = fabs(first->after_cycles - first->before_cycles);
   const double other = fabs(second->after_cycles - second->before_cycles);

   return one != other ? (one < other) - (one > other) : order_of(first->found, second->found);
}

static const struct column change_columns[] = {
   {"change_cycles", "change", VALUE_REAL},
   {"before_cycles", "before", VALUE_REAL},
   {"after_cycles", "after", VALUE_REAL},
   {"shader", "shader", VALUE_TEXT},
   {"before_offset", NULL, VALUE_COUNT},
   {"after_offset", NULL, VALUE_COUNT},
   {NULL, "offset", VALUE_ADDRESS},
   {"before_text", NULL, VALUE_TEXT},
   {"text", "text", VALUE_TEXT},
   {"remark", "", VALUE_TEXT},
};

static void
add_row(struct table *table, const struct line_change *change)
{
   const struct line_cost *before = change->before, *after = change->after;
   const struct line_cost *shown = after ? after : before;
   const struct value values[ARRAY_SIZE(change_columns)] = {
      REAL_VALUE(change->after_cycles - change->before_cycles),
      IF(before, REAL_VALUE(change->before_cycles)),
      IF(after, REAL_VALUE(change->after_cycles)),
      TEXT_VALUE(change->shader),
      IF(before, NUMBER_VALUE(before->offset)),
      IF(after, NUMBER_VALUE(after->offset)),
      NUMBER_VALUE(shown->offset),
      IF(before, TEXT_VALUE(before->text)),
      TEXT_VALUE(shown->text),
      IF(!before || !after, TEXT_VALUE(after ? "new" : "gone")),
   };
   table_add_row(table, values);
}

void
line_costs_compare(struct line_costs *before, struct line_costs *after, struct document *document)
{
   line_changes changes = {0};

   if (!before->shaders.count && !after->shaders.count)
      return;

   pair_by_name(before, after, true);
   pair_by_name(before, after, false);
   pair_the_rest(before, after, document);
   gt_array_foreach(shader, &before->shaders) {
      if (shader->partner)
         align(&changes, shader);
   }

   struct table *table = ADD_TABLE(
      document, "lines", "Lines that changed most, in cycles for each wave", change_columns);
   SORT_ARRAY(&changes, compare_changes);
   gt_array_foreach(change, &changes)
      add_row(table, change);
   gt_array_finish(&changes);
}
