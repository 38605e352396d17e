/* SPDX-License-Identifier: MIT */
#include "analysis/compare_summary.h"

#include <string.h>

#include "analysis/sequential.h"
#include "output/content.h"
#include "tool.h"

static struct figure
figure_of_ratio(double ratio)
{
   return figure_for_people(VALUE_CHANGE, REAL_VALUE(expm1(ratio)));
}

void
describe_total_change(struct document *document, const struct comparison *comparison)
{
   const struct judgement *total = &comparison->checks.items->judgement;
   const struct estimate estimate = total->estimate;
   const struct value was = NUMBER_VALUE(to_count(estimate.was));
   const struct value is = NUMBER_VALUE(to_count(estimate.is));
   char *text = format("%s, then %s: %s, %s", figure_for_people(cost_type(comparison), was).chars,
                       figure_for_people(cost_type(comparison), is).chars,
                       figure_of_ratio(estimate.ratio).chars, verdict_name(total->verdict));

   document_add_fact(document, (struct column){NULL, total_title(comparison), VALUE_TEXT},
                     TEXT_VALUE(text));
   document_add_fact(document, (struct column){"total_before", NULL, VALUE_COUNT}, was);
   document_add_fact(document, (struct column){"total_after", NULL, VALUE_COUNT}, is);
   document_add_fact(document, (struct column){"total_change", NULL, VALUE_CHANGE},
                     REAL_VALUE(expm1(estimate.ratio)));
   free(text);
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

void
describe_warnings(struct document *document, const struct costs *costs)
{
   gt_array_foreach(row, &costs->warnings.rows)
      document_add_caveat(document, "warning: %s", ((const struct row_key *)*row)->name);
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

   describe_warnings(document, before);
   describe_warnings(document, after);
   if (before->work.overflowed || after->work.overflowed || before->containers.overflowed ||
       after->containers.overflowed)
      document_add_caveat(document,
                          "warning: there are too many names, so the later ones share the "
                          "row " TALLY_OTHERS "; --name can pick them out");
}

/* The result */

static void
note_gates(struct document *document, const struct comparison *comparison)
{
   char *unchosen = format("%s", "");

   for (enum gate gate = 0; gate < GATE_KINDS; gate++) {
      if (!comparison_has_gate(comparison, gate) && comparison->gates[gate].above)
         append(&unchosen, ",", "%s", gate_name(gate));
      else if (gate >= GATE_FRAMES && comparison->rules.gates != ALL_GATES &&
               comparison_has_gate(comparison, gate) && !comparison->gates[gate].checked)
         document_add_caveat(document, "warning: the gate '%s' has nothing to check in these runs",
                             gate_name(gate));
   }
   if (*unchosen)
      document_add_caveat(document, "note: --gate %s would have failed, but was not chosen",
                          unchosen);
   free(unchosen);
}

static void
note_doubts(struct document *document, const struct comparison *comparison)
{
   const struct gate_tally *chosen = &comparison->chosen;
   if (!chosen->doubts)
      return;

   char *text = isfinite(comparison->rules.limit)
                   ? format("it is unclear whether %u of the changes %s above %g%%", chosen->doubts,
                            chosen->doubts == 1 ? "is" : "are", comparison->rules.limit)
                   : format("%u of the changes %s unclear", chosen->doubts,
                            chosen->doubts == 1 ? "is" : "are");

   if (chosen->runs_needed == SEQUENTIAL_MAX_COUNT)
      append(&text, "; ", "one is too close to call with any number of runs");
   else
      append(&text, "; ", "about %u runs of each side would tell%s", chosen->runs_needed,
             comparison->rules.is_paired   ? ", and --runs allows more"
             : comparison->machine.is_time ? ", and 'gputap bench' makes them"
                                           : "");
   document_add_caveat(document, "note: %s", text);
   free(text);
}

static void
note_thin_evidence(struct document *document, const struct comparison *comparison)
{
   bool has_few_executions = false;

   gt_array_foreach(change, &comparison->changes) {
      has_few_executions |= MIN2(change->match.before->series.values.count,
                                 change->match.after->series.values.count) < MIN_EXECUTIONS;
   }
   if (has_few_executions && !comparison->machine.is_time)
      document_add_caveat(document, "note: work with fewer than three executions has no measured "
                                    "noise, and its count is taken as exact");

   if (comparison->machine.is_software && comparison->gates[GATE_EXECUTION].above &&
       comparison->standard.runs == 1)
      document_add_caveat(document, "note: a software driver's speed depends on the cores that a "
                                    "run happens to get; 'gputap bench' can confirm this result");
}

static char *
result_of(const struct comparison *comparison)
{
   const struct gate_tally *chosen = &comparison->chosen;
   uint32_t verdicts[VERDICT_COUNT] = {0};

   gt_array_foreach(change, &comparison->changes)
      verdicts[change->judgement.verdict]++;

   char *result = format("%u slower, %u faster, %u unclear, %u the same; %u appeared, %u went",
                         verdicts[VERDICT_SLOWER], verdicts[VERDICT_FASTER],
                         verdicts[VERDICT_UNCLEAR], verdicts[VERDICT_SAME],
                         comparison->matching.appeared.count, comparison->matching.went.count);
   if (isfinite(comparison->rules.limit))
      append(&result, "; ", "%u regression%s above %g%%", chosen->above,
             chosen->above == 1 ? "" : "s", comparison->rules.limit);
   if (isfinite(comparison->rules.limit) && chosen->doubts)
      append(&result, ", ", "and %u undecided", chosen->doubts);
   return result;
}

void
describe_conclusion(struct document *document, const struct comparison *comparison)
{
   const struct gate_tally *chosen = &comparison->chosen;
   char *result = result_of(comparison);

   document_add_fact(document, (struct column){NULL, "result", VALUE_TEXT}, TEXT_VALUE(result));
   document_add_fact(document, (struct column){"limit", NULL, VALUE_SHARE},
                     REAL_VALUE(comparison->rules.limit / 100));
   document_add_fact(document, (struct column){"regressions", NULL, VALUE_COUNT},
                     NUMBER_VALUE(chosen->above));
   document_add_fact(document, (struct column){"undecided", NULL, VALUE_COUNT},
                     NUMBER_VALUE(chosen->doubts));
   document_add_fact(document, (struct column){"runs_needed", NULL, VALUE_COUNT},
                     IF(chosen->doubts, NUMBER_VALUE(chosen->runs_needed)));
   free(result);

   warn_of_circumstances(document, comparison->before, comparison->after);
   note_gates(document, comparison);
   note_doubts(document, comparison);
   note_thin_evidence(document, comparison);
}
