/* SPDX-License-Identifier: MIT */

/* The parts of a report that are about frames, and about the gaps between work. */
#include <string.h>

#include "output/content.h"
#include "tool.h"
#include "trace/tables.h"

#define BAR_WIDTH 40

static struct value
rate_of(uint64_t count, uint64_t ns)
{
   return IF(ns, REAL_VALUE(1e9 * (double)count / (double)ns));
}

/* People are told the swapchain only where a process has had several. */
static struct value
swapchain_for_people(const struct summary *summary, const struct window *window)
{
   gt_array_foreach(row, &summary->pacing.windows.rows) {
      if (((const struct window *)*row)->swapchain > 1)
         return NUMBER_IF_ANY(window->swapchain);
   }
   return NO_VALUE;
}

/* clang-format off */
#define SWAPCHAIN_COLUMNS                                                                          \
   {"swapchain", NULL, VALUE_COUNT},                                                               \
   {NULL, "swapchain", VALUE_COUNT}

#define SWAPCHAIN_VALUES(summary, window)                                                          \
   NUMBER_IF_ANY((window)->swapchain),                                                             \
   swapchain_for_people(summary, window)
/* clang-format on */

/* Frames */

static struct value
low_of(const struct window *window, unsigned one_in)
{
   const struct distribution *steady = &window->steady_times;
   return IF(steady->count, rate_of(1, distribution_tail_mean(steady, one_in)));
}

static enum frame_bound
commonest_bound(const struct window *window)
{
   enum frame_bound most = BOUND_UNKNOWN;

   for (enum frame_bound bound = 0; bound < BOUND_UNKNOWN; bound++)
      most = window->bound[bound] > window->bound[most] ? bound : most;
   return most;
}

/* Allocated. */
static char *
phrase_bounds(const struct window *window)
{
   char *text = format("%s", "");

   for (enum frame_bound bound = 0; bound < BOUND_UNKNOWN; bound++) {
      const double percent =
         100 * (double)window->bound[bound] / (double)window->steady_times.count;

      if (window->bound[bound] && percent >= 0.5)
         append(&text, ", ", "%s %.0f%%", frame_bound_name(bound), percent);
   }
   return text;
}

static void
add_window(struct table *table, const struct summary *summary, const struct window *window)
{
   const struct distribution *times = &window->times, *steady = &window->steady_times;
   struct value values[] = {
      [AFTER_TIMES] = rate_of(times->count, times->total),
      TEXT_VALUE(window->process->key.name),
      NUMBER_VALUE(window->process->pid),
      TEXT_VALUE(window->process->machine),
      SWAPCHAIN_VALUES(summary, window),
      IF(*window->present_mode, TEXT_VALUE(window->present_mode)),
      NUMBER_VALUE(times->count - steady->count),
      NUMBER_VALUE(times->total - steady->total),
      rate_of(steady->count, steady->total),
      low_of(window, 100),
      low_of(window, 1000),
      NUMBER_VALUE(window->stutters),
      TEXT_VALUE(frame_bound_name(commonest_bound(window))),
      NUMBER_VALUE(window->bound[BOUND_CPU]),
      NUMBER_VALUE(window->bound[BOUND_GPU]),
      NUMBER_VALUE(window->bound[BOUND_DISPLAY]),
   };

   fill_times(values, times);
   table_add_row(table, values);
}

/* One row would be too wide for people, so they get its second half as a table of its own. */
static void
describe_steady_frames(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      {NULL, "count", VALUE_COUNT},     {NULL, "fps", VALUE_REAL},
      {NULL, "1% low", VALUE_REAL},     {NULL, "0.1% low", VALUE_REAL},
      {NULL, "stutters", VALUE_COUNT},  {NULL, "present mode", VALUE_TEXT},
      {NULL, "bound by", VALUE_TEXT},   {NULL, "process", VALUE_TEXT},
      {NULL, "swapchain", VALUE_COUNT},
   };
   struct table *table = ADD_TABLE(document, "frames", "Frames after start-up", columns);

   gt_array_foreach(row, &summary->pacing.windows.rows) {
      const struct window *window = *row;
      const struct distribution *steady = &window->steady_times;
      if (!steady->count)
         continue;

      char *bounds = phrase_bounds(window);
      const struct value values[] = {
         NUMBER_VALUE(steady->count),
         rate_of(steady->count, steady->total),
         low_of(window, 100),
         low_of(window, 1000),
         NUMBER_VALUE(window->stutters),
         IF(*window->present_mode, TEXT_VALUE(window->present_mode)),
         IF(*bounds, TEXT_VALUE(bounds)),
         TEXT_VALUE(window->process->key.name),
         swapchain_for_people(summary, window),
      };
      table_add_row(table, values);
      free(bounds);
   }
}

