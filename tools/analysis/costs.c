/* SPDX-License-Identifier: MIT */
#include <stdarg.h>
#include <string.h>

#include "analysis/samples.h"
#include "tool.h"

/* About 40,000 names of work, 20,000 of containers, and 10,000 sizes. */
#define WORK_BYTES (19u << 20)
#define CONTAINER_BYTES (10u << 20)
#define SIZE_BYTES (5u << 20)
#define TEXT_BYTES (4u << 20)
#define SMALL_TALLY_BYTES (4u << 10)

#define MAX_SIZES_OF_A_NAME 32

/* A family with more names may only use the first half of its tally. */
#define MODEST_FAMILY 16

struct costs *
costs_create(void)
{
   struct costs *costs = allocate(sizeof(*costs));

   costs->work.max_size = WORK_BYTES;
   costs->containers.max_size = CONTAINER_BYTES;
   costs->sizes.max_size = SIZE_BYTES;
   costs->texts.max_size = TEXT_BYTES;
   costs->frames.is_of_frames = true;
   return costs;
}

/* NULL for NULL. */
static const char *
keep_text(struct costs *costs, const char *text)
{
   const struct row_key *row =
      text ? tally_get_or_others(&costs->texts, 0, text, sizeof(*row)) : NULL;
   return row ? row->name : NULL;
}

/* Sizes */

static struct cost *
add_size_row(struct costs *costs, struct cost *whole, const char *size)
{
   struct cost *cost = tally_get(&costs->sizes, (uintptr_t)whole, size, sizeof(*cost));

   cost->group = whole->group;
   cost->name = whole->name;
   cost->size = *size ? cost->key.name : NULL;
   need_memory(gt_array_push(&whole->sizes, cost));
   return cost;
}

/* Comes before the name's own row has the execution. Most names have one size, and need no more. */
static void
add_to_size(struct costs *costs, struct cost *whole, const char *size, uint64_t value)
{
   const bool has_one = !whole->sizes.count && !whole->has_more_sizes;
   const char *first = whole->size ? whole->size : "";
   if (has_one && strcmp(size, first) == 0)
      return;

   struct cost *cost = tally_find(&costs->sizes, (uintptr_t)whole, size);
   whole->size = NULL;
   whole->has_more_sizes |= !cost && (whole->sizes.count == MAX_SIZES_OF_A_NAME ||
                                      costs->sizes.size >= costs->sizes.max_size);

   if (!cost && !whole->has_more_sizes) {
      if (has_one)
         series_copy(&add_size_row(costs, whole, first)->series, &costs->pools, &whole->series);
      cost = add_size_row(costs, whole, size);
   }
   if (cost)
      series_add(&cost->series, &costs->pools, value);
}

/* Names */

static void
add_to_name(struct costs *costs, struct cost *cost, const struct cost_group *group,
            const struct costed_execution *execution)
{
   if (!cost->group) {
      cost->group = group;
      cost->name = cost->key.name;
      cost->size = keep_text(costs, execution->size);
      cost->hint = keep_text(costs, execution->hint);
      cost->caller = keep_text(costs, execution->caller);
   } else {
      add_to_size(costs, cost, execution->size ? execution->size : "", execution->cost);
   }
   series_add(&cost->series, &costs->pools, execution->cost);
}

static struct cost *
find_family(struct tally *names, const struct cost_group *group, const char *name)
{
   char *pattern = numbering_pattern(name);
   struct cost *family =
      pattern ? tally_get_within(names, ~(uint64_t)group->key.index, pattern, sizeof(*family))
              : NULL;

   if (family && !family->numbering)
      family->numbering = allocate(sizeof(*family->numbering));
   free(pattern);
   return family;
}

/* NULL if only the family is to count it. */
static struct cost *
add_member(struct tally *names, const struct cost_group *group, const char *name,
           struct cost *family)
{
   struct numbering *numbering = family->numbering;

   numbering->is_running |=
      names->size >= names->max_size / (numbering->names < MODEST_FAMILY ? 1 : 2);
   if (numbering->is_running)
      return NULL;

   struct cost *cost = tally_get(names, group->key.index, name, sizeof(*cost));
   cost->family = family;
   return cost;
}

