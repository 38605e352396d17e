/* SPDX-License-Identifier: MIT */
#include "trace/overview.h"

#include "tool.h"
#include "trace/episodes.h"

#define BINS 480
#define NAMED_WORK 7
#define MAX_LANES 12
#define FRAME_PROCESSES 4
#define FRAME_POINTS 1500

static const struct column time_axis = {"time_ns", "time", VALUE_NS};

/* Where there are more frames than points, each point is the worst of a group. */
struct frame_series {
   const struct summary_process *process;
   uint64_t group_size, seen;
   struct summary_frame points[FRAME_POINTS];
};

struct overview {
   const struct summary *summary;
   uint64_t start, end, step;

   /* Nanoseconds in each bin. The last row has all other work. */
   double work[NAMED_WORK + 1][BINS];
   const struct summary_work *named[NAMED_WORK];
   unsigned named_count;

   struct busy host[ACTIVITY_COUNT];
   struct frame_series frames[FRAME_PROCESSES];
   unsigned frame_series_count;
};

/* A draw lies inside a pass, which is already in the picture. */
static bool
is_stacked(enum gt_stage stage)
{
   return !is_container(stage) && stage != GT_STAGE_DRAW;
}

struct overview *
overview_create(const struct summary *summary)
{
   struct overview *overview = allocate(sizeof(*overview));

   overview->summary = summary;
   overview->start = MAX2(summary->origin, summary->filter.from);
   overview->end = MAX2(overview->start, MIN2(summary->finish, summary->filter.to));
   overview->step = (overview->end - overview->start) / BINS + 1;

   gt_array_foreach(row, &summary->work.rows) {
      const struct summary_work *work = *row;
      if (overview->named_count < NAMED_WORK && is_stacked(work->key.kind) && work->times.total)
         overview->named[overview->named_count++] = work;
   }
   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      if (overview->frame_series_count < FRAME_PROCESSES && process->frame_times.count) {
         struct frame_series *series = &overview->frames[overview->frame_series_count++];
         series->process = process;
         series->group_size = DIV_ROUND_UP(process->frame_times.count, FRAME_POINTS);
      }
   }
   return overview;
}

static void
paint(const struct overview *overview, double bins[BINS], const struct stretch *stretch)
{
   const uint64_t start = MAX2(stretch->start, overview->start);
   const uint64_t end = MIN2(stretch->end, overview->end), step = overview->step;
   if (start >= end)
      return;

   for (uint64_t i = (start - overview->start) / step; i <= (end - overview->start) / step; i++) {
      const uint64_t from = overview->start + i * step;
      bins[i] += stretch_busy_within(stretch, from, add_counts(from, step));
   }
}

void
overview_add_slice(struct overview *overview, const struct gt_read_slice *slice)
{
   if (!overview || !is_stacked(slice->stage) ||
       !filter_takes_name(&overview->summary->filter, slice->name))
      return;

   unsigned row = 0;
   while (row < overview->named_count && (overview->named[row]->key.kind != slice->stage ||
                                          strcmp(overview->named[row]->key.name, slice->name) != 0))
      row++;
   paint(overview, overview->work[row],
         &(struct stretch){slice->start, slice->start + slice->duration});
}

void
overview_add_call(struct overview *overview, const struct gt_read_span *call)
{
   if (overview && filter_takes_process(&overview->summary->filter, call->process))
      busy_add(&overview->host[activity_of_call(call->name)], call->start,
               call->start + call->duration, 0);
}

void
overview_add_frame(struct overview *overview, const struct gt_read_span *frame)
{
   for (unsigned i = 0; overview && i < overview->frame_series_count; i++) {
      struct frame_series *series = &overview->frames[i];
      if (series->process->key.kind != frame->process->sequence ||
          !filter_takes_time(&overview->summary->filter, frame->start))
         continue;

      /* A folder of parts may have grown since the first pass. */
      const uint64_t group = series->seen++ / series->group_size;
      if (group < FRAME_POINTS && frame->duration >= series->points[group].duration)
         series->points[group] =
            (struct summary_frame){frame->number, frame->start, frame->duration};
   }
}

