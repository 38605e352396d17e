/* SPDX-License-Identifier: MIT */
#include "trace/tables.h"

#include <inttypes.h>

#include "output/content.h"
#include "tool.h"
#include "trace/split.h"

#define MAX_INDENT 32

void
fill_times(struct value values[AFTER_TIMES], const struct distribution *times)
{
   values[0] = NUMBER_VALUE(times->count);
   values[1] = NUMBER_VALUE(times->total);
   if (!times->count)
      return;

   values[2] = NUMBER_VALUE(distribution_mean(times));
   values[3] = NUMBER_VALUE(distribution_median(times));
   values[4] = NUMBER_VALUE(distribution_percentile(times, 95));
   values[5] = NUMBER_VALUE(distribution_percentile(times, 99));
   values[6] = NUMBER_VALUE(times->min);
   values[7] = NUMBER_VALUE(times->max);
}

char *
indented(const char *name, unsigned depth)
{
   return format("%*s%s", 2 * MIN2(depth, MAX_INDENT), "", name);
}

/* Work */

/* Allocated, or NULL. */
static char *
remark_on(const struct summary_work *work, const char *grid)
{
   char *remark = format("%s", "");

   if (work->untimed)
      append(&remark, ", ", "%" PRIu64 " untimed", work->untimed);
   if (work->approximate)
      append(&remark, ", ", "approximate");
   if (grid)
      append(&remark, ", ", "grid %s", grid);
   if (work->first_use_ns > work->times.total / 20)
      append(&remark, ", ", "first use %s", figure_of_ns(work->first_use_ns).chars);

   if (*remark)
      return remark;
   free(remark);
   return NULL;
}

static void
add_work_rows(struct table *table, const struct tally *tally, const struct summary *summary)
{
   const struct work_split *split = summary->filter.options->split;

   gt_array_foreach(row, &tally->rows) {
      const struct summary_work *work = *row;
      const struct gt_read_launch launch =
         work->launch_varies ? (struct gt_read_launch){0} : work->launch;
      char rooms[2][DIMENSIONS_SIZE];
      const char *grid = dimensions_as_text(launch.grid, rooms[0]);
      char *remark = remark_on(work, split && split->shows_grid ? NULL : grid);
      const bool knows_first_use = work->times.count && !split;
      struct value values[] = {
         [AFTER_TIMES] = share_of(work->times.total, summary->busy_ns),
         TEXT_VALUE(gt_stage_name(work->stage)),
         TEXT_VALUE(work->key.name),
         TEXT_VALUE(grid),
         TEXT_VALUE(dimensions_as_text(launch.workgroup, rooms[1])),
         NUMBER_VALUE(work->approximate),
         NUMBER_VALUE(work->untimed),
         REAL_VALUE(distribution_error(&work->times)),
         IF(knows_first_use && !is_container(work->stage), NUMBER_VALUE(work->first_use_ns)),
         IF(knows_first_use && !is_container(work->stage), NUMBER_VALUE(steady_total_ns(work))),
         TEXT_VALUE(shader_list_hint(&summary->shaders, work->key.name)),
         TEXT_VALUE(work->split),
         TEXT_VALUE(remark),
      };

      fill_times(values, &work->times);
      table_add_row(table, values);
      free(remark);
   }
}

