/* SPDX-License-Identifier: MIT */
#include "trace/tables.h"

#include <inttypes.h>

#include "analysis/match.h"
#include "tool.h"

/* clang-format off */
#define TIME_COLUMNS(p99_title)                                                                    \
   {"count", "count", VALUE_COUNT},                                                                \
   {"total_ns", "total", VALUE_NS},                                                                \
   {"mean_ns", "mean", VALUE_NS},                                                                  \
   {"median_ns", "median", VALUE_NS},                                                              \
   {"p95_ns", "p95", VALUE_NS},                                                                    \
   {"p99_ns", p99_title, VALUE_NS},                                                                \
   {"min_ns", NULL, VALUE_NS},                                                                     \
   {"max_ns", "max", VALUE_NS}
/* clang-format on */

static void
fill_times(struct value *values, const struct distribution *times)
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

#define AFTER_TIMES 8

/* Work */

/* NULL unless all executions had this one. */
static char *
format_size(const struct summary_work *work, const uint32_t size[3])
{
   return size[0] && !work->launch_varies ? format("%ux%ux%u", size[0], size[1], size[2]) : NULL;
}

static char *
remark_on(const struct summary_work *work, const char *grid)
{
   if (work->untimed)
      return format("%" PRIu64 " untimed", work->untimed);
   if (work->approximate)
      return format("approximate");

   /* Little else tells the shaders of a program apart when it does not name them. */
   return grid && find_shader_hash(work->key.name) ? format("grid %s", grid) : NULL;
}

static void
add_work_rows(struct table *table, const struct tally *tally, uint64_t busy_ns)
{
   gt_array_foreach(row, &tally->rows) {
      const struct summary_work *work = *row;
      char *grid = format_size(work, work->launch.grid);
      char *workgroup = format_size(work, work->launch.workgroup);
      char *remark = remark_on(work, grid);
      struct value values[] = {
         [AFTER_TIMES] = share_of(work->times.total, busy_ns),
         TEXT_VALUE(gt_stage_name(work->key.kind)),
         TEXT_VALUE(work->key.name),
         TEXT_VALUE(grid),
         TEXT_VALUE(workgroup),
         NUMBER_VALUE(work->approximate),
         NUMBER_VALUE(work->untimed),
         REAL_VALUE(distribution_error(&work->times)),
         TEXT_VALUE(remark),
      };

      fill_times(values, &work->times);
      table_add_row(table, values);
      free(grid);
      free(workgroup);
      free(remark);
   }
}

/* Containers hold other work, so their shares do not add up with its. */
void
describe_work(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      TIME_COLUMNS(NULL),
      {"share", "share", VALUE_SHARE},
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"grid", NULL, VALUE_TEXT},
      {"workgroup", NULL, VALUE_TEXT},
      {"approximate", NULL, VALUE_FLAG},
      {"untimed", NULL, VALUE_COUNT},
      {"quantile_error", NULL, VALUE_SHARE},
      {NULL, "", VALUE_TEXT},
   };

   add_work_rows(ADD_TABLE(document, "work", "Work", columns), &summary->work, summary->busy_ns);
   add_work_rows(ADD_TABLE(document, "work", "Labels and command buffers", columns),
                 &summary->containers, summary->busy_ns);
}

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
      const struct summary_work *work = *row;
      struct value values[] = {[AFTER_TIMES] = TEXT_VALUE(work->key.name)};

      fill_times(values, &work->times);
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

/* Frames and gaps */

void
describe_frames(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      TIME_COLUMNS("p99"),
      {"fps", "fps", VALUE_REAL},
      {"process", "process", VALUE_TEXT},
      {"pid", NULL, VALUE_COUNT},
      {"machine", "machine", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "frames", "Frames", columns);

   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      const struct distribution *times = &process->frame_times;
      if (!times->count)
         continue;

      struct value values[] = {
         [AFTER_TIMES] =
            times->total ? REAL_VALUE(1e9 * (double)times->count / (double)times->total) : NO_VALUE,
         TEXT_VALUE(process->key.name),
         NUMBER_VALUE(process->pid),
         TEXT_VALUE(process->machine),
      };
      fill_times(values, times);
      table_add_row(table, values);
   }
}

