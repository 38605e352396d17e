/* SPDX-License-Identifier: MIT */

/* The head of a report: the findings, and start-up beside the steady state. */
#include <math.h>
#include <string.h>

#include "output/content.h"
#include "tool.h"
#include "trace/diagnosis.h"
#include "trace/finding.h"
#include "trace/tables.h"

#define MAX_FINDINGS 3

static struct table *
add_findings_table(struct document *document, const char *title)
{
   static const struct column columns[] = {
      {"share", "of the run", VALUE_SHARE},
      {"text", "finding", VALUE_TEXT},
      {"advice", "what to try", VALUE_TEXT},
      {"kind", NULL, VALUE_TEXT},
      {"start_ns", NULL, VALUE_MOMENT},
      {"duration_ns", NULL, VALUE_NS},
      {"pid", NULL, VALUE_COUNT},
   };
   struct table *table = ADD_TABLE(document, "findings", title, columns);

   table_set_leading(table);
   return table;
}

static void
add_finding(struct table *table, const struct summary *summary, const struct finding *finding)
{
   const struct summary_process *process = finding->process;
   const uint64_t start = MAX2(finding->place.from, summary->origin);
   const bool has_place = start < finding->place.to;
   char *text = process && summary->processes.rows.count > 1
                   ? format("%s (Mostly in %s %u.)", finding->text, process->key.name, process->pid)
                   : format("%s", finding->text);
   const struct value values[] = {
      REAL_VALUE(finding->share),
      TEXT_VALUE(text),
      TEXT_VALUE(finding->advice),
      TEXT_VALUE(finding->kind),
      IF(has_place, NUMBER_VALUE(start - summary->origin)),
      IF(has_place, NUMBER_VALUE(finding->place.to - start)),
      IF(process, NUMBER_VALUE(process->pid)),
   };

   table_add_row(table, values);
   free(text);
}

/* People have the alarm for it. Returns how many rows it added. */
static unsigned
add_hang(struct table *table, const struct summary *summary)
{
   struct finding hang = {
      "hang",
      phrase_hang(summary),
      "Look for a loop with no end in that work, or a signal that never comes. The table "
      "unfinished lists all that was in flight.",
      NAN,
      {UINT64_MAX, 0},
   };
   if (!hang.text)
      return 0;

   gt_array_foreach(row, &summary->stalls.queues.rows) {
      const struct stalled_queue *queue = *row;

      gt_array_foreach(work, &queue->work) {
         if (work->state != GT_FLIGHT_FINISHED && work->since < hang.place.from)
            hang.place = (struct gt_time_range){work->since, queue->seen_at};
      }
   }
   if (hang.place.from < hang.place.to)
      hang.share = MIN2((double)(hang.place.to - hang.place.from) / (double)run_ns(summary), 1);

   add_finding(table, summary, &hang);
   free(hang.text);
   return 1;
}

static int
compare_shares(const void *left, const void *right)
{
   const struct finding *a = left, *b = right;
   return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                               : strcmp(a->kind, b->kind);
}

void
describe_findings(struct document *document, const struct summary *summary)
{
   const unsigned room = MAX_FINDINGS - add_hang(add_findings_table(document, NULL), summary);
   struct table *table = add_findings_table(document, "Findings");
   finding_array found = {0};

   find_time_sinks(summary, &found);
   find_symptoms(summary, &found);
   SORT_ARRAY(&found, compare_shares);

   for (uint32_t i = 0; i < found.count; i++) {
      if (i < room)
         add_finding(table, summary, &found.items[i]);
      free(found.items[i].text);
   }
   gt_array_finish(&found);
}

void
describe_phases(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"startup_ns", "start-up", VALUE_NS},
      {"compiling_ns", "compiling", VALUE_NS},
      {"first_use_ns", "first use", VALUE_NS},
      {"steady_ns", "steady", VALUE_NS},
      {"steady_gpu_busy_ns", "GPU busy", VALUE_NS},
      {"steady_share", "of steady", VALUE_SHARE},
      PROCESS_COLUMNS,
   };
   struct table *table = ADD_TABLE(document, "phases", "Start-up and steady state", columns);

   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      if (!process->pid || !process->busy.stretches.count)
         continue;

      const struct diagnosis diagnosis = diagnose(process);
      const struct value values[] = {
         NUMBER_VALUE(diagnosis.startup_ns),
         NUMBER_VALUE(diagnosis.blames[REASON_COMPILING].ns),
         IF(!summary->filter.options->name, NUMBER_VALUE(diagnosis.blames[REASON_FIRST_USE].ns)),
         NUMBER_VALUE(diagnosis.steady_ns),
         NUMBER_VALUE(diagnosis.steady_busy_ns),
         share_of(diagnosis.steady_busy_ns, diagnosis.steady_ns),
         PROCESS_VALUES(summary, process),
      };
      table_add_row(table, values);
   }
}
