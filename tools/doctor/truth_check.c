/* SPDX-License-Identifier: MIT */

/*
 * Checks the times in a trace against the host's, which need no timestamp. A
 * heavy and a light kernel are timed alone, and then traced next to each other.
 * If one is charged the other's time, it shows.
 */
#include "doctor/truth_check.h"

#include <string.h>

#include "build_options.h"
#include "doctor/probe.h"
#include "output/content.h"
#include "tool.h"

#define TURNS 2       /* of a bare and a traced run */
#define TOLERANCE 0.1 /* of the heavy kernel's time */
#define ROW "%-4s  %-30s %10s %10s"

/* The two alone, and then the pairs. */
#define SLICES_A_ROUND (2 + 2 * ARRAY_SIZE(truth_pairs))

/* The least of each, because whatever disturbs a run makes it longer. */
struct truth_measurement {
   uint64_t bare[TRUTH_FIGURES], traced[TRUTH_FIGURES];
   uint64_t slices[SLICES_A_ROUND];
};

struct last_slices {
   uint64_t durations[TRUTH_ROUNDS * SLICES_A_ROUND];
   uint64_t count;
};

static void
keep_slice(void *data, const struct gt_read_slice *slice)
{
   struct last_slices *last = data;

   if (slice->stage == GT_STAGE_DISPATCH || slice->stage == GT_STAGE_KERNEL)
      last->durations[last->count++ % ARRAY_SIZE(last->durations)] = slice->duration;
}

static bool
read_slices(const struct probe_result *probe, struct truth_measurement *measurement)
{
   struct last_slices last = {0};

   if (!gt_trace_read(probe->folder, &(struct gt_trace_visitor){.slice = keep_slice}, &last,
                      &(struct gt_packets_result){0}) ||
       last.count < ARRAY_SIZE(last.durations))
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(last.durations); i++) {
      uint64_t *least = &measurement->slices[i % SLICES_A_ROUND];
      *least = MIN2(*least, last.durations[(last.count + i) % ARRAY_SIZE(last.durations)]);
   }
   return true;
}

static struct figure
duration(uint64_t ns)
{
   return figure_for_people(VALUE_NS, NUMBER_VALUE(ns));
}

static void
print_device(const struct summary *summary)
{
   gt_array_foreach(row, &summary->devices.rows) {
      const struct summary_device *device = *row;

      say(PASTE_FACT "%s", "driver", device->driver);
      say(PASTE_FACT "%s, error %s", "clock", device->method, duration(device->error_ns).chars);
   }
   gt_array_foreach(row, &summary->notes.rows)
      say(PASTE_FACT "%s", "note", ((const struct row_key *)*row)->name);
}

/* Says why if it returns false. */
static bool
take_turn(struct probe_request *request, struct truth_measurement *measurement, bool describes)
{
   struct probe_result probe;
   probe_run(&probe, request);

   const bool is_traced = probe.outcome == PROBE_OUTCOME_TRACED;
   uint64_t *figures = request->is_bare ? measurement->bare : measurement->traced;
   const char *failure = NULL;

   if (is_traced && describes)
      print_device(&probe.summary);

   if (!probe.truth[TRUTH_GROUPS])
      failure = "the test program failed";
   else if (!request->is_bare && !is_traced)
      failure = "the layer was not loaded; see 'gputap doctor'";
   else if (is_traced && (probe.summary.losses.rows.count || !read_slices(&probe, measurement)))
      failure = "not all of the work could be timed";

   if (failure) {
      say(PASTE_FACT "FAILED: %s", "result", failure);
      probe_print_messages(&probe);
   }
   for (unsigned i = 0; i < TRUTH_FIGURES; i++)
      figures[i] = MIN2(figures[i], probe.truth[i]);
   request->heavy_groups = probe.truth[TRUTH_GROUPS];

   probe_finish(&probe);
   return !failure;
}

