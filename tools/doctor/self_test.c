/* SPDX-License-Identifier: MIT */

/* Captures known dispatches on each AMD GPU, decodes them, and compares the two. */
#include "doctor/self_test.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "doctor/probe.h"
#include "formats/rgp/analysis.h"
#include "tool.h"

#define CAPTURE_NAME "gputap-submit1.rgp"
#define COMPARISON "%-4s  %-24s %-24s %s"

/* Takes the two texts. Returns whether they are the same. */
static bool
compare(const char *what, char *sent, char *found)
{
   const bool agree = strcmp(sent, found) == 0;

   say(COMPARISON, agree ? "ok" : "FAIL", what, sent, found);
   free(sent);
   free(found);
   return agree;
}

static bool
compare_counts(const char *what, uint64_t sent, uint64_t found)
{
   return compare(what, format("%" PRIu64, sent), format("%" PRIu64, found));
}

static char *
describe_dispatch(const char *label, const uint32_t grid[3])
{
   return format("%ux%ux%u in %s", grid[0], grid[1], grid[2], label ? label : "no label");
}

static uint64_t
waves_of(const struct probe_dispatch *dispatch)
{
   return (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2];
}

static bool
compare_dispatch(struct tt_analysis *analysis, const struct probe_dispatch *sent,
                 const struct tt_event *found)
{
   const struct tt_pipeline *pipeline = tt_event_code(analysis, found).pipeline;

   bool agree = compare("dispatch", describe_dispatch(sent->label, sent->grid),
                        describe_dispatch(tt_event_label(analysis, found), found->grid));
   agree &= compare_counts("  its waves", waves_of(sent), found->waves);
   agree &= compare("  its pipeline", format(PROBE_PIPELINE " with code"),
                    format("%s with%s code", pipeline ? pipeline->name : "none",
                           pipeline && pipeline->object ? "" : "out"));
   return agree;
}

static bool
compare_events(struct tt_analysis *analysis)
{
   unsigned dispatches = 0, barriers = 0;
   uint64_t waves = 0;
   bool agree = true;

   gt_array_foreach(event, &analysis->events) {
      barriers += event->kind == TT_EVENT_BARRIER;
      if (tt_is_work(event) && event->is_marked && dispatches++ < ARRAY_SIZE(probe_dispatches))
         agree &= compare_dispatch(analysis, &probe_dispatches[dispatches - 1], event);
   }
   for (unsigned i = 0; i < ARRAY_SIZE(probe_dispatches); i++)
      waves += waves_of(&probe_dispatches[i]);

   agree &= compare_counts("marked dispatches", ARRAY_SIZE(probe_dispatches), dispatches);
   agree &= compare_counts("barriers", ARRAY_SIZE(probe_dispatches) - 1, barriers);
   agree &= compare_counts("waves in all", waves, analysis->waves);
   return agree;
}

static bool
compare_streams(const struct tt_analysis *analysis)
{
   uint64_t decoded = 0, faults = 0;

   gt_array_foreach(engine, &analysis->engines) {
      const struct tt_stream *stream = &engine->stream;

      decoded += stream->state == TT_STREAM_DECODED;
      faults += stream->losses + stream->lost_starts + stream->lost_ends +
                stream->unfinished_waves + stream->broken_markers + stream->broken_tokens;
   }

   const bool all_decode = compare_counts("streams that decode", analysis->engines.count, decoded);
   return compare_counts("lost or broken tokens", 0, faults) && all_decode;
}

/* That RGP no longer opens a chip's files is no fault of the capture. */
static bool
compare_rules(struct tt_analysis *analysis)
{
   uint64_t breaches = 0;

   tt_check(analysis);
   gt_array_foreach(finding, &analysis->capture.findings) {
      breaches += finding->rule != TT_RULE_RDNA;
      say("note  %s", finding->text);
   }
   return compare_counts("breaches of RGP's rules", 0, breaches);
}

static void
print_capture(const struct tt_analysis *analysis)
{
   const struct tt_device *device = &analysis->capture.device;

   say(PASTE_FACT "%s, GFX%u.%u, %" PRIu64 " MHz", "chip", device->name, device->major,
       device->minor, device->shader_hz / 1000000);
   gt_array_foreach(engine, &analysis->engines) {
      const struct tt_stream *stream = &engine->stream;

      say("engine %-6u%" PRIu64 " bytes, %" PRIu64 " waves, %" PRIu64 " markers, %" PRIu64
          " instructions",
          stream->payload->engine, stream->bytes, stream->waves, stream->markers,
          tt_instruction_total(stream->instructions));
   }
}

static bool
examine_capture(const char *path)
{
   struct input input;
   struct tt_analysis analysis;

   if (!input_open(&input, path))
      return false;

   tt_analysis_init(&analysis, &input, NULL);
   print_capture(&analysis);

   say(COMPARISON, "", "", "expected", "found");
   bool agree = compare_events(&analysis);
   agree &= compare_streams(&analysis);
   agree &= compare_rules(&analysis);

   tt_analysis_finish(&analysis);
   input_close(&input);
   return agree;
}

static bool
test_device(unsigned number)
{
   struct probe_result probe;
   probe_run(&probe, &(struct probe_request){"vulkan", number, "submit=1", .dispatches = true});

   char *path = format("%s/" CAPTURE_NAME, probe.folder);
   const char *refusal = probe_refusal(&probe);
   const bool has_capture = access(path, F_OK) == 0;
   const bool passed = has_capture && examine_capture(path) && !refusal;

   if (passed) {
      say(PASTE_FACT "passed", "result");
      unlink(path);
   } else {
      say(PASTE_FACT "FAILED%s%s", "result", refusal ? ": " : "", refusal ? refusal : "");
      probe_print_messages(&probe);
      if (has_capture)
         say(PASTE_FACT "%s; please attach it", "capture", path);
   }

   free(path);
   probe_finish(&probe);
   return passed;
}

int
run_self_test(void)
{
   unsigned tested = 0, passed = 0;

   paste_begin("thread-trace self-test");

   for (unsigned number = 0, goes_on = true; goes_on; number++) {
      struct probe_result probe;

      probe_run(&probe, &(struct probe_request){"vulkan", number});
      goes_on = *probe.name != '\0';
      if (probe.vendor == PCI_VENDOR_AMD) {
         const bool is_known =
            probe.outcome == PROBE_OUTCOME_TRACED && probe.summary.devices.rows.count;

         putchar('\n');
         say(PASTE_FACT "%s", "device", probe.name);
         say(PASTE_FACT "%s", "driver",
             is_known ? ((struct summary_device *)probe.summary.devices.rows.items[0])->driver
                      : "unknown");
         passed += test_device(number);
         tested++;
      }
      probe_finish(&probe);
   }

   if (!tested)
      say(PASTE_FACT
          "FAILED: no Vulkan device is an AMD GPU; thread traces need one, with Mesa's RADV",
          "result");
   say(PASTE_MARK);
   return tested && passed == tested ? EXIT_SUCCESS : EXIT_FINDING;
}
