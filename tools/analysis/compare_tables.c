/* SPDX-License-Identifier: MIT */
#include "analysis/compare_tables.h"

#include <ctype.h>
#include <string.h>

#include "analysis/compare_summary.h"
#include "analysis/sequential.h"
#include "output/content.h"
#include "tool.h"

/* A longer one would hide the rest of its row. */
#define MAX_SHOWN_SIZE 120

static const char *
measure_name(enum measure measure, const struct cost_series *series)
{
   if (measure == MEASURE_CORE_TIME)
      return "core time";
   if (measure == MEASURE_SLOW)
      return series->is_of_frames ? "p99" : "p95";
   return measure == MEASURE_FAST ? "p5" : measure == MEASURE_MEAN ? "mean" : "median";
}

static struct value
bound_value(double ratio)
{
   return IF(isfinite(ratio), REAL_VALUE(expm1(ratio)));
}

static struct value
change_value(struct estimate estimate)
{
   return REAL_VALUE((estimate.is - estimate.was) / estimate.was);
}

static struct value
runs_value(const struct judgement *judgement)
{
   return IF(judgement->runs_needed, NUMBER_VALUE(judgement->runs_needed));
}

static void
remark_on_runs(char **remark, const struct judgement *judgement)
{
   if (judgement->runs_needed == SEQUENTIAL_MAX_COUNT)
      append(remark, "; ", "too close to call");
   else if (judgement->runs_needed)
      append(remark, "; ", "needs about %u runs", judgement->runs_needed);
}

static void
remark_on_size(char **remark, const char *prefix, const char *size)
{
   const int length = size ? (int)gt_text_prefix(size, MAX_SHOWN_SIZE) : 0;

   if (size)
      append(remark, "; ", "%s%.*s%s", prefix, length, size, size[length] ? "..." : "");
}

static const char *
skip_common_parts(const char *size, const char *other)
{
   const char *rest = size;

   for (size_t i = 0; size[i] && size[i] == other[i]; i++) {
      if (size[i] == ' ' && i && size[i - 1] == ',')
         rest = size + i + 1;
   }
   return rest;
}

/* Executions */

static char *
remark_on(const struct change *change)
{
   const struct cost *before = change->match.before, *after = change->match.after;
   const double counts[] = {(double)before->series.values.count / before->series.run_count,
                            (double)after->series.values.count / after->series.run_count};
   const bool is_resized = before->size && after->size && strcmp(before->size, after->size) != 0;
   const enum measure measure = change->judgement.measure;
   char *remark = format("%s", "");

   if (change->match.is_one_of_several && (before->sizes.count || after->sizes.count))
      append(&remark, "; ", "all sizes");
   else if (change->match.is_one_of_several || is_resized)
      remark_on_size(&remark, "", after->size);
   if (is_resized)
      remark_on_size(&remark, "was ", skip_common_parts(before->size, after->size));

   if (measure != MEASURE_FAST)
      append(&remark, "; ", "by the %s", measure_name(measure, &after->series));
   if (strcmp(before->name, after->name) != 0)
      append(&remark, "; ", "was %s", before->name);
   if (fabs(counts[1] - counts[0]) >= 0.5)
      append(&remark, "; ", "count %.0f, then %.0f", counts[0], counts[1]);
   remark_on_runs(&remark, &change->judgement);
   return remark;
}

/* How much of the change is not sure, as a share of the cost before. */
static struct value
noise_value(struct estimate estimate)
{
   const double noise = estimate.ratio - (estimate.ratio >= 0 ? estimate.low : estimate.high);

   return IF(isfinite(noise), REAL_VALUE(fabs(expm1(noise))));
}