static bool
compare(const struct truth_measurement *measurement, unsigned slice, bool is_heavy,
        const char *place)
{
   const uint64_t host = measurement->traced[is_heavy ? TRUTH_HEAVY : TRUTH_LIGHT];
   const uint64_t traced = measurement->slices[slice];
   const bool agrees = (double)(MAX2(host, traced) - MIN2(host, traced)) <=
                       TOLERANCE * (double)measurement->traced[TRUTH_HEAVY];
   char *what = format("%s %s", is_heavy ? "heavy" : "light", place);

   say(ROW, agrees ? "ok" : "FAIL", what, duration(host).chars, duration(traced).chars);
   free(what);
   return agrees;
}

static bool
compare_all(const struct truth_measurement *measurement)
{
   say(ROW, "", "", "host alone", "trace");
   bool agree = compare(measurement, 0, true, "alone");
   agree &= compare(measurement, 1, false, "alone");

   for (unsigned i = 0; i < ARRAY_SIZE(truth_pairs); i++) {
      const struct truth_pair *pair = &truth_pairs[i];

      agree &= compare(measurement, 2 + 2 * i, pair->heavy_first, "first");
      agree &= compare(measurement, 3 + 2 * i, !pair->heavy_first,
                       pair->has_barrier ? "next, after a barrier" : "next, with no barrier");
   }
   return agree;
}

static void
print_slowdown(const struct truth_measurement *measurement, enum truth_figure figure,
               const char *what)
{
   const uint64_t bare = measurement->bare[figure], traced = measurement->traced[figure];

   say(PASTE_FACT "%+.1f%% for %s: %s bare, %s traced", "slowdown",
       100 * ((double)traced / (double)bare - 1), what, duration(bare).chars,
       duration(traced).chars);
}

static bool
check_device(const char *api, unsigned number)
{
   struct probe_request request = {api, number, .measures_truth = true};
   struct truth_measurement measurement;

   memset(&measurement, 0xff, sizeof(measurement));
   for (unsigned run = 0; run < 2 * TURNS; run++) {
      request.is_bare = run % 2 == 0;
      if (!take_turn(&request, &measurement, run == 1))
         return false;
   }

   say(PASTE_FACT "%u and %u workgroups", "kernels", request.heavy_groups,
       request.heavy_groups / TRUTH_RATIO);
   if ((double)measurement.traced[TRUTH_LIGHT] >
       2 * TOLERANCE * (double)measurement.traced[TRUTH_HEAVY]) {
      say(PASTE_FACT "FAILED: the two take about as long, so a mix-up would not show", "result");
      return false;
   }

   const bool agree = compare_all(&measurement);
   print_slowdown(&measurement, TRUTH_PAIRS, "the pairs");
   print_slowdown(&measurement, TRUTH_TINY, "a thousand tiny kernels");
   say(PASTE_FACT "%s", "result",
       agree ? "passed" : "FAILED; if the machine was otherwise idle, please report this");
   return agree;
}

int
run_truth_check(void)
{
   static const struct {
      const char *name, *probe;
      bool is_built;
   } apis[] = {{"Vulkan", "vulkan", GT_WITH_VULKAN}, {"OpenCL", "opencl", GT_WITH_OPENCL}};
   unsigned tested = 0, passed = 0;

   paste_begin("check of truth");
   for (unsigned i = 0; i < ARRAY_SIZE(apis); i++) {
      for (unsigned number = 0, goes_on = apis[i].is_built; goes_on; number++) {
         struct probe_result probe;

         probe_run(&probe, &(struct probe_request){apis[i].probe, number, .is_bare = true});
         goes_on = *probe.name != '\0';
         if (goes_on) {
            say("%s", "");
            say(PASTE_FACT "%s %s", "device", apis[i].name, probe.name);
            passed += check_device(apis[i].probe, number);
            tested++;
         }
         probe_finish(&probe);
      }
   }

   if (!tested)
      say(PASTE_FACT "FAILED: there is no device; see 'gputap doctor'", "result");
   say(PASTE_MARK);
   return tested && passed == tested ? EXIT_SUCCESS : EXIT_FINDING;
}
