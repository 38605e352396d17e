/* SPDX-License-Identifier: MIT */
#include "analysis/compare.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "analysis/match.h"
#include "tool.h"

/* In percent. Below the first, work is the same; and below the second, noise is not worth a word.
 */
#define LEAST_CHANGE 1.0
#define DEFAULT_NOTABLE 5.0

enum change_verdict {
   VERDICT_SAME,
   VERDICT_UNCLEAR,
   VERDICT_FASTER,
   VERDICT_SLOWER,
   VERDICT_COUNT,
};

static const char *const verdict_names[VERDICT_COUNT] = {"same", "unclear", "faster", "slower"};

struct change {
   const struct pair *pair;
   enum measure measure;
   enum change_verdict verdict;
   bool is_regression;
};

struct judge {
   double limit;
   uint32_t verdicts[VERDICT_COUNT];
   uint32_t regressions, doubts;
   bool has_few_counts;
};

/* Verdicts */

static double
percent_of(const struct pair *pair, enum measure measure)
{
   const double was = fmax((double)pair->was[measure], 1), is = fmax((double)pair->is[measure], 1);
   return 100 * (is - was) / was;
}

static struct change
judge_by(const struct pair *pair, enum measure measure, double limit)
{
   const double percent = percent_of(pair, measure);
   struct change change = {pair, measure, VERDICT_SAME};

   if (fabs(pair->ratio[measure]) > pair->noise[measure] &&
       fabs(percent) > fmin(limit, LEAST_CHANGE))
      change.verdict = percent > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
   else if (fabs(percent) > (isfinite(limit) ? limit : DEFAULT_NOTABLE))
      change.verdict = VERDICT_UNCLEAR;

   change.is_regression = change.verdict == VERDICT_SLOWER && percent > limit;
   return change;
}

/* The fast end speaks for the work, unless the mean is sure of something graver. */
static struct change
judge_pair(const struct pair *pair, double limit)
{
   const struct change fast = judge_by(pair, MEASURE_P5, limit);
   const struct change mean = judge_by(pair, MEASURE_MEAN, limit);

   if (mean.is_regression != fast.is_regression)
      return mean.is_regression ? mean : fast;
   if (mean.verdict == fast.verdict && mean.verdict >= VERDICT_FASTER)
      return fabs(pair->ratio[MEASURE_MEAN]) > 2 * fabs(pair->ratio[MEASURE_P5]) ? mean : fast;
   return mean.verdict > MAX2(fast.verdict, VERDICT_UNCLEAR) ? mean : fast;
}

static int
compare_gravity(const void *left, const void *right)
{
   const struct change *a = left, *b = right;
   const int ranks[] = {a->is_regression + (a->verdict >= VERDICT_FASTER),
                        b->is_regression + (b->verdict >= VERDICT_FASTER)};
   const uint64_t totals[] = {a->pair->after->values.total, b->pair->after->values.total};

   if (ranks[0] != ranks[1])
      return ranks[1] - ranks[0];
   return totals[0] != totals[1] ? (totals[0] < totals[1] ? 1 : -1)
                                 : (a->pair > b->pair) - (a->pair < b->pair);
}

/* Tables */

static char *
remark_on(const struct change *change)
{
   const struct cost *before = change->pair->before, *after = change->pair->after;
   const double counts[] = {(double)before->values.count / before->run_count,
                            (double)after->values.count / after->run_count};
   char *remark = format("%s", change->measure == MEASURE_MEAN ? "by the mean" : "");

   if (strcmp(before->key.name, after->key.name) != 0)
      append(&remark, "; ", "was %s", before->key.name);
   if (fabs(counts[1] - counts[0]) >= 0.5)
      append(&remark, "; ", "count %.0f, then %.0f", counts[0], counts[1]);
   return remark;
}

static void
add_change(struct table *table, const struct change *change)
{
   const struct pair *pair = change->pair;
   const struct distribution *before = &pair->before->values, *after = &pair->after->values;
   const enum measure measure = change->measure;
   const double noise = copysign(pair->noise[measure], pair->ratio[measure]);
   char *remark = remark_on(change);

   const struct value values[] = {
      NUMBER_VALUE(pair->was[measure]),
      NUMBER_VALUE(pair->is[measure]),
      REAL_VALUE(percent_of(pair, measure) / 100),
      isfinite(noise) ? REAL_VALUE(fabs(expm1(noise))) : NO_VALUE,
      TEXT_VALUE(measure == MEASURE_MEAN ? "mean" : "p5"),
      TEXT_VALUE(pair->before->group->unit),
      NUMBER_VALUE(before->count),
      NUMBER_VALUE(after->count),
      NUMBER_VALUE(distribution_median(before)),
      NUMBER_VALUE(distribution_median(after)),
      NUMBER_VALUE(before->total),
      NUMBER_VALUE(after->total),
      NUMBER_VALUE(change->is_regression),
      TEXT_VALUE(verdict_names[change->verdict]),
      TEXT_VALUE(change->is_regression ? "REGRESSION" : verdict_names[change->verdict]),
      TEXT_VALUE(pair->after->group->key.name),
      TEXT_VALUE(pair->before->key.name),
      TEXT_VALUE(pair->after->key.name),
      *remark ? TEXT_VALUE(remark) : NO_VALUE,
   };
   table_add_row(table, values);
   free(remark);
}

