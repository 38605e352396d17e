/* SPDX-License-Identifier: MIT */

/* The findings that say where a run's time went. */
#include <inttypes.h>

#include "output/content.h"
#include "tool.h"
#include "trace/diagnosis.h"
#include "trace/finding.h"

#define MS 1000000ull

/* The diagnoses of all processes that matter. */
struct verdict {
   const struct summary *summary;
   finding_array *found;

   struct diagnosis sum;
   struct diagnosis worst[REASON_COUNT]; /* of the process that has the most of each */
   uint64_t compile_count;

   /* Processes that run side by side share the run. */
   uint64_t run_ns;
};

static double
ratio(uint64_t part, uint64_t whole)
{
   return whole ? (double)part / (double)whole : 0;
}

/* Such as a launcher or a compositor, whose idleness says nothing of the run. */
static bool
is_bystander(const struct summary_process *process, const struct summary_process *busiest)
{
   const struct gt_time_range life = process->conduct.life, other = busiest->conduct.life;
   const uint64_t shared = excess_of(MIN2(life.to, other.to), MAX2(life.from, other.from));

   return busy_total(&process->busy) < busy_total(&busiest->busy) / 10 &&
          shared > (life.to - life.from) / 2;
}

static void
add_diagnosis(struct verdict *verdict, const struct diagnosis *diagnosis)
{
   struct diagnosis *sum = &verdict->sum;

   for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
      const struct blame *blame = &diagnosis->blames[reason];

      sum->blames[reason].ns = add_counts(sum->blames[reason].ns, blame->ns);
      sum->blames[reason].count += blame->count;
      if (blame->ns > verdict->worst[reason].blames[reason].ns)
         verdict->worst[reason] = *diagnosis;
   }
   sum->life_ns = add_counts(sum->life_ns, diagnosis->life_ns);
   sum->steady_ns = add_counts(sum->steady_ns, diagnosis->steady_ns);
   sum->steady_busy_ns = add_counts(sum->steady_busy_ns, diagnosis->steady_busy_ns);
   verdict->compile_count += diagnosis->process->conduct.compile_count;
}

static void
diagnose_all(struct verdict *verdict)
{
   const struct summary_process *busiest = NULL;
   uint64_t most = 0;

   gt_array_foreach(row, &verdict->summary->processes.rows) {
      const struct summary_process *process = *row;
      const uint64_t busy = busy_total(&process->busy);

      if (process->pid && (!busiest || busy > most)) {
         busiest = process;
         most = busy;
      }
   }
   gt_array_foreach(row, &verdict->summary->processes.rows) {
      const struct summary_process *process = *row;

      if (process->pid && busiest && !is_bystander(process, busiest)) {
         const struct diagnosis diagnosis = diagnose(process);
         add_diagnosis(verdict, &diagnosis);
      }
   }
   verdict->run_ns = MAX2(run_ns(verdict->summary), verdict->sum.life_ns);
}

static uint64_t
ns_of(const struct verdict *verdict, enum reason reason)
{
   return verdict->sum.blames[reason].ns;
}

/* A long start-up must not hide what the program does for the rest of its life. */
static bool
weighs(const struct verdict *verdict, enum reason reason, double share)
{
   const uint64_t steady_ns = MAX2(verdict->sum.steady_ns, verdict->run_ns / 25);
   return ratio(ns_of(verdict, reason), steady_ns) >= share;
}

static bool
is_notable(const struct verdict *verdict, enum reason reason)
{
   return weighs(verdict, reason, 0.25) && ns_of(verdict, reason) >= 10 * MS;
}

/* Takes the text. */
static void
add(const struct verdict *verdict, enum reason reason, uint64_t ns, const char *kind, char *text,
    const char *advice)
{
   const struct diagnosis *worst = &verdict->worst[reason];
   const struct finding finding = {
      kind, text, advice, ratio(ns, verdict->run_ns), worst->blames[reason].place, worst->process,
   };
   need_memory(gt_array_push(verdict->found, finding));
}

/* Of transfers or of other work, without its first use. NULL if there is none. */
static const struct summary_work *
costliest(const struct summary *summary, bool of_transfers)
{
   const struct summary_work *most = NULL;

   gt_array_foreach(row, &summary->work.rows) {
      const struct summary_work *work = *row;

      if ((work->stage == GT_STAGE_TRANSFER) == of_transfers && work->stage != GT_STAGE_DRAW &&
          (!most || steady_total_ns(work) > steady_total_ns(most)))
         most = work;
   }
   return most;
}

static void
find_compiling(const struct verdict *verdict)
{
   const uint64_t compiling = ns_of(verdict, REASON_COMPILING);
   const uint64_t first_use = ns_of(verdict, REASON_FIRST_USE);
   const uint64_t ns = add_counts(compiling, first_use);
   if (ns < 100 * MS || ratio(ns, verdict->run_ns) < 0.15)
      return;

   char *text = format("%s", "");
   if (compiling >= ns / 20)
      append(&text, "",
             "The GPU was idle for %s while the program compiled, in %" PRIu64 " call%s.",
             figure_of_ns(compiling).chars, verdict->compile_count,
             verdict->compile_count == 1 ? "" : "s");
   if (first_use >= ns / 20)
      append(&text, " ",
             "The first use of shaders and kernels, when a driver may compile them, took %s extra.",
             figure_of_ns(first_use).chars);

   add(
      verdict, compiling >= first_use ? REASON_COMPILING : REASON_FIRST_USE, ns, "compiling", text,
      "Run it again, in case the driver's cache was cold. If not, keep a pipeline cache or program "
      "binaries, build fewer variants, or compile on other threads.");
}