void
costs_add_execution(struct costs *costs, const struct costed_execution *execution)
{
   const struct row_key *unit = tally_get(&costs->units, 0, execution->unit, sizeof(*unit));
   struct cost_group *group =
      tally_get(&costs->groups, unit->index, execution->group, sizeof(*group));
   uint64_t *sum = execution->is_container ? &costs->container_sum : &costs->work_sum;

   *sum = add_counts(*sum, execution->cost);
   costs->unit = group->unit = unit->name;
   group->is_container = execution->is_container;

   struct tally *names = costs_names(costs, group->is_container);
   struct cost *cost = tally_find(names, group->key.index, execution->name);
   struct cost *family = cost ? cost->family : NULL;

   if (!cost && execution->may_be_numbered)
      family = find_family(names, group, execution->name);
   if (!cost)
      cost = family ? add_member(names, group, execution->name, family)
                    : tally_get_or_others(names, group->key.index, execution->name, sizeof(*cost));

   if (family)
      add_to_name(costs, family, group, execution);
   if (family && family->numbering->is_running)
      return;
   if (family)
      numbering_add(family->numbering, &cost->mark, costs->run_count, execution->process);
   add_to_name(costs, cost, group, execution);
}

void
costs_add(struct costs *costs, const char *group, const char *name, const char *unit, uint64_t cost)
{
   costs_add_execution(costs, &(struct costed_execution){group, name, unit, cost});
}

void
costs_add_container(struct costs *costs, const char *group, const char *name, const char *unit,
                    uint64_t cost)
{
   costs_add_execution(costs, &(struct costed_execution){group, name, unit, cost, true});
}

/* The run as a whole */

void
costs_add_steady_frame(struct costs *costs, uint64_t ns)
{
   series_add(&costs->frames, &costs->pools, ns);
}

void
costs_set_total(struct costs *costs, uint64_t cost)
{
   series_add(&costs->totals, &costs->pools, cost);
}

void
costs_set_peak_memory(struct costs *costs, uint64_t bytes)
{
   series_add(&costs->peak_memory, &costs->pools, bytes);
}

void
costs_add_setting(struct costs *costs, const char *key, const char *value)
{
   struct setting *setting = tally_get(&costs->settings, 0, key, sizeof(*setting));

   setting->values.max_size = SMALL_TALLY_BYTES;
   tally_get_or_others(&setting->values, 0, value, sizeof(struct row_key));
}

void
costs_mark_as_software(struct costs *costs)
{
   costs->is_software = true;
}

void
costs_add_core_use(struct costs *costs, struct core_use use)
{
   costs->core_use.cpu_ns = add_counts(costs->core_use.cpu_ns, use.cpu_ns);
   costs->core_use.work_ns = add_counts(costs->core_use.work_ns, use.work_ns);
   costs->core_use.is_of_more = use.is_of_more;
}

void
costs_add_warning(struct costs *costs, const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   char *text = format_list(format, arguments);
   va_end(arguments);

   tally_get(&costs->warnings, 0, text, sizeof(struct row_key));
   free(text);
}

static bool
end_run_of_rows(struct costs *costs, struct tally *tally)
{
   bool has_work = false;

   gt_array_foreach(row, &tally->rows) {
      struct cost *cost = *row;

      has_work |= cost->series.current.count > 0;
      series_end_run(&cost->series, &costs->pools, costs->run_count);
      if (cost->numbering)
         numbering_end_run(cost->numbering, cost->group->is_container);
   }
   return has_work;
}

bool
costs_end_run(struct costs *costs)
{
   const bool has_work = end_run_of_rows(costs, &costs->work);
   const bool has_containers = end_run_of_rows(costs, &costs->containers);

   end_run_of_rows(costs, &costs->sizes);
   if (!costs->totals.current.count)
      costs_set_total(costs, has_work ? costs->work_sum : costs->container_sum);
   series_end_run(&costs->totals, &costs->pools, costs->run_count);
   series_end_run(&costs->peak_memory, &costs->pools, costs->run_count);
   series_end_run(&costs->frames, &costs->pools, costs->run_count);

   bin_pool_finish(&costs->pools.current);
   costs->work_sum = costs->container_sum = 0;
   costs->run_count++;
   return has_work || has_containers;
}

static void
finish_cost(void *row)
{
   struct cost *cost = row;

   series_finish(&cost->series);
   gt_array_finish(&cost->sizes);
   free(cost->numbering);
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
   bin_pool_finish(&costs->pools.ended);
   bin_pool_finish(&costs->pools.current);
   series_finish(&costs->totals);
   series_finish(&costs->peak_memory);
   series_finish(&costs->frames);

   tally_finish(&costs->work, finish_cost);
   tally_finish(&costs->containers, finish_cost);
   tally_finish(&costs->sizes, finish_cost);
   tally_finish(&costs->settings, finish_setting);
   tally_finish(&costs->groups, NULL);
   tally_finish(&costs->units, NULL);
   tally_finish(&costs->texts, NULL);
   tally_finish(&costs->warnings, NULL);
   free(costs);
}
