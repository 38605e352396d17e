/* SPDX-License-Identifier: MIT */

/* The findings that say what went wrong during a run, whatever its time went on. */
#include <inttypes.h>
#include <string.h>

#include "output/content.h"
#include "tool.h"
#include "trace/finding.h"

#define NOTABLE_STUTTER_NS 50000000

#define GROWTH_STEPS 8
#define LEAST_GROWTH (8u << 20)

static double
share_of_run(const struct summary *summary, uint64_t ns)
{
   return MIN2((double)ns / (double)run_ns(summary), 1);
}

/* Stutter */

static uint64_t
stutter_ns(const struct window *window)
{
   uint64_t ns = 0;

   for (enum frame_part part = 0; part < PART_COUNT; part++)
      ns = add_counts(ns, window->stutter_ns[part]);
   return ns;
}

static void
find_stutter(const struct summary *summary, finding_array *found)
{
   static const struct {
      const char *words, *advice;
   } causes[PART_COUNT] = {
      [PART_COMPILING] = {"compiling",
                          "Create pipelines before they are needed, or on another thread."},
      [PART_GPU] = {"more work on the GPU",
                    "--frame N shows what that frame ran. Spread such work over several frames."},
      [PART_SUBMITTING] =
         {"slow submits",
          "A submit can stall while the driver moves memory. Look at the table memory."},
      [PART_CPU] = {"the program's own code, or others on the CPU",
                    "Profile that time on the CPU. Loading, allocation and garbage collection are "
                    "the usual causes."},
      [PART_WAITING] = {"waits while its queues were idle",
                        "--frame N shows the wait. Look for a semaphore that is signalled late, or "
                        "another program on the GPU."},
      [PART_DISPLAY] =
         {"waits for the display",
          "Look at the compositor and at other load, or try one more swapchain image."},
   };
   const struct window *worst = NULL;

   gt_array_foreach(row, &summary->pacing.windows.rows) {
      if (stutter_ns(*row) > (worst ? stutter_ns(worst) : 0))
         worst = *row;
   }
   if (!worst)
      return;

   const struct judged_frame *frame = &worst->worst_stutter;
   const uint64_t ns = stutter_ns(worst), count = worst->stutters - worst->pauses;
   if (frame->duration - frame->usual_ns < NOTABLE_STUTTER_NS &&
       ns < worst->steady_times.total / 50)
      return;

   enum frame_part cause = 0;
   for (enum frame_part part = 1; part < PART_COUNT; part++)
      cause = worst->stutter_ns[part] > worst->stutter_ns[cause] ? part : cause;

   char *text =
      format("%" PRIu64 " of %" PRIu64 " frames stuttered, mostly because of %s. Frame %" PRIu64
             " took %s, where %s was usual.",
             count, worst->steady_times.count, causes[cause].words, frame->number,
             figure_of_ns(frame->duration).chars, figure_of_ns(frame->usual_ns).chars);
   const struct finding finding = {
      "stutter",
      text,
      causes[cause].advice,
      share_of_run(summary, ns),
      {frame->start, frame->start + frame->duration},
      worst->process,
   };
   need_memory(gt_array_push(found, finding));
}

/* Memory */

static struct gt_time_range
steady_state_of(const struct summary_process *process)
{
   const uint64_t from = process->conduct.steady_from;
   return (struct gt_time_range){from, MAX2(from, busy_until(&process->busy))};
}

/*
 * How much the least that was in use rose from the first eighth of the steady state to the last;
 * or 0 unless it rose in most steps, and still did at the end. Loading and caches level off.
 */
static uint64_t
steady_growth(const struct gauge *gauge)
{
   const struct gt_time_range time = steady_state_of(gauge->process);
   const uint64_t step = (time.to - time.from) / GROWTH_STEPS;
   uint64_t floors[GROWTH_STEPS], largest_rise = 0;
   unsigned rises = 0;

   for (unsigned i = 0; i < GROWTH_STEPS; i++)
      floors[i] = gauge_range(gauge, time.from + i * step, time.from + (i + 1) * step).least;

   const uint64_t growth = excess_of(floors[GROWTH_STEPS - 1], floors[0]);
   for (unsigned i = 1; i < GROWTH_STEPS; i++) {
      if (excess_of(floors[i - 1], floors[i]) > growth / 20)
         return 0;
      rises += floors[i] > floors[i - 1];
      largest_rise = MAX2(largest_rise, excess_of(floors[i], floors[i - 1]));
   }

   const bool goes_on = floors[GROWTH_STEPS - 1] > floors[GROWTH_STEPS - 2];
   return goes_on && rises >= GROWTH_STEPS - 3 && largest_rise <= growth / 2 ? growth : 0;
}