static void
find_round_trips(const struct verdict *verdict)
{
   const struct blame *blame = &verdict->sum.blames[REASON_ROUND_TRIPS];

   if (is_notable(verdict, REASON_ROUND_TRIPS) && blame->count >= 50)
      add(verdict, REASON_ROUND_TRIPS, blame->ns, "round-trips",
          format("The program waited %" PRIu64
                 " times for a little work that it had just submitted, "
                 "and the GPU stood idle for %s each time.",
                 blame->count, figure_of_ns(blame->ns / blame->count).chars),
          "Submit more before each wait, keep results on the GPU, or wait for earlier work while "
          "later work runs.");
}

static void
find_tiny_launches(const struct verdict *verdict)
{
   const struct blame *blame = &verdict->sum.blames[REASON_TINY_LAUNCHES];

   if (is_notable(verdict, REASON_TINY_LAUNCHES) && blame->count >= 500)
      add(
         verdict, REASON_TINY_LAUNCHES, blame->ns, "tiny-launches",
         format(
            "%" PRIu64
            " launches were too small to fill a GPU, and took %s each with the time to issue them.",
            blame->count, figure_of_ns(blame->ns / blame->count).chars),
         "Give each launch more to do: a larger grid, or several kernels fused into one. --by size "
         "shows the small ones.");
}

static void
find_transfers(const struct verdict *verdict)
{
   const struct summary_work *most = costliest(verdict->summary, true);
   const uint64_t ns = ns_of(verdict, REASON_TRANSFERS);
   if (!most || !is_notable(verdict, REASON_TRANSFERS))
      return;

   char *text = format("The GPU did nothing but copy or fill memory for %s; the costliest is %s",
                       figure_of_ns(ns).chars, most->key.name);
   if (most->bytes)
      append(&text, ", ", "with %s", figure_of_bytes(most->bytes).chars);
   append(&text, "", ".");
   add(verdict, REASON_TRANSFERS, ns, "transfers", text,
       "Keep data on the GPU between steps, move only what changed, or copy on another queue while "
       "other work runs.");
}

static void
find_not_submitting(const struct verdict *verdict)
{
   const uint64_t host = ns_of(verdict, REASON_HOST), loading = ns_of(verdict, REASON_LOADING);
   const bool loads_long = loading >= 1000 * MS && ratio(loading, verdict->run_ns) >= 0.25;

   if (loads_long && loading > host)
      add(
         verdict, REASON_LOADING, loading, "not-submitting",
         format("During start-up the GPU was idle for %s while the program was in no traced call.",
                figure_of_ns(loading).chars),
         "Profile the start on the CPU, with perf or strace. --from leaves it out of this report.");
   else if (is_notable(verdict, REASON_HOST))
      add(verdict, REASON_HOST, host, "not-submitting",
          format("The GPU was idle for %s while the program was in no traced call: perhaps it "
                 "computed, recorded commands, slept or did I/O.",
                 figure_of_ns(host).chars),
          "Unless it paces itself on purpose, profile it on the CPU, and prepare the next work "
          "while "
          "the GPU runs the last.");
}

/* On a loaded machine a thread wakes late from each wait, and no other reason names that time. */
static bool
is_gpu_all_there_is(const struct verdict *verdict)
{
   uint64_t others = 0;

   for (enum reason reason = REASON_ROUND_TRIPS; reason < REASON_GPU; reason++)
      others = add_counts(others, ns_of(verdict, reason));
   return !verdict->summary->pacing.windows.rows.count && others <= ns_of(verdict, REASON_GPU) / 2;
}

static void
find_gpu_bound(const struct verdict *verdict)
{
   const struct diagnosis *sum = &verdict->sum;
   const struct summary_work *most = costliest(verdict->summary, false);
   const double busy = ratio(sum->steady_busy_ns, sum->steady_ns);
   const double least = is_gpu_all_there_is(verdict) ? 0.4 : 0.6;
   if (!weighs(verdict, REASON_GPU, 0.4) || busy < least)
      return;

   char *text =
      format("The GPU sets the pace: it was busy for %.0f%% of the steady state", 100 * busy);
   if (most) {
      const char *hint = shader_list_hint(&verdict->summary->shaders, most->key.name);

      append(&text, ", ", "and the costliest work is the %s %s", gt_stage_name(most->stage),
             most->key.name);
      if (hint)
         append(&text, " ", "(%s)", hint);
      append(&text, ", ", "with %s", figure_of_ns(steady_total_ns(most)).chars);
   }
   append(&text, "", ".");
   add(verdict, REASON_GPU, ns_of(verdict, REASON_GPU), "gpu-bound", text,
       most
          ? "Make that work cheaper. --by size and --by label show which uses of it cost the most."
          : "Record with --detail pass to see what the command buffers hold.");
}

/* Time that looks idle may then have been busy. */
static bool
lacks_work(const struct summary *summary)
{
   uint64_t lost = 0;

   gt_array_foreach(row, &summary->losses.rows)
      lost = add_counts(lost, ((const struct summary_missing *)*row)->count);
   return lost > summary->slice_count / 20;
}

void
find_time_sinks(const struct summary *summary, finding_array *found)
{
   const struct source_options *options = summary->filter.options;
   struct verdict verdict = {summary, found};

   /* These filters leave only a part of what kept the GPU busy. */
   if (options->name || options->queue)
      return;

   diagnose_all(&verdict);
   find_compiling(&verdict);
   find_gpu_bound(&verdict);
   find_transfers(&verdict);
   if (!lacks_work(summary)) {
      find_round_trips(&verdict);
      find_tiny_launches(&verdict);
      find_not_submitting(&verdict);
   }
}