void
describe_frames(struct document *document, const struct summary *summary)
{
   static const struct column columns[] = {
      TIME_COLUMNS("p99"),
      {"fps", "fps", VALUE_REAL},
      {"process", "process", VALUE_TEXT},
      {"pid", NULL, VALUE_COUNT},
      {"machine", "machine", VALUE_TEXT},
      SWAPCHAIN_COLUMNS,
      {"present_mode", NULL, VALUE_TEXT},
      {"startup_frames", NULL, VALUE_COUNT},
      {"startup_ns", NULL, VALUE_NS},
      {"steady_fps", NULL, VALUE_REAL},
      {"low_1_fps", NULL, VALUE_REAL},
      {"low_01_fps", NULL, VALUE_REAL},
      {"stutters", NULL, VALUE_COUNT},
      {"bound", NULL, VALUE_TEXT},
      {"cpu_bound", NULL, VALUE_COUNT},
      {"gpu_bound", NULL, VALUE_COUNT},
      {"display_bound", NULL, VALUE_COUNT},
   };
   struct table *table = ADD_TABLE(document, "frames", "Frames", columns);

   gt_array_foreach(row, &summary->pacing.windows.rows)
      add_window(table, summary, *row);
   describe_steady_frames(document, summary);
}

static void
add_bars(struct table *table, const struct summary *summary, const struct window *window)
{
   char hashes[BAR_WIDTH + 1] = {0};

   memset(hashes, '#', BAR_WIDTH);
   for (unsigned bar = 0; bar < HISTOGRAM_BARS; bar++) {
      const uint64_t count = window->histogram[bar], total = window->steady_times.count;
      if (!count)
         continue;

      const struct value values[] = {
         NUMBER_VALUE(histogram_edge(bar)),
         IF(bar + 1 < HISTOGRAM_BARS, NUMBER_VALUE(histogram_edge(bar + 1))),
         NUMBER_VALUE(count),
         share_of(count, total),
         SWAPCHAIN_VALUES(summary, window),
         TEXT_VALUE(hashes + BAR_WIDTH - DIV_ROUND_UP(BAR_WIDTH * count, total)),
         PROCESS_VALUES(summary, window->process),
      };
      table_add_row(table, values);
   }
}

void
describe_frame_details(struct document *document, const struct summary *summary)
{
   static const struct column bar_columns[] = {
      {"from_ns", "from", VALUE_NS},
      {"to_ns", "to", VALUE_NS},
      {"count", "frames", VALUE_COUNT},
      {"share", "share", VALUE_SHARE},
      SWAPCHAIN_COLUMNS,
      {NULL, "histogram", VALUE_TEXT},
      PROCESS_COLUMNS,
   };
   static const struct column stutter_columns[] = {
      {"number", "frame", VALUE_COUNT},      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},   {"usual_ns", "usual", VALUE_NS},
      {"gpu_busy_ns", "GPU busy", VALUE_NS}, SWAPCHAIN_COLUMNS,
      {"cause", "cause", VALUE_TEXT},        PROCESS_COLUMNS,
   };

   struct table *table =
      ADD_TABLE(document, "frame_histogram", "Frame times after start-up", bar_columns);
   gt_array_foreach(row, &summary->pacing.windows.rows)
      add_bars(table, summary, *row);

   table = ADD_TABLE(document, "stutters", "Stutters", stutter_columns);
   gt_array_foreach(item, &summary->pacing.stutters.items) {
      const struct judged_frame *frame = &((const struct ranked_frame *)*item)->frame;
      const struct value values[] = {
         NUMBER_VALUE(frame->number),
         NUMBER_VALUE(frame->start - summary->origin),
         NUMBER_VALUE(frame->duration),
         NUMBER_VALUE(frame->usual_ns),
         NUMBER_VALUE(frame->gpu_ns),
         SWAPCHAIN_VALUES(summary, frame->window),
         TEXT_VALUE(frame_part_name(frame->cause)),
         PROCESS_VALUES(summary, frame->window->process),
      };
      table_add_row(table, values);
   }
   admit_cut_list(document, summary, "stutters", &summary->pacing.stutters);
}

