/* SPDX-License-Identifier: MIT */

/*
 * The parts of a report that are about work which never finished. A stall is in the
 * trace as a list of its commands. Any work in flight at exit or at device loss is also
 * there as slices with no length: kernels, or Vulkan's command buffers and labels.
 */
#include <inttypes.h>
#include <string.h>

#include "output/content.h"
#include "tool.h"
#include "trace/tables.h"

#define MAX_LISTED 10

#define foreach_stalled(queue, work, summary)                                                      \
   gt_array_foreach(row_, &(summary)->stalls.queues.rows)                                          \
      for (const struct stalled_queue *queue = *row_; queue; queue = NULL)                         \
         gt_array_foreach(work, &queue->work)

static uint64_t
age_of(const struct stalled_queue *queue, const struct stalled_work *work)
{
   return queue->seen_at - MIN2(work->since, queue->seen_at);
}

/* Allocated, or NULL. */
static char *
list_candidates(const struct stalled_queue *queue, const struct stalled_work *container)
{
   char *list = NULL;

   gt_array_foreach(work, &queue->work) {
      if (work->state != GT_FLIGHT_CANDIDATE || container->state != GT_FLIGHT_RUNNING)
         continue;

      list = list ? list : format("%s", "");
      append(&list, ", ", "%s", work->name);
      if (work->grid)
         append(&list, " ", "%s", work->grid);
      if (work->labels)
         append(&list, " ", "(in %s)", work->labels);
   }
   return list;
}

/* Allocated. "dispatch blur", or just "command buffer". */
static char *
name_work(const char *stage, const char *name)
{
   return strcmp(stage, name) == 0 ? format("%s", stage) : format("%s %s", stage, name);
}

/* The alarm */

static char *
phrase_stall(const struct stalled_queue *queue, const struct stalled_work *work)
{
   const struct figure age = figure_for_people(VALUE_NS, NUMBER_VALUE(age_of(queue, work)));
   char *text = name_work(work->stage, work->name), *candidates = list_candidates(queue, work);

   if (work->grid || work->global_size)
      append(&text, " ", "(%s %s)", work->grid ? "grid" : "global size",
             work->grid ? work->grid : work->global_size);
   if (work->labels)
      append(&text, " ", "in %s", work->labels);
   append(&text, " ", "had been %s for %s on %s when %s", gt_flight_state_name(work->state),
          age.chars, queue->key.name,
          queue->is_device_lost ? "the device was lost" : "the trace ended");

   if (work->waits_for)
      append(&text, ", ", "waiting for %s", work->waits_for);
   if (candidates)
      append(&text, "; ", "the candidates are %s", candidates);
   if (work->doubt)
      append(&text, "; ", "%s", work->doubt);
   free(candidates);
   return text;
}

static bool
has_lost_device(const struct summary *summary)
{
   gt_array_foreach(row, &summary->losses.rows) {
      if (strcmp(((const struct summary_missing *)*row)->reason, GT_REASON_DEVICE_LOST) == 0)
         return true;
   }
   return false;
}

static bool
is_unfinished(const struct stalled_work *work)
{
   return work->state == GT_FLIGHT_RUNNING || work->state == GT_FLIGHT_QUEUED;
}

/* What runs is the cause of what waits, and the oldest the likeliest. */
char *
phrase_hang(const struct summary *summary)
{
   const struct stalled_queue *worst_queue = NULL;
   const struct stalled_work *worst = NULL;

   foreach_stalled(queue, work, summary) {
      if (is_unfinished(work) && (!worst || work->state < worst->state ||
                                  (work->state == worst->state && work->since < worst->since))) {
         worst_queue = queue;
         worst = work;
      }
   }
   if (worst)
      return phrase_stall(worst_queue, worst);
   return has_lost_device(summary) ? format("the device was lost with work in flight") : NULL;
}

void
describe_hang(struct document *document, const struct summary *summary)
{
   char *text = phrase_hang(summary);

   document_add_alarm(document, "hang", text);
   free(text);
}

bool
summary_has_hang(const struct summary *summary)
{
   char *text = phrase_hang(summary);
   const bool has_hang = text != NULL;

   free(text);
   return has_hang;
}

/* The tables */

/* How many of these slices no stall has listed. */
static uint64_t
count_unlisted(const struct summary *summary, const struct summary_missing *slices)
{
   uint64_t count = slices->count;

   foreach_stalled(queue, work, summary) {
      if (is_unfinished(work) && strcmp(work->name, slices->key.name) == 0 &&
          strcmp(work->stage, gt_stage_name(slices->key.kind)) == 0)
         count -= MIN2(count, work->count);
   }
   return count;
}

