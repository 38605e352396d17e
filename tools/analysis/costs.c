/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <stdarg.h>

#include "analysis/samples.h"
#include "tool.h"

#define WORK_BYTES (24u << 20) /* about 40,000 names */
#define SETTING_BYTES (4u << 10)

struct costs *
costs_create(void)
{
   struct costs *costs = allocate(sizeof(*costs));
   costs->work.max_size = WORK_BYTES;
   return costs;
}

static void
add_to_chunk(struct cost *cost, uint64_t value)
{
   cost->open_sum += (double)value;
   if (++cost->open_count >> cost->chunk_shift == 0)
      return;

   cost->chunks[cost->chunk_count++] = (float)(cost->open_sum / (double)cost->open_count);
   cost->open_sum = 0;
   cost->open_count = 0;

   if (cost->chunk_count == MAX_CHUNKS) {
      cost->chunk_count /= 2;
      cost->chunk_shift++;
      for (size_t i = 0; i < cost->chunk_count; i++)
         cost->chunks[i] = (cost->chunks[2 * i] + cost->chunks[2 * i + 1]) / 2;
   }
}

static struct cost_group *
add(struct costs *costs, const char *group_name, const char *name, const char *unit_name,
    uint64_t value)
{
   const struct row_key *unit = tally_get(&costs->units, 0, unit_name, sizeof(*unit));
   struct cost_group *group = tally_get(&costs->groups, unit->index, group_name, sizeof(*group));
   struct cost *cost = tally_get_or_others(&costs->work, group->key.index, name, sizeof(*cost));

   group->unit = unit->name;
   cost->group = group;
   distribution_add(&cost->values, &costs->pool, value);
   add_to_chunk(cost, value);
   if (!cost->run_least || value < cost->run_least)
      cost->run_least = MAX2(value, 1);
   return group;
}

void
costs_add(struct costs *costs, const char *group, const char *name, const char *unit, uint64_t cost)
{
   add(costs, group, name, unit, cost);
}

void
costs_add_container(struct costs *costs, const char *group, const char *name, const char *unit,
                    uint64_t cost)
{
   add(costs, group, name, unit, cost)->is_container = true;
}

bool
costs_end_run(struct costs *costs)
{
   bool any = false;

   gt_array_foreach(row, &costs->work.rows) {
      struct cost *cost = *row;
      if (!cost->run_least)
         continue;

      const double least = log((double)cost->run_least);
      cost->run_count++;
      cost->run_sum += least;
      cost->run_squares += least * least;
      cost->run_least = 0;
      any = true;
   }
   return any;
}

void
costs_add_setting(struct costs *costs, const char *key, const char *value)
{
   struct setting *setting = tally_get(&costs->settings, 0, key, sizeof(*setting));

   setting->values.max_size = SETTING_BYTES;
   tally_get_or_others(&setting->values, 0, value, sizeof(struct row_key));
}

void
costs_add_warning(struct costs *costs, const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   need_memory(gt_array_push(&costs->warnings, format_list(format, arguments)));
   va_end(arguments);
}

static void
finish_setting(void *row)
{
   tally_finish(&((struct setting *)row)->values, NULL);
}

struct line_costs *
costs_lines(struct costs *costs)
{
   return &costs->lines;
}

void
costs_destroy(struct costs *costs)
{
   line_costs_finish(&costs->lines);
   bin_pool_finish(&costs->pool);
   tally_finish(&costs->work, NULL);
   tally_finish(&costs->groups, NULL);
   tally_finish(&costs->units, NULL);
   tally_finish(&costs->settings, finish_setting);
   gt_array_foreach(warning, &costs->warnings)
      free(*warning);
   gt_array_finish(&costs->warnings);
   free(costs);
}
