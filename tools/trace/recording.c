/* SPDX-License-Identifier: MIT */

/* The parts of a report that are about the recording: its head and its caveats. */
#include <inttypes.h>

#include "output/content.h"
#include "tool.h"
#include "trace/tables.h"

#define MAX_LISTED 10

struct process_namesakes {
   struct row_key key;
   uint32_t count;
};

static void
add_line(struct document *document, const char *title, char *text)
{
   document_add_fact(document, (struct column){NULL, title, VALUE_TEXT}, TEXT_VALUE(text));
   free(text);
}

static char *
list_programs(const struct summary *summary)
{
   struct tally names = {0};
   char *list = format("%s", "");
   uint64_t frame_count = 0;

   gt_array_foreach(row, &summary->pacing.windows.rows)
      frame_count += ((const struct window *)*row)->times.count;
   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      if (*process->key.name)
         ((struct process_namesakes *)tally_get(&names, 0, process->key.name,
                                                sizeof(struct process_namesakes)))
            ->count++;
   }

   for (uint32_t i = 0; i < MIN2(names.rows.count, MAX_LISTED); i++) {
      const struct process_namesakes *row = names.rows.items[i];
      append(&list, ", ", row->count > 1 ? "%s (%u processes)" : "%s", row->key.name, row->count);
   }
   if (names.rows.count > MAX_LISTED)
      append(&list, " ", "and %u more", names.rows.count - MAX_LISTED);
   if (frame_count)
      append(&list, "; ", "%" PRIu64 " frame%s", frame_count, frame_count == 1 ? "" : "s");
   if (!summary->slice_count)
      append(&list, "; ", "no GPU work");

   tally_finish(&names, NULL);
   return list;
}

void
describe_run(struct document *document, const struct summary *summary)
{
   const uint64_t span = summary->last_ns - summary->first_ns;

   describe_hang(document, summary);
   add_line(document, "program", list_programs(summary));
   for (uint32_t i = 0; i < MIN2(summary->devices.rows.count, MAX_LISTED); i++) {
      const struct summary_device *device = summary->devices.rows.items[i];
      char *line = format("%s %s%s%s", device->api, device->key.name, *device->driver ? ", " : "",
                          device->driver);

      if (device->machine)
         append(&line, ", ", "on %s", device->machine);
      add_line(document, "device", line);
      add_line(document, "clock",
               format("%s, error %s", device->method, figure_of_ns(device->error_ns).chars));
   }
   if (summary->queues.rows.count)
      add_line(document, "time",
               format("%s traced; GPU work spans %s and is busy for %s",
                      figure_of_ns(summary->finish - summary->origin).chars,
                      figure_of_ns(span).chars, figure_of_ns(summary->busy_ns).chars));

   const struct {
      const char *key;
      uint64_t number;
   } numbers[] = {
      {"origin_ns", summary->origin},
      {"duration_ns", summary->finish - summary->origin},
      {"gpu_span_ns", span},
      {"gpu_busy_ns", summary->busy_ns},
      {"slice_count", summary->slice_count},
      {"outside_work_ns", summary->outside_work_ns},
   };
   for (unsigned i = 0; i < ARRAY_SIZE(numbers); i++)
      document_add_fact(document, (struct column){numbers[i].key, NULL, VALUE_COUNT},
                        NUMBER_VALUE(numbers[i].number));
   document_add_fact(document, (struct column){"whole", NULL, VALUE_FLAG},
                     NUMBER_VALUE(!summary->file.cut && !summary->file.damaged &&
                                  !summary->losses.rows.count && !summary->stalls.work_count));
}

static void
describe_devices(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"name", NULL, VALUE_TEXT},         {"api", NULL, VALUE_TEXT},
      {"driver", NULL, VALUE_TEXT},       {"clock_method", NULL, VALUE_TEXT},
      {"clock_error_ns", NULL, VALUE_NS}, {"machine", NULL, VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "devices", NULL, columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &summary->devices.rows) {
      const struct summary_device *device = *row;
      const struct value values[] = {
         TEXT_VALUE(device->key.name), TEXT_VALUE(device->api),        TEXT_VALUE(device->driver),
         TEXT_VALUE(device->method),   NUMBER_VALUE(device->error_ns), TEXT_VALUE(device->machine),
      };
      table_add_row(table, values);
   }
}