static void
name_largest_group(char **text, const struct gauges *gauges, const struct gauge *gauge)
{
   char device[32];

   snprintf(device, sizeof(device), "%s device %u ", gauge->api, gauge->device);
   gt_array_foreach(row, &gauges->allocations.rows) {
      const struct process_allocations *lists = *row;
      const struct allocation_list *list = &lists->largest;

      for (unsigned i = 0; i < list->count && lists->process == gauge->process; i++) {
         const struct allocation_group *group = &list->groups[i];

         /* What piles up is many allocations. */
         if (group->count >= GROWTH_STEPS / 2 && group->bytes >= LEAST_GROWTH &&
             strncmp(group->track, device, strlen(device)) == 0) {
            append(text, " ", "%s of it was in %" PRIu64 " allocations %s%s.",
                   figure_of_bytes(group->bytes).chars, group->count,
                   group->name ? "named " : "with no name", group->name ? group->name : "");
            return;
         }
      }
   }
}

static void
find_memory_growth(const struct summary *summary, finding_array *found)
{
   const struct gauge *worst = NULL;
   uint64_t most = LEAST_GROWTH - 1;

   gt_array_foreach(row, &summary->gauges.tracks.rows) {
      const struct gauge *gauge = *row;
      const uint64_t growth = gauge->api ? steady_growth(gauge) : 0;

      if (growth > most) {
         worst = gauge;
         most = growth;
      }
   }
   if (!worst)
      return;

   const struct gt_time_range time = steady_state_of(worst->process);
   const struct gauge_point range = gauge_range(worst, time.from, time.to);
   char *text = format("%s grew steadily, from %s to %s in %s.", worst->key.name,
                       figure_of_bytes(range.least).chars, figure_of_bytes(range.most).chars,
                       figure_of_ns(time.to - time.from).chars);

   name_largest_group(&text, &summary->gauges, worst);
   const struct finding finding = {
      "memory-growth",
      text,
      "Look for an allocation in each frame or round that is never freed. The table allocations "
      "lists what was live.",
      share_of_run(summary, time.to - time.from),
      time,
      worst->process,
   };
   need_memory(gt_array_push(found, finding));
}

/* Throttling */

/* An idle GPU is slowed down too, at no cost. */
static uint64_t
throttled_ns(const struct gauge *gauge, struct gt_time_range *longest)
{
   uint64_t total = 0, most = 0;

   gt_array_foreach(stretch, &gauge->raised.stretches) {
      const double raised = stretch_busy_within(stretch, stretch->start, stretch->end) /
                            (double)(stretch->end - stretch->start);
      const uint64_t ns = to_count(
         raised * (double)busy_within(&gauge->process->busy, stretch->start, stretch->end));

      total = add_counts(total, ns);
      if (ns > most) {
         most = ns;
         *longest = (struct gt_time_range){stretch->start, stretch->end};
      }
   }
   return total;
}

static void
find_throttling(const struct summary *summary, finding_array *found)
{
   const struct gauge *worst = NULL;
   struct gt_time_range place = {0};
   uint64_t most = run_ns(summary) / 10;

   gt_array_foreach(row, &summary->gauges.tracks.rows) {
      struct gt_time_range longest = {0};
      const uint64_t ns = throttled_ns(*row, &longest);

      if (ns > most) {
         worst = *row;
         most = ns;
         place = longest;
      }
   }
   if (!worst)
      return;

   const bool is_hot = strstr(worst->sensor, "temperature"),
              is_capped = strstr(worst->sensor, "power");
   const struct gauge *clock = gauges_find_sensor(&summary->gauges, worst, "clock");
   char *text = format("GPU %u was slowed down %s for %s of its work.", worst->device,
                       is_hot      ? "by its temperature"
                       : is_capped ? "by its power limit"
                                   : "by its driver or board",
                       figure_of_ns(most).chars);

   if (clock)
      append(&text, " ", "Its clock averaged %.0f MHz, and reached %" PRIu64 ".", gauge_mean(clock),
             clock->most);

   const struct finding finding = {
      "throttled",
      text,
      is_hot ? "Improve the cooling, or fix the clock at a lower rate before you compare runs."
      : is_capped
         ? "Raise the power limit, or fix the clock at a lower rate before you compare runs."
         : "Ask the vendor's tool for the reason, and check the power supply and profile.",
      share_of_run(summary, most),
      place,
      worst->process,
   };
   need_memory(gt_array_push(found, finding));
}

void
find_symptoms(const struct summary *summary, finding_array *found)
{
   /* The filter would change what a frame seems to have waited for. */
   if (!summary->filter.options->queue)
      find_stutter(summary, found);
   find_memory_growth(summary, found);
   find_throttling(summary, found);
}