static void
add_stalled_rows(struct table *table, const struct summary *summary, enum gt_flight_state state)
{
   foreach_stalled(queue, work, summary) {
      if (work->state != state)
         continue;

      char *candidates = list_candidates(queue, work);
      char *remark = work->waits_for ? format("waits for %s", work->waits_for)
                     : candidates    ? format("one of %s", candidates)
                                     : NULL;
      const struct value values[] = {
         TEXT_VALUE(work->stage),
         TEXT_VALUE(work->name),
         NUMBER_VALUE(work->count),
         TEXT_VALUE(gt_flight_state_name(state)),
         NUMBER_VALUE(age_of(queue, work)),
         TEXT_VALUE(work->labels),
         TEXT_VALUE(work->grid),
         TEXT_VALUE(work->workgroup),
         TEXT_VALUE(work->global_size),
         TEXT_VALUE(queue->key.name),
         TEXT_VALUE(work->waits_for),
         TEXT_VALUE(candidates),
         TEXT_VALUE(work->doubt),
         TEXT_VALUE(queue->process),
         NUMBER_VALUE(queue->pid),
         TEXT_VALUE(remark),
      };
      table_add_row(table, values);
      free(candidates);
      free(remark);
   }
}

static void
describe_finished_before(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"stage", "stage", VALUE_TEXT},  {"name", "name", VALUE_TEXT},
      {"count", "count", VALUE_COUNT}, {"labels", "labels", VALUE_TEXT},
      {"grid", "grid", VALUE_TEXT},    {"queue", "queue", VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "finished_before", "Finished before it, in the same batch",
                         columns, ARRAY_SIZE(columns));

   foreach_stalled(queue, work, summary) {
      const struct value values[] = {
         TEXT_VALUE(work->stage),  TEXT_VALUE(work->name), NUMBER_VALUE(work->count),
         TEXT_VALUE(work->labels), TEXT_VALUE(work->grid), TEXT_VALUE(queue->key.name),
      };
      if (work->state == GT_FLIGHT_FINISHED)
         table_add_row(table, values);
   }
}

void
describe_unfinished(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"count", "count", VALUE_COUNT},
      {"state", "state", VALUE_TEXT},
      {"age_ns", "for", VALUE_NS},
      {"labels", "labels", VALUE_TEXT},
      {"grid", "grid", VALUE_TEXT},
      {"workgroup", NULL, VALUE_TEXT},
      {"global_size", "global size", VALUE_TEXT},
      {"queue", "queue", VALUE_TEXT},
      {"waits_for", NULL, VALUE_TEXT},
      {"candidates", NULL, VALUE_TEXT},
      {"doubt", NULL, VALUE_TEXT},
      {"process", NULL, VALUE_TEXT},
      {"pid", NULL, VALUE_COUNT},
      {NULL, "", VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "unfinished", "Unfinished", columns, ARRAY_SIZE(columns));

   add_stalled_rows(table, summary, GT_FLIGHT_RUNNING);
   add_stalled_rows(table, summary, GT_FLIGHT_QUEUED);

   /* People find these among the caveats. */
   table = document_add_table(document, "unfinished", NULL, columns, ARRAY_SIZE(columns));
   gt_array_foreach(row, &summary->unfinished.rows) {
      const struct summary_missing *slices = *row;
      const uint64_t count = count_unlisted(summary, slices);
      const struct value values[ARRAY_SIZE(columns)] = {TEXT_VALUE(gt_stage_name(slices->key.kind)),
                                                        TEXT_VALUE(slices->key.name),
                                                        NUMBER_VALUE(count)};

      if (count)
         table_add_row(table, values);
   }
   describe_finished_before(document, summary);
}

void
describe_unfinished_caveats(struct document *document, const struct summary *summary)
{
   const struct tally *slices = &summary->unfinished;

   for (uint32_t i = 0; i < MIN2(slices->rows.count, MAX_LISTED); i++) {
      const struct summary_missing *row = slices->rows.items[i];
      char *name = name_work(gt_stage_name(row->key.kind), row->key.name);

      document_add_caveat(document, "unfinished: %" PRIu64 " x %s", row->count, name);
      free(name);
   }
   if (slices->rows.count > MAX_LISTED)
      document_add_caveat(document, "unfinished: %u more, which --csv --table unfinished lists",
                          slices->rows.count - MAX_LISTED);

   gt_array_foreach(row, &summary->stalls.queues.rows) {
      const struct stalled_queue *queue = *row;

      if (queue->has_more && queue->work.count)
         document_add_caveat(document, "unfinished: %s held more work than is listed",
                             queue->key.name);
   }
}