/* Containers hold other work, so their shares do not add up with its. */
void
describe_work(struct document *document, const struct summary *summary)
{
   const struct work_split *split = summary->filter.options->split;
   const struct column columns[] = {
      TIME_COLUMNS(NULL),
      {"share", "share", VALUE_SHARE},
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"grid", NULL, VALUE_TEXT},
      {"workgroup", NULL, VALUE_TEXT},
      {"approximate", NULL, VALUE_FLAG},
      {"untimed", NULL, VALUE_COUNT},
      {"quantile_error", NULL, VALUE_SHARE},
      {"first_use_ns", NULL, VALUE_NS},
      {"steady_total_ns", NULL, VALUE_NS},
      {"hint", "hint", VALUE_TEXT},
      {split ? split->name : NULL, split ? split->name : NULL, VALUE_TEXT},
      {NULL, "", VALUE_TEXT},
   };
   const struct value outside[ARRAY_SIZE(columns)] = {
      [1] = NUMBER_VALUE(summary->outside_work_ns),
      [AFTER_TIMES] = share_of(summary->outside_work_ns, summary->busy_ns),
      [AFTER_TIMES + 2] = TEXT_VALUE("(in command buffers, outside all work)"),
   };

   struct table *table = ADD_TABLE(document, "work", "Work", columns);
   add_work_rows(table, split ? &summary->split_work : &summary->work, summary);
   if (summary->outside_work_ns > summary->busy_ns / 2000 && summary->work.rows.count &&
       !summary->filter.options->name)
      table_add_aside(table, outside);

   table = ADD_TABLE(document, "work", "Labels and command buffers", columns);
   add_work_rows(table, split ? &summary->split_containers : &summary->containers, summary);

   if (split && split->needs_stacks && !summary->has_work_with_stack)
      document_add_caveat(document,
                          "note: no work in the trace has a caller; record with --stacks");
   else if (split && split->needs_stacks && summary->callstacks.has_overflowed)
      document_add_caveat(document, "note: there are too many stacks, so later work has no caller");
}

void
describe_slowest(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"frame", "frame", VALUE_COUNT},
      {"median_ns", "median", VALUE_NS},
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"hint", "hint", VALUE_TEXT},
      {"grid", "grid", VALUE_TEXT},
      {"workgroup", NULL, VALUE_TEXT},
      {"queue", NULL, VALUE_TEXT},
      {"first", NULL, VALUE_FLAG},
      {NULL, "", VALUE_TEXT},
      PROCESS_COLUMNS,
   };
   struct table *table = ADD_TABLE(document, "slowest", "Slowest executions", columns);

   gt_array_foreach(item, &summary->slowest.items) {
      const struct slow_execution *slow = (const struct slow_execution *)*item;
      const struct indexed_frame *frame = frame_index_find(&slow->process->frames, slow->origin);
      char rooms[2][DIMENSIONS_SIZE];
      const struct value values[] = {
         NUMBER_VALUE(slow->start - summary->origin),
         NUMBER_VALUE(slow->rank.weight),
         IF(frame, NUMBER_VALUE(frame->number)),
         NUMBER_VALUE(distribution_median(&slow->work->times)),
         TEXT_VALUE(gt_stage_name(slow->work->stage)),
         TEXT_VALUE(slow->work->key.name),
         TEXT_VALUE(shader_list_hint(&summary->shaders, slow->work->key.name)),
         TEXT_VALUE(dimensions_as_text(slow->launch.grid, rooms[0])),
         TEXT_VALUE(dimensions_as_text(slow->launch.workgroup, rooms[1])),
         TEXT_VALUE(slow->queue->key.name),
         NUMBER_VALUE(slow->is_first),
         IF(slow->is_first && slow->work->times.count > 1, TEXT_VALUE("its first")),
         PROCESS_VALUES(summary, slow->process),
      };
      table_add_row(table, values);
   }
   admit_cut_list(document, summary, "slowest", &summary->slowest);
}

void
admit_cut_list(struct document *document, const struct summary *summary, const char *key,
               const struct ranking *ranking)
{
   const struct source_options *options = summary->filter.options;

   if (options->top > MAX_LONGEST && ranking->offered > MAX_LONGEST &&
       (!options->table || strcasecmp(options->table, key) == 0))
      document_add_caveat(
         document,
         "note: %s has only the longest %u; the tables slices and frame_list have no limit", key,
         MAX_LONGEST);
}

/* Labels */

static int
compare_siblings(const void *left, const void *right)
{
   const struct label_node *a = left, *b = right;

   return a->total_ns != b->total_ns ? order_of(b->total_ns, a->total_ns)
                                     : strcmp(a->key.name, b->key.name);
}