/* clang-format off */
#define EPISODE_COLUMNS                                                                            \
   {"compiling_ns", NULL, VALUE_NS},                                                               \
   {"submitting_ns", NULL, VALUE_NS},                                                              \
   {"waiting_ns", NULL, VALUE_NS},                                                                 \
   {"host", NULL, VALUE_TEXT},                                                                     \
   {"call", NULL, VALUE_TEXT},                                                                     \
   {NULL, "the host was", VALUE_TEXT},                                                             \
   {"process", NULL, VALUE_TEXT},                                                                  \
   {"pid", NULL, VALUE_COUNT},                                                                     \
   {"machine", "machine", VALUE_TEXT},                                                             \
   {NULL, "", VALUE_TEXT}
/* clang-format on */

#define EPISODE_OWN_COLUMNS 4

/* The verdict, and any other activity that took a tenth of the time. */
static char *
describe_host(const struct episode *episode, struct episode_verdict verdict)
{
   char *text = format(verdict.call ? "%s in %s" : "%s", verdict.activity, verdict.call);

   for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
      const double share =
         (double)busy_total(&episode->host[activity]) / (double)(episode->end - episode->start);

      if (share >= 0.1 && strcmp(activity_name(activity), verdict.activity) != 0)
         append(&text, ", ", "%.0f%% %s", 100 * share, activity_name(activity));
   }
   return text;
}

static void
add_episode(struct table *table, const struct summary *summary, const struct episode *episode,
            const struct value own[EPISODE_OWN_COLUMNS])
{
   const struct episode_verdict verdict = episode_verdict(episode);
   const struct summary_process *process = episode->process;
   char *doing = describe_host(episode, verdict);
   char *who = format("%s %u", process->key.name, process->pid);

   const struct value values[] = {
      own[0],
      own[1],
      own[2],
      own[3],
      NUMBER_VALUE(busy_total(&episode->host[ACTIVITY_COMPILING])),
      NUMBER_VALUE(busy_total(&episode->host[ACTIVITY_SUBMITTING])),
      NUMBER_VALUE(busy_total(&episode->host[ACTIVITY_WAITING])),
      TEXT_VALUE(verdict.activity),
      TEXT_VALUE(verdict.call),
      TEXT_VALUE(doing),
      TEXT_VALUE(process->key.name),
      NUMBER_VALUE(process->pid),
      TEXT_VALUE(process->machine),
      summary->processes.rows.count > 1 ? TEXT_VALUE(who) : NO_VALUE,
   };
   table_add_row(table, values);
   free(doing);
   free(who);
}

void
describe_episodes(struct document *document, const struct episodes *episodes)
{
   static const struct column frame_columns[] = {
      {"number", "frame", VALUE_COUNT},
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"gpu_busy_ns", "GPU busy", VALUE_NS},
      EPISODE_COLUMNS,
   };
   static const struct column gap_columns[] = {
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"queued_ns", "queued", VALUE_NS},
      {"next", "then ran", VALUE_TEXT},
      EPISODE_COLUMNS,
   };
   const struct summary *summary = episodes->summary;

   struct table *table = ADD_TABLE(document, "worst_frames", "Worst frames", frame_columns);
   for (unsigned i = 0; i < episodes->frame_count; i++) {
      const struct episode *frame = &episodes->frames[i];
      const struct value own[] = {
         NUMBER_VALUE(frame->frame),
         NUMBER_VALUE(frame->start - summary->origin),
         NUMBER_VALUE(frame->end - frame->start),
         NUMBER_VALUE(busy_total(&frame->gpu)),
      };
      add_episode(table, summary, frame, own);
   }

   table = ADD_TABLE(document, "gaps", "Longest idle gaps", gap_columns);
   for (unsigned i = 0; i < episodes->gap_count; i++) {
      const struct episode *gap = &episodes->gaps[i];
      const struct value own[] = {
         NUMBER_VALUE(gap->start - summary->origin),
         NUMBER_VALUE(gap->end - gap->start),
         gap->submitted ? NUMBER_VALUE(gap->end - CLAMP(gap->submitted, gap->start, gap->end))
                        : NO_VALUE,
         TEXT_VALUE(gap->next),
      };
      add_episode(table, summary, gap, own);
   }
}
