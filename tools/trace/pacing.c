/* SPDX-License-Identifier: MIT */
#include "trace/pacing.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "tool.h"
#include "trace/summary.h"

#define MS 1000000ull

#define BLOCK 16
#define MAX_WAITING 8192

/* By then the layers have written what all threads and queues did during a frame. */
#define LATE_NS (250 * MS)

/* With fewer frames there is no usual time. */
#define LEAST_NEIGHBOURS 5

#define MAX_STARTUP_FRAMES 10
#define LEAST_STUTTER_NS (8 * MS)
#define LEAST_PAUSE_NS (1000 * MS)

const char *
frame_bound_name(enum frame_bound bound)
{
   static const char *const names[] = {"cpu", "gpu", "display", NULL};
   return names[bound];
}

const char *
frame_part_name(enum frame_part part)
{
   static const char *const names[PART_COUNT] = {"compiling", "gpu",     "submitting",
                                                 "cpu",       "waiting", "display"};
   return names[part];
}

/* No common refresh period is near an edge, where its frames would fall into two bars. */
uint64_t
histogram_edge(unsigned bar)
{
   static const uint32_t microseconds[HISTOGRAM_BARS] = {
      0,     100,   150,    200,    300,    500,    750,    1000,   1500,    2000,
      3000,  5000,  7500,   10000,  15000,  19000,  25000,  30000,  37000,   45000,
      60000, 75000, 110000, 150000, 200000, 300000, 500000, 750000, 1000000, 2000000,
   };
   return 1000ull * microseconds[bar];
}

static unsigned
bar_of(uint64_t duration)
{
   unsigned bar = 0;

   while (bar + 1 < HISTOGRAM_BARS && histogram_edge(bar + 1) <= duration)
      bar++;
   return bar;
}

/* What bound a frame */

static bool
is_refresh_period(uint64_t ns)
{
   static const unsigned rates[] = {30,  50,  60,  72,  75,  90,  100, 120,
                                    144, 165, 170, 175, 180, 240, 360};

   for (unsigned i = 0; i < ARRAY_SIZE(rates); i++) {
      if (fabs((double)ns * rates[i] / 1e9 - 1) < 0.015)
         return true;
   }
   return false;
}

static uint64_t
waiting_ns(const struct judged_frame *frame)
{
   const uint64_t *host = frame->host_ns;
   return MIN2(add_counts(host[LEDGER_AWAITING_GPU], host[LEDGER_AWAITING_DISPLAY]),
               frame->duration);
}

/*
 * Which call blocks says little. Under vsync Mesa blocks in the acquire, and NVIDIA's driver in
 * the present or in a fence of work that waits for its image; and all of those also block when the
 * GPU is behind. So this goes by how busy the GPU was, and by whether frames keep a display's beat.
 */
static enum frame_bound
bound_of(const struct judged_frame *frame)
{
   const char *mode = frame->window->present_mode;
   const uint64_t length = frame->duration, gpu = frame->gpu_ns, waiting = waiting_ns(frame);
   const bool is_fifo = strncmp(mode, "fifo", 4) == 0;
   const bool may_be_fifo = is_fifo || (!*mode && waiting >= length / 10);

   if (!frame->window->process->busy.stretches.count)
      return BOUND_UNKNOWN;
   if (gpu >= length - length / 8)
      return BOUND_GPU;
   if (may_be_fifo && is_refresh_period(frame->usual_ns) && length / 3 <= frame->usual_ns / 2)
      return BOUND_DISPLAY;

   const uint64_t cpu = length - waiting, held = excess_of(waiting, gpu);
   if (cpu >= MAX2(gpu, held))
      return BOUND_CPU;
   return held > gpu && (is_fifo || frame->host_ns[LEDGER_AWAITING_DISPLAY] >= held) ? BOUND_DISPLAY
                                                                                     : BOUND_GPU;
}

/* Stutters */

