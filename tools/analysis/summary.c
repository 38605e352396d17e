/* SPDX-License-Identifier: MIT */
#include "analysis/summary.h"

#include <string.h>

#include "tool.h"
#include "util/hash.h"

static struct row *
row_of(struct old_tally *tally, unsigned kind, const char *name)
{
   const size_t size = strlen(name) + 1;
   const uint64_t hash = gt_hash(GT_HASH_START + kind, name, size) | 1;
   struct row *first = gt_map_get(&tally->by_hash, hash);

   for (struct row *row = first; row; row = row->same_hash) {
      if (row->kind == kind && strcmp(row->name, name) == 0)
         return row;
   }

   struct row *row = calloc(1, sizeof(*row) + size);
   need_memory(row && gt_array_push(&tally->rows, row) && gt_map_put(&tally->by_hash, hash, row));
   row->same_hash = first;
   row->kind = kind;
   memcpy(row->name, name, size);
   return row;
}

static void
old_tally_finish(struct old_tally *tally)
{
   gt_array_foreach(row, &tally->rows) {
      busy_finish(&(*row)->busy);
      free((*row)->method);
      free(*row);
   }
   gt_array_finish(&tally->rows);
   gt_map_finish(&tally->by_hash, NULL);
}

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   struct summary *summary = data;

   summary->slice_count++;
   if (slice->unfinished) {
      row_of(&summary->unfinished, slice->stage, slice->name)->count++;
      return;
   }

   struct row *row = row_of(&summary->work, slice->stage, slice->name);
   if (slice->untimed) {
      row->untimed++;
      return;
   }

   row->count++;
   row->total_ns += slice->duration;
   row->bytes += slice->bytes;
   row->approximate |= slice->approximate;

   /* A label also spans the idle time between its command buffers. */
   if (slice->stage != GT_STAGE_LABEL) {
      const uint64_t end = slice->start + slice->duration;

      busy_add(&row_of(&summary->queues, 0, slice->queue)->busy, slice->start, end);
      summary->first_ns = MIN2(summary->first_ns, slice->start);
      summary->last_ns = MAX2(summary->last_ns, end);
   }
}

static void
add_process(void *data, const struct gt_read_process *process)
{
   row_of(&((struct summary *)data)->processes, 0, process->name)->count++;
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   struct summary *summary = data;
   summary->frame_count++;
   summary->frames_ns += frame->duration;
}

static void
add_clock(void *data, const struct gt_read_clock *clock)
{
   char *name =
      format("%s %s%s%s", clock->api, clock->device, *clock->driver ? ", " : "", clock->driver);
   struct row *row = row_of(&((struct summary *)data)->devices, clock->gpu, name);

   free(name);
   free(row->method);
   row->method = format("%s", clock->method);
   row->error_ns = MAX2(row->error_ns, clock->error_ns);
}

static void
add_loss(void *data, const struct gt_read_loss *loss)
{
   row_of(&((struct summary *)data)->losses, 0, loss->text)->count += loss->count;
}

static void
add_note(void *data, const char *text)
{
   row_of(&((struct summary *)data)->notes, 0, text);
}

static int
compare_cost(const void *left, const void *right)
{
   const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

   if (a->total_ns != b->total_ns)
      return a->total_ns > b->total_ns ? -1 : 1;
   return strcmp(a->name, b->name);
}

bool
summary_init(struct summary *summary, const char *path)
{
   return summary_init_from(summary, &(struct gt_packets_source){.path = path});
}

bool
summary_init_from(struct summary *summary, const struct gt_packets_source *source)
{
   static const struct gt_trace_visitor visitor = {
      .process = add_process,
      .slice = add_slice,
      .frame = add_frame,
      .clock = add_clock,
      .loss = add_loss,
      .note = add_note,
   };

   *summary = (struct summary){.path = source->path, .first_ns = UINT64_MAX};
   if (!gt_trace_read_from(source, &visitor, summary, &summary->file)) {
      summary_finish(summary);
      return false;
   }

   gt_array_foreach(queue, &summary->queues.rows) {
      (*queue)->total_ns = busy_total(&(*queue)->busy);
      summary->busy_ns += (*queue)->total_ns;
   }
   if (summary->work.rows.count)
      qsort(summary->work.rows.items, summary->work.rows.count, sizeof(struct row *), compare_cost);
   return true;
}

void
summary_finish(struct summary *summary)
{
   old_tally_finish(&summary->work);
   old_tally_finish(&summary->unfinished);
   old_tally_finish(&summary->queues);
   old_tally_finish(&summary->devices);
   old_tally_finish(&summary->processes);
   old_tally_finish(&summary->losses);
   old_tally_finish(&summary->notes);
}