static void
add_change(struct table *table, const struct change *change, bool is_gated)
{
   const struct cost *before = change->match.before, *after = change->match.after;
   const struct distribution *was = &before->series.values, *is = &after->series.values;
   const struct judgement *judgement = &change->judgement;
   const struct estimate estimate = judgement->estimate;
   const bool fails = is_gated && judgement->is_above;
   char *remark = remark_on(change);

   const struct value values[] = {
      NUMBER_VALUE(to_count(estimate.was)),
      NUMBER_VALUE(to_count(estimate.is)),
      change_value(estimate),
      noise_value(estimate),
      bound_value(estimate.low),
      bound_value(estimate.high),
      TEXT_VALUE(measure_name(judgement->measure, &after->series)),
      TEXT_VALUE(before->group->unit),
      NUMBER_VALUE(was->count),
      NUMBER_VALUE(is->count),
      NUMBER_VALUE(distribution_median(was)),
      NUMBER_VALUE(distribution_median(is)),
      NUMBER_VALUE(was->total),
      NUMBER_VALUE(is->total),
      NUMBER_VALUE(fails),
      TEXT_VALUE(verdict_name(judgement->verdict)),
      TEXT_VALUE(fails ? "REGRESSION" : verdict_name(judgement->verdict)),
      TEXT_VALUE(after->group->key.name),
      TEXT_VALUE(before->name),
      TEXT_VALUE(after->name),
      IF(*remark, TEXT_VALUE(remark)),
      TEXT_VALUE(before->size),
      TEXT_VALUE(after->size),
      bound_value(estimate.low),
      bound_value(estimate.high),
      runs_value(judgement),
   };
   table_add_row(table, values);
   free(remark);
}

/* clang-format off */
#define CHANGE_COLUMNS(type) {                                                                     \
   {"before", "before", type},                                                                     \
   {"after", "after", type},                                                                       \
   {"change", "change", VALUE_CHANGE},                                                             \
   {"noise", NULL, VALUE_MARGIN},                                                                  \
   {NULL, "low", VALUE_CHANGE},                                                                    \
   {NULL, "high", VALUE_CHANGE},                                                                   \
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
   {"size_before", NULL, VALUE_TEXT},                                                              \
   {"size", NULL, VALUE_TEXT},                                                                     \
   {"low", NULL, VALUE_CHANGE},                                                                    \
   {"high", NULL, VALUE_CHANGE},                                                                   \
   {"runs_needed", NULL, VALUE_COUNT},                                                             \
}
/* clang-format on */

static void
describe_changes(struct document *document, const struct comparison *comparison)
{
   static const struct column times[] = CHANGE_COLUMNS(VALUE_NS);
   static const struct column counts[] = CHANGE_COLUMNS(VALUE_COUNT);
   const bool is_time = comparison->machine.is_time;

   char *title =
      format("%s of one execution (5th percentile)", is_time ? "Time" : comparison->before->unit);
   *title = (char)toupper((unsigned char)*title);
   struct table *table =
      document_add_table(document, "changes", title, is_time ? times : counts, ARRAY_SIZE(times));

   gt_array_foreach(change, &comparison->changes)
      add_change(table, change, comparison_has_gate(comparison, GATE_EXECUTION));
   free(title);
}

/* Work that only one side has */

static int
compare_totals(const void *left, const void *right)
{
   const struct cost *a = *(const struct cost *const *)left;
   const struct cost *b = *(const struct cost *const *)right;

   if (a->series.values.total != b->series.values.total)
      return order_of(b->series.values.total, a->series.values.total);
   return order_of(a->key.index, b->key.index);
}

static void
add_unmatched(struct table *table, const struct cost *cost)
{
   const struct value total = NUMBER_VALUE(cost->series.values.total);
   const struct value unit = TEXT_VALUE(cost->group->unit);
   const bool is_time = strcmp(unit.text, "ns") == 0;
   char *remark = format("%s", "");

   if (cost->name != cost->key.name)
      remark_on_size(&remark, "", cost->size);

   const struct value values[] = {
      NUMBER_VALUE(cost->series.values.count),
      total,
      unit,
      IF(is_time, total),
      IF(!is_time, total),
      IF(!is_time, unit),
      TEXT_VALUE(cost->group->key.name),
      TEXT_VALUE(cost->name),
      TEXT_VALUE(cost->size),
      IF(*remark, TEXT_VALUE(remark)),
   };
   table_add_row(table, values);
   free(remark);
}

static void
describe_unmatched(struct document *document, const char *key, const char *title,
                   const cost_array *list)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT}, {"total", NULL, VALUE_COUNT}, {"unit", NULL, VALUE_TEXT},
      {NULL, "total", VALUE_NS},       {NULL, "cost", VALUE_COUNT},  {NULL, "unit", VALUE_TEXT},
      {"stage", "stage", VALUE_TEXT},  {"name", "name", VALUE_TEXT}, {"size", NULL, VALUE_TEXT},
      {NULL, "", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, key, title, columns);
   cost_array sorted = {0};

   gt_array_foreach(cost, list)
      need_memory(gt_array_push(&sorted, *cost));
   SORT_ARRAY(&sorted, compare_totals);
   gt_array_foreach(cost, &sorted)
      add_unmatched(table, *cost);
   gt_array_finish(&sorted);
}