static void
split_time(const struct judged_frame *frame, uint64_t parts[PART_COUNT])
{
   const uint64_t *host = frame->host_ns, idle = frame->duration - frame->gpu_ns;
   const uint64_t held = excess_of(waiting_ns(frame), frame->gpu_ns);

   parts[PART_GPU] = frame->gpu_ns;
   parts[PART_COMPILING] = MIN2(host[LEDGER_COMPILING], idle);
   parts[PART_SUBMITTING] = MIN2(host[LEDGER_SUBMITTING], idle);
   parts[PART_DISPLAY] = MIN2(host[LEDGER_AWAITING_DISPLAY], held);
   parts[PART_WAITING] = held - parts[PART_DISPLAY];
   parts[PART_CPU] =
      excess_of(excess_of(idle - held, parts[PART_COMPILING]), parts[PART_SUBMITTING]);
}

static enum frame_part
most_grown(const uint64_t *parts, const uint64_t *calm, enum frame_part end)
{
   enum frame_part most = 0;

   for (enum frame_part part = 1; part < end; part++) {
      if (excess_of(parts[part], calm[part]) > excess_of(parts[most], calm[most]))
         most = part;
   }
   return most;
}

/* A frame that just misses a refresh waits for the next, so a wait is the last thing to blame. */
static enum frame_part
cause_of(const uint64_t *parts, const uint64_t *calm, uint64_t excess)
{
   const enum frame_part work = most_grown(parts, calm, PART_WAITING);

   return excess_of(parts[work], calm[work]) >= excess / 4 ? work
                                                           : most_grown(parts, calm, PART_COUNT);
}

/* One missed refresh doubles a frame, give or take its jitter. */
static bool
is_outlier(uint64_t duration, uint64_t usual)
{
   return usual && duration / 9 >= usual / 5 && excess_of(duration, usual) >= LEAST_STUTTER_NS;
}

static void
rank_frame(struct ranking *ranking, uint64_t weight, const struct judged_frame *frame)
{
   struct ranked_frame *ranked = ranking_offer(ranking, weight, sizeof(*ranked));
   if (ranked)
      ranked->frame = *frame;
}

static void
look_for_stutter(struct pacing *pacing, struct window *window, struct judged_frame *frame)
{
   const uint64_t excess = excess_of(frame->duration, frame->usual_ns);
   const struct judged_frame *worst = &window->worst_stutter;
   uint64_t parts[PART_COUNT];

   split_time(frame, parts);
   frame->is_stutter = is_outlier(frame->duration, frame->usual_ns);
   if (!frame->is_stutter) {
      memcpy(window->calm_parts, parts, sizeof(parts));
      return;
   }

   frame->cause = cause_of(parts, window->calm_parts, excess);
   window->stutters++;
   rank_frame(&pacing->stutters, excess, frame);

   if (frame->cause == PART_CPU && excess >= LEAST_PAUSE_NS) {
      window->pauses++;
      return;
   }
   window->stutter_ns[frame->cause] = add_counts(window->stutter_ns[frame->cause], excess);
   if (excess > worst->duration - worst->usual_ns)
      window->worst_stutter = *frame;
}

/* The queue */

static void
judge(struct pacing *pacing, struct window *window, struct judged_frame *frame)
{
   struct conduct *conduct = &window->process->conduct;
   const uint64_t end = frame->start + frame->duration;
   const uint64_t gpu_ns = busy_within(&window->process->busy, frame->start, end);

   frame->gpu_ns = MIN2(gpu_ns, frame->duration);
   for (unsigned i = 0; i < LEDGER_HOST_ENTRIES; i++)
      frame->host_ns[i] = busy_within(&conduct->host[i], frame->start, end);
   frame->bound = bound_of(frame);

   distribution_add(&window->times, pacing->pool, frame->duration);
   rank_frame(&pacing->worst, frame->duration, frame);

   if (!frame->is_startup) {
      distribution_add(&window->steady_times, pacing->pool, frame->duration);
      window->histogram[bar_of(frame->duration)]++;
      window->bound[frame->bound]++;
      look_for_stutter(pacing, window, frame);
      if (frame->bound == BOUND_DISPLAY)
         ledger_add_time(&conduct->ledger, LEDGER_PACED, frame->start, end);
   } else if (window->swapchain <= 1) {
      conduct->steady_from = MAX2(conduct->steady_from, end);
   }

   if (pacing->visit)
      pacing->visit(pacing->data, frame);
}