/* Depth first, and the costliest of siblings first. */
static int
compare_places(const void *left, const void *right)
{
   const struct label_node *a = *(void *const *)left, *b = *(void *const *)right;
   const int by_depth = order_of(a->depth, b->depth);

   while (a->depth > b->depth)
      a = a->parent;
   while (b->depth > a->depth)
      b = b->parent;
   for (; a->parent != b->parent; b = b->parent)
      a = a->parent;
   return a == b ? by_depth : compare_siblings(a, b);
}

void
describe_labels(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT}, {"total_ns", "total", VALUE_NS},
      {"own_ns", "own", VALUE_NS},     {"mean_ns", "mean", VALUE_NS},
      {"max_ns", "max", VALUE_NS},     {"share", "share", VALUE_SHARE},
      {"name", NULL, VALUE_TEXT},      {"path", NULL, VALUE_TEXT},
      {"depth", NULL, VALUE_COUNT},    {NULL, "label", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "labels", "Label tree", columns);
   GT_ARRAY(void *) nodes = {0};

   gt_array_foreach(row, &summary->labels.nodes.rows) {
      if (filter_takes_name(&summary->filter, ((const struct row_key *)*row)->name))
         need_memory(gt_array_push(&nodes, *row));
   }
   SORT_ARRAY(&nodes, compare_places);

   gt_array_foreach(row, &nodes) {
      const struct label_node *node = *row;
      char *path = label_path(node), *shown = indented(node->key.name, node->depth);
      const struct value values[] = {
         NUMBER_VALUE(node->count),
         NUMBER_VALUE(node->total_ns),
         NUMBER_VALUE(excess_of(node->total_ns, node->inner_ns)),
         IF(node->count, NUMBER_VALUE(node->total_ns / node->count)),
         IF(node->count, NUMBER_VALUE(node->max_ns)),
         share_of(node->total_ns, summary->busy_ns),
         TEXT_VALUE(node->key.name),
         TEXT_VALUE(path),
         NUMBER_VALUE(node->depth),
         TEXT_VALUE(summary->filter.options->name ? path : shown),
      };

      table_add_row(table, values);
      free(path);
      free(shown);
   }
   gt_array_finish(&nodes);
}

/* Transfers, calls and queues */

void
describe_transfers(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"bytes", "moved", VALUE_BYTES},
      {"total_ns", "total", VALUE_NS},
      {"bytes_per_second", "bandwidth", VALUE_BYTE_RATE},
      {"name", "name", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "transfers", "Transfers", columns);

   gt_array_foreach(row, &summary->work.rows) {
      const struct summary_work *work = *row;
      const double seconds = (double)work->ns_with_bytes / 1e9;

      if (work->bytes)
         table_add_row(table, (struct value[]){
                                 NUMBER_VALUE(work->bytes),
                                 NUMBER_VALUE(work->ns_with_bytes),
                                 seconds > 0 ? NUMBER_VALUE(to_count((double)work->bytes / seconds))
                                             : NO_VALUE,
                                 TEXT_VALUE(work->key.name),
                              });
   }
}

void
describe_calls(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {TIME_COLUMNS(NULL), {"name", "name", VALUE_TEXT}};
   struct table *table = ADD_TABLE(document, "calls", "Host calls", columns);

   gt_array_foreach(row, &summary->calls.rows) {
      const struct summary_calls *calls = *row;
      struct value values[] = {[AFTER_TIMES] = TEXT_VALUE(calls->key.name)};

      fill_times(values, &calls->times);
      table_add_row(table, values);
   }
}

void
describe_queues(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"count", "slices", VALUE_COUNT},      {"busy_ns", "busy", VALUE_NS},
      {"share", "of the span", VALUE_SHARE}, {"name", "name", VALUE_TEXT},
      {"machine", "machine", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "queues", "Queues", columns);

   gt_array_foreach(row, &summary->queues.rows) {
      const struct summary_queue *queue = *row;
      const struct value values[] = {
         NUMBER_VALUE(queue->slice_count),
         NUMBER_VALUE(queue->busy_ns),
         share_of(queue->busy_ns, summary->last_ns - summary->first_ns),
         TEXT_VALUE(queue->key.name),
         TEXT_VALUE(queue->machine),
      };
      table_add_row(table, values);
   }
}