static void
describe_processes(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"name", NULL, VALUE_TEXT},
      {"pid", NULL, VALUE_COUNT},
      {"gpu_busy_ns", NULL, VALUE_NS},
      {"machine", NULL, VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "processes", NULL, columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      const struct value values[] = {TEXT_VALUE(process->key.name), NUMBER_VALUE(process->pid),
                                     NUMBER_VALUE(busy_total(&process->busy)),
                                     TEXT_VALUE(process->machine)};
      if (process->pid)
         table_add_row(table, values);
   }
}

static void
describe_losses(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {"reason", NULL, VALUE_TEXT},
      {"text", NULL, VALUE_TEXT},
      {"count", NULL, VALUE_COUNT},
   };
   struct table *table = document_add_table(document, "losses", NULL, columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &summary->losses.rows) {
      const struct summary_missing *loss = *row;

      table_add_row(table, (struct value[]){TEXT_VALUE(loss->reason), TEXT_VALUE(loss->key.name),
                                            NUMBER_VALUE(loss->count)});
      document_add_caveat(document, "left out: %" PRIu64 " x %s", loss->count, loss->key.name);
   }
}

static void
admit_approximations(struct document *document, const struct summary *summary)
{
   bool overlaps = false;
   double error = 0;
   uint64_t doubt = 0;

   gt_array_foreach(row, &summary->work.rows)
      overlaps |= ((const struct summary_work *)*row)->approximate;
   gt_array_foreach(row, &summary->containers.rows)
      overlaps |= ((const struct summary_work *)*row)->approximate;
   gt_array_foreach(member, &summary->pool.members)
      error = MAX2(error, distribution_error(*member));
   gt_array_foreach(row, &summary->queues.rows)
      doubt = add_counts(doubt, ((const struct summary_queue *)*row)->busy.doubt);

   if (overlaps)
      document_add_caveat(document, "approximate: the marked work overlaps its neighbours, so its "
                                    "time is not its cost");
   if (error > 0)
      document_add_caveat(document, "approximate: medians and percentiles are within %.2g%%",
                          100 * error);
   if (doubt)
      document_add_caveat(document,
                          "approximate: slices are far out of order, so busy times may "
                          "be off by up to %s",
                          figure_of_ns(doubt).chars);
   if (summary->work.overflowed || summary->containers.overflowed || summary->calls.overflowed ||
       summary->queues.overflowed || summary->processes.overflowed ||
       summary->split_work.overflowed || summary->split_containers.overflowed ||
       summary->split_texts.overflowed || summary->labels.nodes.overflowed ||
       summary->labels.names.overflowed)
      document_add_caveat(document,
                          "approximate: there are too many names, so the later ones share "
                          "the row " TALLY_OTHERS "; a filter can pick them out");
   if (summary->labels.has_too_many_late || summary->labels.queues.overflowed)
      document_add_caveat(document, "approximate: there are too many long labels or queues, so "
                                    "some work is not placed in its label");
   if (summary->gauges.tracks.overflowed || summary->pacing.windows.overflowed)
      document_add_caveat(document,
                          "approximate: there are too many counters or windows to keep all apart");
   if (summary->has_unindexed_frames)
      document_add_caveat(document,
                          "note: work is given its frame only in the first %u frames; 'gputap "
                          "export --frames' cuts out later ones",
                          summary->indexed_frames);
}

void
describe_recording(struct document *document, const struct summary *summary)
{
   describe_devices(document, summary);
   describe_processes(document, summary);
   describe_losses(document, summary);
   describe_unfinished_caveats(document, summary);
   admit_approximations(document, summary);

   gt_array_foreach(row, &summary->notes.rows)
      document_add_caveat(document, "note: %s", ((const struct row_key *)*row)->name);
   if (summary->file.cut)
      document_add_caveat(document, "note: the trace is cut short; all before the cut was read");
   if (summary->file.damaged)
      document_add_caveat(document,
                          "note: the trace is damaged; only what precedes the damage was read");
   if (source_is_filtered(summary->filter.options) && !summary->work.rows.count &&
       !summary->containers.rows.count && !summary->calls.rows.count)
      document_add_caveat(document, "note: no work passes the filters");
}
