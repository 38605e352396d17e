/* SPDX-License-Identifier: MIT */

/* The parts of a report that come from counters. */
#include <string.h>

#include "tool.h"
#include "trace/tables.h"

static void
add_allocations(struct table *table, const struct summary *summary,
                const struct summary_process *process, const struct allocation_list *list,
                const char *when)
{
   for (const struct allocation_group *at = list->groups; at < list->groups + list->count; at++) {
      const struct value values[] = {
         TEXT_VALUE(when),
         NUMBER_VALUE(at->bytes),
         NUMBER_VALUE(at->count),
         TEXT_VALUE(at->track),
         TEXT_VALUE(at->name),
         NUMBER_VALUE(excess_of(list->time, summary->origin)),
         PROCESS_VALUES(summary, process),
      };
      table_add_row(table, values);
   }
}

void
describe_memory(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"peak_bytes", "peak", VALUE_BYTES},
      {"final_bytes", "final", VALUE_BYTES},
      {"start_ns", "peak at", VALUE_MOMENT},
      {"name", "name", VALUE_TEXT},
      {"api", NULL, VALUE_TEXT},
      {"device", NULL, VALUE_COUNT},
      {"heap", NULL, VALUE_COUNT},
      PROCESS_COLUMNS,
   };
   static const struct column allocation_columns[] = {
      {"when", "live at", VALUE_TEXT},
      {"bytes", "size", VALUE_BYTES},
      {"count", "count", VALUE_COUNT},
      {"track", "in", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"start_ns", NULL, VALUE_MOMENT},
      PROCESS_COLUMNS,
   };

   struct table *table = ADD_TABLE(document, "memory", "Memory", columns);
   gt_array_foreach(row, &summary->gauges.tracks.rows) {
      const struct gauge *gauge = *row;
      if ((gauge->kind != GAUGE_MEMORY && gauge->kind != GAUGE_HEAP) || !gauge->most)
         continue;

      const struct value values[] = {
         NUMBER_VALUE(gauge->most),
         NUMBER_VALUE(gauges_final_bytes(&summary->gauges, gauge)),
         NUMBER_VALUE(excess_of(gauge->most_time, summary->origin)),
         TEXT_VALUE(gauge->key.name),
         TEXT_VALUE(gauge->api),
         NUMBER_VALUE(gauge->device),
         IF(gauge->kind == GAUGE_HEAP, NUMBER_VALUE(gauge->heap)),
         PROCESS_VALUES(summary, gauge->process),
      };
      table_add_row(table, values);
   }

   table = ADD_TABLE(document, "allocations", "Largest allocations", allocation_columns);
   gt_array_foreach(row, &summary->gauges.allocations.rows) {
      const struct process_allocations *lists = *row;

      add_allocations(table, summary, lists->process, &lists->last, "end");
      if (lists->largest.bytes > lists->last.bytes)
         add_allocations(table, summary, lists->process, &lists->largest, "peak");
   }
}

/* Every process reads the same sensors. */
static bool
was_watched_longer(const struct summary *summary, const struct gauge *gauge)
{
   gt_array_foreach(row, &summary->gauges.tracks.rows) {
      const struct gauge *other = *row;
      const int order = order_of(other->time - other->first_time, gauge->time - gauge->first_time);

      if ((order > 0 || (!order && other->key.index < gauge->key.index)) &&
          other->process->machine == gauge->process->machine &&
          strcmp(other->key.name, gauge->key.name) == 0)
         return true;
   }
   return false;
}

void
describe_sensors(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"min", "least", VALUE_COUNT},      {"mean", "mean", VALUE_REAL},
      {"max", "most", VALUE_COUNT},       {"unit", "unit", VALUE_TEXT},
      {"gpu", "GPU", VALUE_COUNT},        {"name", "name", VALUE_TEXT},
      {"machine", "machine", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "sensors", "Sensors", columns);

   gt_array_foreach(row, &summary->gauges.tracks.rows) {
      const struct gauge *gauge = *row;
      if (!gauge->sensor || was_watched_longer(summary, gauge))
         continue;

      const struct value values[] = {
         NUMBER_VALUE(gauge->least),          REAL_VALUE(gauge_mean(gauge)),
         NUMBER_VALUE(gauge->most),           TEXT_VALUE(gauge->unit),
         NUMBER_VALUE(gauge->device),         TEXT_VALUE(gauge->sensor),
         TEXT_VALUE(gauge->process->machine),
      };
      table_add_row(table, values);
   }
}
