/* SPDX-License-Identifier: MIT */
#include "trace/overview.h"

#include "tool.h"

#define BINS 480
#define NAMED_WORK 7

struct overview {
   const struct summary *summary;
   uint64_t start, end, step;

   /* Nanoseconds in each bin. The last row has all other work. */
   double work[NAMED_WORK + 1][BINS];
   const struct summary_work *named[NAMED_WORK];
   unsigned named_count;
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

struct plot *
overview_plot(const struct overview *overview, struct document *document)
{
   struct plot *plot =
      document_add_plot(document, "Timeline", (struct column){"time_ns", "time", VALUE_NS},
                        (struct column){"running", "Costliest work", VALUE_SHARE});

   /* Points that hold less than a few executions would make a bar code. */
   const uint64_t count = overview->named_count ? overview->named[0]->times.count : 0;
   unsigned width = 1;
   while (count > 16 && width < 4 && BINS / width > count / 2)
      width *= 2;

   plot_set_style(plot, PLOT_STACKED);
   for (unsigned i = 0; i <= overview->named_count; i++)
      plot_bins(overview, plot, i < overview->named_count ? overview->named[i]->key.name : "others",
                overview->work[i], width);
   return plot;
}

void
overview_destroy(struct overview *overview)
{
   free(overview);
}