static uint64_t
median_of(const struct waiting_frame *frames, uint32_t count)
{
   uint64_t times[2 * BLOCK];

   assert(count <= ARRAY_SIZE(times));
   for (uint32_t i = 0; i < count; i++)
      times[i] = frames[i].duration;
   return count >= LEAST_NEIGHBOURS ? select_rank(times, count, count / 2) : 0;
}

/* Frame 1 holds all that the program did before it. Many programs load for a few more. */
static uint32_t
count_startup_frames(const struct waiting_frame *frames, uint32_t count, uint64_t usual)
{
   const bool is_first = frames->number <= 1;
   uint32_t found = is_first;

   for (uint32_t i = 0; i < MIN2(count, is_first ? MAX_STARTUP_FRAMES : 1); i++) {
      if (is_outlier(frames[i].duration, usual))
         found = i + 1;
   }
   return found;
}

/* The slowest of three blocks is the usual, or a change to a heavier scene would be a stutter. */
static void
judge_block(struct pacing *pacing, struct window *window)
{
   struct waiting_frame *frames = window->waiting.items;
   const uint32_t count = window->waiting.count < 2 * BLOCK ? window->waiting.count : BLOCK;
   const uint32_t rest = window->waiting.count - count;
   const uint64_t median = median_of(frames, count);
   const uint64_t next_median = median_of(frames + count, MIN2(rest, BLOCK));
   const uint64_t usual = MAX2(median, MAX2(window->last_median, next_median));
   const uint32_t startup = !window->times.count && (pacing->has_start || frames->number <= 1)
                               ? count_startup_frames(frames, count, usual)
                               : 0;

   for (uint32_t i = 0; i < count; i++)
      judge(pacing, window,
            &(struct judged_frame){window, frames[i].number, frames[i].start, frames[i].duration,
                                   usual, .is_startup = i < startup});

   window->last_median = median;
   window->waiting.count = rest;
   memmove(frames, frames + count, rest * sizeof(*frames));
}

static bool
is_block_complete(const struct window *window)
{
   if (window->waiting.count < 2 * BLOCK)
      return false;

   const uint64_t known =
      MIN2(gt_array_last(&window->waiting)->start, busy_until(&window->process->busy));
   return excess_of(known, window->waiting.items[BLOCK].start) >= LATE_NS ||
          window->waiting.count >= MAX_WAITING / (window->key.index / 8 + 1);
}

void
pacing_add_frame(struct pacing *pacing, struct summary_process *process,
                 const struct gt_read_span *frame)
{
   const uint64_t kind = (uint64_t)process->key.index << 32;
   struct window *window =
      tally_get_within(&pacing->windows, kind | frame->swapchain, "", sizeof(*window));
   const char *mode = frame->present_mode ? frame->present_mode : "";

   if (!window)
      window = tally_get(&pacing->windows, kind, "", sizeof(*window));
   window->process = process;
   window->swapchain = (uint32_t)window->key.kind;

   /* Frames are judged by the mode that they had. */
   if (strcmp(window->present_mode, mode) != 0) {
      while (window->waiting.count)
         judge_block(pacing, window);
      gt_text_fit(window->present_mode, sizeof(window->present_mode), mode);
   }

   need_memory(gt_array_push(&window->waiting,
                             (struct waiting_frame){frame->number, frame->start, frame->duration}));
   while (is_block_complete(window))
      judge_block(pacing, window);
}

static int
compare_windows(const void *a, const void *b)
{
   return order_of(((const struct row_key *)a)->kind, ((const struct row_key *)b)->kind);
}

void
pacing_settle(struct pacing *pacing)
{
   tally_sort(&pacing->windows, compare_windows);
   gt_array_foreach(row, &pacing->windows.rows) {
      struct window *window = *row;

      while (window->waiting.count)
         judge_block(pacing, window);
      gt_array_finish(&window->waiting);
   }
   ranking_settle(&pacing->worst);
   ranking_settle(&pacing->stutters);
}

static void
finish_window(void *row)
{
   gt_array_finish(&((struct window *)row)->waiting);
}

void
pacing_finish(struct pacing *pacing)
{
   tally_finish(&pacing->windows, finish_window);
   ranking_finish(&pacing->worst);
   ranking_finish(&pacing->stutters);
}