/* clang-format off */
#define CHANGE_COLUMNS(type) {                                                                     \
   {"before", "before", type},                                                                     \
   {"after", "after", type},                                                                       \
   {"change", "change", VALUE_CHANGE},                                                             \
   {"noise", "noise", VALUE_MARGIN},                                                               \
   {"measure", NULL, VALUE_TEXT},                                                                  \
   {"unit", NULL, VALUE_TEXT},                                                                     \
   {"count_before", NULL, VALUE_COUNT},                                                            \
   {"count_after", "count", VALUE_COUNT},                                                          \
   {"median_before", NULL, type},                                                                  \
   {"median_after", NULL, type},                                                                   \
   {"total_before", NULL, type},                                                                   \
   {"total_after", "total", type},                                                                 \
   {"regression", NULL, VALUE_FLAG},                                                               \
   {"verdict", NULL, VALUE_TEXT},                                                                  \
   {NULL, "verdict", VALUE_TEXT},                                                                  \
   {"stage", "stage", VALUE_TEXT},                                                                 \
   {"name_before", NULL, VALUE_TEXT},                                                              \
   {"name", "name", VALUE_TEXT},                                                                   \
   {NULL, "", VALUE_TEXT},                                                                         \
}
/* clang-format on */

static struct table *
add_changes_table(struct document *document, const char *unit)
{
   static const struct column times[] = CHANGE_COLUMNS(VALUE_NS);
   static const struct column counts[] = CHANGE_COLUMNS(VALUE_COUNT);
   const bool is_time = strcmp(unit, "ns") == 0;

   char *title = format("%s of one execution (5th percentile)", is_time ? "Time" : unit);
   *title = (char)toupper((unsigned char)*title);
   struct table *table =
      document_add_table(document, "changes", title, is_time ? times : counts, ARRAY_SIZE(times));
   free(title);
   return table;
}

static void
describe_changes(struct document *document, struct judge *judge, struct pair *pairs, uint32_t count)
{
   struct table *table = add_changes_table(document, pairs->before->group->unit);
   struct change *changes = allocate(count * sizeof(*changes));

   pairs_estimate_noise(pairs, count);
   for (uint32_t i = 0; i < count; i++)
      changes[i] = judge_pair(&pairs[i], judge->limit);
   qsort(changes, count, sizeof(*changes), compare_gravity);

   for (const struct change *change = changes; change < changes + count; change++) {
      const struct pair *pair = change->pair;

      add_change(table, change);
      judge->verdicts[change->verdict]++;
      judge->regressions += change->is_regression;
      judge->doubts += change->verdict == VERDICT_UNCLEAR && pair->ratio[change->measure] > 0;
      judge->has_few_counts |= isnan(pair->jitter) && pair->noise[MEASURE_MEAN] == 0;
   }
   free(changes);
}

static int
compare_totals(const void *left, const void *right)
{
   const struct cost *a = left, *b = right;

   if (a->values.total != b->values.total)
      return a->values.total < b->values.total ? 1 : -1;
   return (a->key.index > b->key.index) - (a->key.index < b->key.index);
}

static uint32_t
describe_unmatched(struct document *document, const char *key, const char *title,
                   struct costs *costs)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT}, {"total", NULL, VALUE_COUNT}, {"unit", NULL, VALUE_TEXT},
      {NULL, "total", VALUE_NS},       {NULL, "cost", VALUE_COUNT},  {NULL, "unit", VALUE_TEXT},
      {"stage", "stage", VALUE_TEXT},  {"name", "name", VALUE_TEXT},
   };
   struct table *table = document_add_table(document, key, title, columns, ARRAY_SIZE(columns));
   uint32_t count = 0;

   tally_sort(&costs->work, compare_totals);
   gt_array_foreach(row, &costs->work.rows) {
      const struct cost *cost = *row;
      if (cost->is_matched)
         continue;

      const struct value total = NUMBER_VALUE(cost->values.total);
      const struct value unit = TEXT_VALUE(cost->group->unit);
      const bool is_time = strcmp(unit.text, "ns") == 0;

      table_add_row(table,
                    (struct value[]){NUMBER_VALUE(cost->values.count), total, unit,
                                     is_time ? total : NO_VALUE, is_time ? NO_VALUE : total,
                                     is_time ? NO_VALUE : unit, TEXT_VALUE(cost->group->key.name),
                                     TEXT_VALUE(cost->key.name)});
      count++;
   }
   return count;
}

