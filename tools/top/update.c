/* SPDX-License-Identifier: MIT */
#include "top/update.h"

#include "clock/host.h"
#include "output/content.h"
#include "output/views.h"
#include "tool.h"

#define NARROW_COLUMNS 60
#define UNLIMITED_WORK_ROWS 10

/* An empty line, the title and the header. */
#define TABLE_OVERHEAD 3

struct update {
   struct document *document;
   const struct metered_second *second;
   bool is_narrow;
};

/* A value that a narrow terminal does without. A column that has none is not shown. */
static struct value
if_wide(const struct update *update, struct value value)
{
   return update->is_narrow ? NO_VALUE : value;
}

static double
per_ns(const struct update *update, uint64_t amount)
{
   return (double)amount / (double)(update->second->end - update->second->start);
}

static int
compare_falling(uint64_t a, uint64_t b)
{
   return (a < b) - (a > b);
}

static int
compare_processes(const void *left, const void *right)
{
   const struct metered_process *a = left, *b = right;
   const int order = compare_falling(busy_total(&a->busy), busy_total(&b->busy));

   return order ? order : compare_falling(b->key.kind, a->key.kind);
}

static bool
is_command_buffer(const struct metered_work *work)
{
   return work->key.kind == GT_STAGE_COMMAND_BUFFER;
}

static int
compare_work(const void *left, const void *right)
{
   const struct metered_work *a = left, *b = right;

   if (is_command_buffer(a) != is_command_buffer(b))
      return is_command_buffer(a) ? 1 : -1;
   return a->ns != b->ns ? compare_falling(a->ns, b->ns) : strcmp(a->key.name, b->key.name);
}

static void
describe_process_list(const struct update *update, uint32_t shown)
{
   static const struct column columns[] = {
      {NULL, "busy", VALUE_SHARE}, {NULL, "fps", VALUE_COUNT},    {NULL, "slowest frame", VALUE_NS},
      {NULL, "pid", VALUE_COUNT},  {NULL, "process", VALUE_TEXT}, {NULL, "machine", VALUE_TEXT},
   };
   const struct tally *processes = &update->second->processes;
   char *title =
      format(shown < processes->rows.count ? "Processes: the busiest %u of %u" : "Processes", shown,
             processes->rows.count);
   struct table *table =
      document_add_table(update->document, "processes", title, columns, ARRAY_SIZE(columns));

   for (uint32_t i = 0; i < shown; i++) {
      const struct metered_process *process = processes->rows.items[i];
      const uint64_t fps = to_count(GT_SECOND * per_ns(update, process->frames));
      const struct value values[] = {
         REAL_VALUE(per_ns(update, busy_total(&process->busy))),
         process->frames ? NUMBER_VALUE(fps) : NO_VALUE,
         process->frames ? if_wide(update, NUMBER_VALUE(process->slowest_frame_ns)) : NO_VALUE,
         if_wide(update, NUMBER_VALUE(process->pid)),
         TEXT_VALUE(process->key.name),
         TEXT_VALUE(process->machine),
      };
      table_add_row(table, values);
   }
   free(title);
}

static void
describe_work_of(const struct update *update, struct metered_process *process, uint32_t max_rows)
{
   static const struct column columns[] = {
      {NULL, "share", VALUE_SHARE}, {NULL, "count", VALUE_COUNT}, {NULL, "mean", VALUE_NS},
      {NULL, "stage", VALUE_TEXT},  {NULL, "name", VALUE_TEXT},
   };
   char *title = format("Work of %s %u", process->key.name, process->pid);
   if (process->machine)
      append(&title, " ", "on %s", process->machine);
   struct table *table =
      document_add_table(update->document, "work", title, columns, ARRAY_SIZE(columns));

   tally_sort(&process->work, compare_work);
   for (uint32_t i = 0; i < MIN2(process->work.rows.count, max_rows); i++) {
      const struct metered_work *work = process->work.rows.items[i];

      /* They hold the other work, and are listed only if that was not timed. */
      if (is_command_buffer(work) && !is_command_buffer(process->work.rows.items[0]))
         break;

      const struct value values[] = {
         REAL_VALUE(per_ns(update, work->ns)),
         if_wide(update, NUMBER_VALUE(work->ended)),
         work->ended ? if_wide(update, NUMBER_VALUE(work->ended_ns / work->ended)) : NO_VALUE,
         if_wide(update, TEXT_VALUE(gt_stage_name(work->key.kind))),
         TEXT_VALUE(work->key.name),
      };
      table_add_row(table, values);
   }
   free(title);
}

/* These come first, where a short terminal does not cut them off. Returns their number. */
static int
describe_warnings(const struct update *update)
{
   const struct metered_second *second = update->second;

   gt_array_foreach(line, &second->unfinished)
      document_add_fact(update->document, (struct column){NULL, "running", VALUE_TEXT},
                        TEXT_VALUE(*line));

   gt_array_foreach(row, &second->losses.rows) {
      const struct metered_loss *loss = *row;
      char *line = format("%ju x %s", (uintmax_t)loss->count, loss->key.name);

      document_add_fact(update->document, (struct column){NULL, "left out", VALUE_TEXT},
                        TEXT_VALUE(line));
      free(line);
   }
   return (int)(second->unfinished.count + second->losses.rows.count);
}

/* The list of processes gets up to half of the rows. The busiest ones' work shares the rest. */
static void
describe_tables(const struct update *update, bool has_limit, int rows)
{
   const struct tally *processes = &update->second->processes;
   const int count = (int)processes->rows.count;
   const int shown = has_limit ? MIN2(count, MAX2((rows - TABLE_OVERHEAD) / 2, 1)) : count;
   int tables = 0;

   gt_array_foreach(row, &processes->rows)
      tables += ((const struct metered_process *)*row)->work.rows.count > 0;

   rows -= TABLE_OVERHEAD + shown;
   if (has_limit)
      tables = MIN2(tables, rows / (TABLE_OVERHEAD + 1));
   const int work_rows =
      has_limit && tables > 0 ? rows / tables - TABLE_OVERHEAD : UNLIMITED_WORK_ROWS;

   describe_process_list(update, shown);
   gt_array_foreach(row, &processes->rows) {
      if (((const struct metered_process *)*row)->work.rows.count && tables-- > 0)
         describe_work_of(update, *row, work_rows);
   }
}

void
update_print(struct metered_second *second, const char *title, struct update_room room, FILE *out)
{
   const struct figure length =
      figure_for_people(VALUE_NS, NUMBER_VALUE(second->end - second->start));
   char *heading = format("%s: the last %s", title, length.chars);
   const struct update update = {
      .document = document_create(heading, "top"),
      .second = second,
      .is_narrow = room.columns && room.columns < NARROW_COLUMNS,
   };

   tally_sort(&second->processes, compare_processes);
   describe_tables(&update, room.rows, room.rows - 1 - describe_warnings(&update));
   if (!second->processes.rows.count)
      document_add_caveat(update.document, "no process is using Vulkan or OpenCL");

   document_print_text(update.document, out, ALL_ROWS);
   document_destroy(update.document);
   free(heading);
}
