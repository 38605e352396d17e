/* SPDX-License-Identifier: MIT */
#include "analysis/levels.h"

#include "analysis/compare_summary.h"
#include "analysis/sequential.h"
#include "output/content.h"
#include "tool.h"

#define WANTED_RADIUS log1p(DEFAULT_NOTABLE / 100)

struct levels {
   struct costs *costs;
   struct matching matching; /* with itself, which finds the rows */
   double risk;
};

static int
compare_totals(const void *left, const void *right)
{
   const struct cost *a = ((const struct match *)left)->after;
   const struct cost *b = ((const struct match *)right)->after;

   if (a->series.values.total != b->series.values.total)
      return order_of(b->series.values.total, a->series.values.total);
   return order_of(a->key.index, b->key.index);
}

static void
levels_init(struct levels *levels, struct costs *costs)
{
   levels->costs = costs;
   matching_init(&levels->matching, costs, costs);
   SORT_ARRAY(&levels->matching.rows, compare_totals);
   levels->risk = (1 - COMPARISON_CONFIDENCE) / (levels->matching.rows.count + 1);
}

static bool
is_open(const struct levels *levels, const struct cost *cost, struct estimate level)
{
   return level.high > WANTED_RADIUS && cost_is_major(cost, levels->costs);
}

uint32_t
levels_count_open(struct costs *costs)
{
   struct levels levels;
   uint32_t count = 0;

   levels_init(&levels, costs);
   gt_array_foreach(row, &levels.matching.rows)
      count += is_open(&levels, row->after,
                       estimate_level(&row->after->series, MEASURE_MEDIAN, levels.risk));
   matching_finish(&levels.matching);
   return count;
}

static struct value
bound_value(struct estimate level, double ratio)
{
   return IF(isfinite(ratio), NUMBER_VALUE(to_count(level.is * exp(ratio))));
}

static void
describe_total(struct document *document, const struct levels *levels)
{
   const struct estimate level =
      estimate_level(&levels->costs->totals, MEASURE_MEDIAN, levels->risk);
   const struct value low = bound_value(level, level.low), high = bound_value(level, level.high);
   char *text = format("%s", figure_of_ns(to_count(level.is)).chars);

   if (low.known)
      append(&text, " ", "(%s to %s)", figure_of_ns(low.number).chars,
             figure_of_ns(high.number).chars);
   document_add_fact(document, (struct column){NULL, "total GPU time", VALUE_TEXT},
                     TEXT_VALUE(text));
   document_add_fact(document, (struct column){"total_ns", NULL, VALUE_NS}, bound_value(level, 0));
   document_add_fact(document, (struct column){"total_low_ns", NULL, VALUE_NS}, low);
   document_add_fact(document, (struct column){"total_high_ns", NULL, VALUE_NS}, high);
   free(text);
}

/* Returns how many runs it needs, or 0. */
static uint32_t
add_row(struct table *table, const struct levels *levels, const struct match *row)
{
   const struct cost *cost = row->after;
   const uint32_t runs = levels->costs->run_count;
   const struct estimate level = estimate_level(&cost->series, MEASURE_MEDIAN, levels->risk);
   const struct value values[] = {
      bound_value(level, 0),
      bound_value(level, level.low),
      bound_value(level, level.high),
      NUMBER_VALUE(to_count((double)cost->series.values.count / runs)),
      NUMBER_VALUE(cost->series.values.total / runs),
      TEXT_VALUE(cost->group->key.name),
      TEXT_VALUE(cost->name),
      TEXT_VALUE(cost->size),
      IF(row->is_one_of_several, TEXT_VALUE(cost->sizes.count ? "all sizes" : cost->size)),
   };

   table_add_row(table, values);
   return is_open(levels, cost, level)
             ? sequential_count_for(WANTED_RADIUS, level.deviation, levels->risk,
                                    MAX2(runs + 1, MIN_ROUNDS))
             : 0;
}

void
describe_levels(struct document *document, struct costs *costs)
{
   static const struct column columns[] = {
      {"median_ns", "median", VALUE_NS},
      {"low_ns", "low", VALUE_NS},
      {"high_ns", "high", VALUE_NS},
      {"count", "count", VALUE_COUNT},
      {"total_ns", "total", VALUE_NS},
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"size", NULL, VALUE_TEXT},
      {NULL, "", VALUE_TEXT},
   };
   struct levels levels;
   uint32_t needed = 0;

   levels_init(&levels, costs);
   describe_total(document, &levels);

   struct table *table = ADD_TABLE(document, "work", "Work in one run", columns);
   gt_array_foreach(row, &levels.matching.rows) {
      const uint32_t own = add_row(table, &levels, row);
      needed = MAX2(needed, own);
   }

   document_add_fact(document, (struct column){"runs_needed", NULL, VALUE_COUNT},
                     IF(needed, NUMBER_VALUE(needed)));
   describe_warnings(document, costs);
   if (needed)
      document_add_caveat(
         document, "note: some times are unclear by more than %g%%; about %u runs would tell",
         DEFAULT_NOTABLE, needed);
   matching_finish(&levels.matching);
}