/* The other gates */

static char *
subject_of(const struct comparison *comparison, const struct gate_check *check)
{
   switch (check->gate) {
   case GATE_TOTAL:
      return format("%s", total_title(comparison));
   case GATE_COUNT:
      return format("executions of %s", check->work->name);
   case GATE_NEW:
      return format("the work before, and with the new work");
   case GATE_FRAMES:
      return format("frame time (%s)",
                    measure_name(check->judgement.measure, &comparison->after->frames));
   default:
      return format("peak memory");
   }
}

static void
add_check(struct table *table, const struct comparison *comparison, const struct gate_check *check)
{
   const struct judgement *judgement = &check->judgement;
   const struct estimate estimate = judgement->estimate;
   const bool is_chosen = comparison_has_gate(comparison, check->gate);
   const enum value_type type = check->gate == GATE_MEMORY  ? VALUE_BYTES
                                : check->gate == GATE_COUNT ? VALUE_COUNT
                                                            : cost_type(comparison);
   const bool is_speed = check->gate == GATE_TOTAL || check->gate == GATE_FRAMES;
   const char *word = is_speed || judgement->verdict < VERDICT_FASTER
                         ? verdict_name(judgement->verdict)
                      : judgement->verdict == VERDICT_SLOWER ? "more"
                                                             : "less";
   const struct value was = NUMBER_VALUE(to_count(estimate.was));
   const struct value is = NUMBER_VALUE(to_count(estimate.is));
   const struct figure figures[] = {figure_for_people(type, was), figure_for_people(type, is)};
   char *subject = subject_of(comparison, check), *remark = format("%s", "");

   remark_on_runs(&remark, judgement);
   const struct value values[] = {
      TEXT_VALUE(gate_name(check->gate)),
      was,
      is,
      TEXT_VALUE(figures[0].chars),
      TEXT_VALUE(figures[1].chars),
      change_value(estimate),
      bound_value(estimate.low),
      bound_value(estimate.high),
      TEXT_VALUE(word),
      TEXT_VALUE(is_chosen && judgement->is_above ? "REGRESSION" : word),
      NUMBER_VALUE(is_chosen && judgement->is_above),
      NUMBER_VALUE(judgement->is_above),
      runs_value(judgement),
      TEXT_VALUE(check->work ? check->work->name : NULL),
      TEXT_VALUE(subject),
      IF(*remark, TEXT_VALUE(remark)),
   };
   table_add_row(table, values);
   free(subject);
   free(remark);
}

static void
describe_checks(struct document *document, const struct comparison *comparison)
{
   static const struct column columns[] = {
      {"gate", "gate", VALUE_TEXT},       {"before", NULL, VALUE_COUNT},
      {"after", NULL, VALUE_COUNT},       {NULL, "before", VALUE_TEXT},
      {NULL, "after", VALUE_TEXT},        {"change", "change", VALUE_CHANGE},
      {"low", "low", VALUE_CHANGE},       {"high", "high", VALUE_CHANGE},
      {"verdict", NULL, VALUE_TEXT},      {NULL, "verdict", VALUE_TEXT},
      {"regression", NULL, VALUE_FLAG},   {"above_limit", NULL, VALUE_FLAG},
      {"runs_needed", NULL, VALUE_COUNT}, {"name", NULL, VALUE_TEXT},
      {NULL, "of", VALUE_TEXT},           {NULL, "", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "gates", "The whole run", columns);

   gt_array_foreach(check, &comparison->checks) {
      const bool is_routine = check->gate == GATE_COUNT || check->gate == GATE_NEW;

      if (!is_routine || check->judgement.verdict != VERDICT_SAME)
         add_check(table, comparison, check);
   }
}

void
describe_comparison(struct document *document, const struct comparison *comparison)
{
   describe_total_change(document, comparison);
   describe_changes(document, comparison);
   describe_unmatched(document, "appeared", "Appeared", &comparison->matching.appeared);
   describe_unmatched(document, "went", "Went", &comparison->matching.went);
   describe_checks(document, comparison);
   line_costs_compare(&comparison->before->lines, &comparison->after->lines, document);
   describe_conclusion(document, comparison);
}