/* Worst frames and gaps */

/* clang-format off */
#define HOST_COLUMNS                                                                               \
   {"compiling_ns", NULL, VALUE_NS},                                                               \
   {"submitting_ns", NULL, VALUE_NS},                                                              \
   {"waiting_ns", NULL, VALUE_NS},                                                                 \
   {"host", NULL, VALUE_TEXT},                                                                     \
   {"call", NULL, VALUE_TEXT},                                                                     \
   {NULL, "the host was", VALUE_TEXT}

#define HOST_VALUES(episode, verdict, doing)                                                       \
   NUMBER_VALUE(busy_total(&(episode)->host[ACTIVITY_COMPILING])),                                 \
   NUMBER_VALUE(busy_total(&(episode)->host[ACTIVITY_SUBMITTING])),                                \
   NUMBER_VALUE(busy_total(&(episode)->host[ACTIVITY_WAITING])),                                   \
   TEXT_VALUE((verdict).activity),                                                                 \
   TEXT_VALUE((verdict).call),                                                                     \
   TEXT_VALUE(doing)
/* clang-format on */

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
add_worst_frame(struct table *table, const struct summary *summary, const struct episode *episode)
{
   const struct episode_verdict verdict = episode_verdict(episode);
   const struct judged_frame *frame = episode->frame;
   char *doing = describe_host(episode, verdict);
   char *window = format("swapchain %u", frame->window->swapchain);
   const struct value values[] = {
      NUMBER_VALUE(frame->number),
      NUMBER_VALUE(frame->start - summary->origin),
      NUMBER_VALUE(frame->duration),
      NUMBER_VALUE(busy_total(&episode->gpu)),
      HOST_VALUES(episode, verdict, doing),
      PROCESS_VALUES(summary, episode->process),
      NUMBER_IF_ANY(frame->window->swapchain),
      TEXT_VALUE(frame_bound_name(frame->bound)),
      NUMBER_VALUE(frame->is_startup),
      IF(swapchain_for_people(summary, frame->window).known, TEXT_VALUE(window)),
      IF(frame->is_startup, TEXT_VALUE("start-up")),
   };

   table_add_row(table, values);
   free(doing);
   free(window);
}

static void
add_gap(struct table *table, const struct summary *summary, const struct episode *gap)
{
   const struct episode_verdict verdict = episode_verdict(gap);
   char *doing = describe_host(gap, verdict);
   const struct value values[] = {
      NUMBER_VALUE(gap->start - summary->origin),
      NUMBER_VALUE(gap->end - gap->start),
      IF(gap->submitted, NUMBER_VALUE(gap->end - CLAMP(gap->submitted, gap->start, gap->end))),
      TEXT_VALUE(gap->next),
      HOST_VALUES(gap, verdict, doing),
      PROCESS_VALUES(summary, gap->process),
   };

   table_add_row(table, values);
   free(doing);
}

void
describe_episodes(struct document *document, const struct episodes *episodes)
{
   static const struct column frame_columns[] = {
      {"number", "frame", VALUE_COUNT},
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"gpu_busy_ns", "GPU busy", VALUE_NS},
      HOST_COLUMNS,
      PROCESS_COLUMNS,
      {"swapchain", NULL, VALUE_COUNT},
      {"bound", NULL, VALUE_TEXT},
      {"startup", NULL, VALUE_FLAG},
      {NULL, "", VALUE_TEXT},
      {NULL, "", VALUE_TEXT},
   };
   static const struct column gap_columns[] = {
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"queued_ns", "queued", VALUE_NS},
      {"next", "then ran", VALUE_TEXT},
      HOST_COLUMNS,
      PROCESS_COLUMNS,
   };
   const struct summary *summary = episodes->summary;

   struct table *table = ADD_TABLE(document, "worst_frames", "Worst frames", frame_columns);
   gt_array_foreach(item, &episodes->frames.items)
      add_worst_frame(table, summary, (const struct episode *)*item);
   admit_cut_list(document, summary, "worst_frames", &summary->pacing.worst);

   table = ADD_TABLE(document, "gaps", "Longest idle gaps", gap_columns);
   gt_array_foreach(item, &episodes->gaps.items)
      add_gap(table, summary, (const struct episode *)*item);
   admit_cut_list(document, summary, "gaps", &episodes->gaps);
}