/* Each point is `width` bins. */
static void
plot_bins(const struct overview *overview, struct plot *plot, const char *name,
          const double bins[BINS], unsigned width)
{
   double total = 0;
   for (unsigned i = 0; i < BINS; i++)
      total += bins[i];
   if (total <= 0)
      return;

   const double first = (double)(overview->start - overview->summary->origin);
   plot_add_series(plot, name);
   for (unsigned i = 0; i < BINS; i += width) {
      double sum = 0;
      for (unsigned j = i; j < i + width; j++)
         sum += bins[j];
      plot_add_point(plot, first + (double)overview->step * i,
                     sum / width / (double)overview->step);
   }
}

static void
plot_lane(const struct overview *overview, struct plot *plot, const char *name,
          const struct busy *busy)
{
   double bins[BINS] = {0};

   gt_array_foreach(stretch, &busy->stretches)
      paint(overview, bins, stretch);
   plot_bins(overview, plot, name, bins, 1);
}

static void
plot_lanes(const struct overview *overview, struct document *document)
{
   const struct tally *queues = &overview->summary->queues;
   struct plot *plot = document_add_plot(document, "Timeline", time_axis,
                                         (struct column){"busy", "busy", VALUE_SHARE});

   plot_set_style(plot, PLOT_LANES);
   for (uint32_t i = 0; i < MIN2(queues->rows.count, MAX_LANES); i++) {
      const struct summary_queue *queue = queues->rows.items[i];
      plot_lane(overview, plot, queue->key.name, &queue->busy);
   }
   for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
      char *name = format("host: %s", activity_name(activity));
      plot_lane(overview, plot, name, &overview->host[activity]);
      free(name);
   }
}

static void
plot_work(const struct overview *overview, struct document *document)
{
   struct plot *plot = document_add_plot(document, "Costliest work over time", time_axis,
                                         (struct column){"running", "running", VALUE_SHARE});

   /* Points that hold less than a few executions would make a bar code. */
   const uint64_t count = overview->named_count ? overview->named[0]->times.count : 0;
   unsigned width = 1;
   while (count > 16 && width < 16 && BINS / width > count / 2)
      width *= 2;

   plot_set_style(plot, PLOT_STACKED);
   for (unsigned i = 0; i <= overview->named_count; i++)
      plot_bins(overview, plot, i < overview->named_count ? overview->named[i]->key.name : "others",
                overview->work[i], width);
}

static void
plot_frames(const struct overview *overview, struct document *document)
{
   struct plot *plot = document_add_plot(document, "Frame times", time_axis,
                                         (struct column){"frame_ns", "frame time", VALUE_NS});

   for (unsigned i = 0; i < overview->frame_series_count; i++) {
      const struct frame_series *series = &overview->frames[i];
      const char *process = series->process->key.name;
      char *name = series->group_size == 1 ? format("%s", process)
                                           : format("%s, the worst of every %ju frames", process,
                                                    (uintmax_t)series->group_size);

      plot_add_series(plot, name);
      for (const struct summary_frame *at = series->points; at < series->points + FRAME_POINTS;
           at++) {
         const double start = (double)(at->start - overview->summary->origin);
         const double length = (double)at->duration;

         /* A frame is as wide as it is long. */
         if (at->duration) {
            plot_add_point(plot, start, length);
            plot_add_point(plot, start + length, length);
         }
      }
      free(name);
   }
}

void
overview_plot(const struct overview *overview, struct document *document)
{
   plot_lanes(overview, document);
   plot_work(overview, document);
   plot_frames(overview, document);
}

void
overview_destroy(struct overview *overview)
{
   for (unsigned i = 0; overview && i < ACTIVITY_COUNT; i++)
      busy_finish(&overview->host[i]);
   free(overview);
}