/* Circumstances */

static int
compare_names(const void *left, const void *right)
{
   return strcmp(((const struct row_key *)left)->name, ((const struct row_key *)right)->name);
}

static char *
list_values(struct costs *costs, const char *key)
{
   struct setting *setting = tally_find(&costs->settings, 0, key);
   char *list = format("%s", setting ? "" : "none recorded");

   if (setting) {
      tally_sort(&setting->values, compare_names);
      gt_array_foreach(row, &setting->values.rows)
         append(&list, " + ", "%s", ((const struct row_key *)*row)->name);
   }
   return list;
}

static void
warn_of_setting(struct document *document, struct costs *before, struct costs *after,
                const char *key)
{
   char *was = list_values(before, key), *is = list_values(after, key);

   if (strcmp(was, is) != 0)
      document_add_caveat(document, "warning: the %s differs: %s, then %s", key, was, is);
   free(was);
   free(is);
}

static void
warn_of_circumstances(struct document *document, struct costs *before, struct costs *after)
{
   gt_array_foreach(row, &before->settings.rows)
      warn_of_setting(document, before, after, ((const struct row_key *)*row)->name);
   gt_array_foreach(row, &after->settings.rows) {
      const char *key = ((const struct row_key *)*row)->name;
      if (!tally_find(&before->settings, 0, key))
         warn_of_setting(document, before, after, key);
   }

   gt_array_foreach(warning, &before->warnings)
      document_add_caveat(document, "warning: %s", *warning);
   gt_array_foreach(warning, &after->warnings)
      document_add_caveat(document, "warning: %s", *warning);
   if (before->work.overflowed || after->work.overflowed)
      document_add_caveat(document,
                          "warning: there are too many names, so the later ones share the "
                          "row " TALLY_OTHERS "; --name can pick them out");
}

static void
conclude(struct document *document, const struct judge *judge, uint32_t appeared, uint32_t went)
{
   const uint32_t *verdicts = judge->verdicts;
   char *result = format("%u slower, %u faster, %u unclear, %u the same; %u appeared, %u went",
                         verdicts[VERDICT_SLOWER], verdicts[VERDICT_FASTER],
                         verdicts[VERDICT_UNCLEAR], verdicts[VERDICT_SAME], appeared, went);

   if (isfinite(judge->limit))
      append(&result, "; ", "%u regression%s above %g%%", judge->regressions,
             judge->regressions == 1 ? "" : "s", judge->limit);
   document_add_fact(document, (struct column){NULL, "result", VALUE_TEXT}, TEXT_VALUE(result));
   document_add_fact(document, (struct column){"limit", NULL, VALUE_SHARE},
                     REAL_VALUE(judge->limit / 100));
   document_add_fact(document, (struct column){"regressions", NULL, VALUE_COUNT},
                     NUMBER_VALUE(judge->regressions));
   free(result);

   if (judge->doubts)
      document_add_caveat(document, "note: an unclear change is within its noise, or has too few "
                                    "executions; more runs can settle it: A1 A2 A3 --vs B1 B2 B3");
   if (judge->has_few_counts)
      document_add_caveat(document, "note: work with fewer than three executions has no measured "
                                    "noise, and its count is taken as exact");
}

struct comparison
costs_compare(struct costs *before, struct costs *after, double limit, struct document *document)
{
   struct judge judge = {limit};
   pair_array pairs = {0};

   pairs_match(before, after, &pairs);
   if (!pairs.count)
      add_changes_table(document, "ns");
   for (uint32_t first = 0, end = 0; first < pairs.count; first = end) {
      const char *unit = pairs.items[first].before->group->unit;

      while (end < pairs.count && pairs.items[end].before->group->unit == unit)
         end++;
      describe_changes(document, &judge, pairs.items + first, end - first);
   }

   const uint32_t appeared = describe_unmatched(document, "appeared", "Appeared", after);
   const uint32_t went = describe_unmatched(document, "went", "Went", before);
   line_costs_compare(&before->lines, &after->lines, document);
   warn_of_circumstances(document, before, after);
   conclude(document, &judge, appeared, went);

   const struct comparison comparison = {pairs.count, judge.regressions};
   gt_array_finish(&pairs);
   return comparison;
}
