/* SPDX-License-Identifier: MIT */

/*
 * Runs a small program on every device of each API, under the layers, and says
 * what its trace holds. So this checks the whole path that `record` uses.
 */
#include <getopt.h>
#include <string.h>

#include "build_options.h"
#include "doctor/probe.h"
#include "doctor/self_test.h"
#include "doctor/truth_check.h"
#include "layers.h"
#include "output/content.h"
#include "tool.h"
#include "util/options.h"

struct api {
   const char *name, *probe;
   const char *when_no_device, *when_not_loaded, *when_untimed;
   bool is_built, has_thread_traces;
};

static const struct api apis[] = {
   {
      "Vulkan",
      "vulkan",
      "no device; install your GPU's driver, or mesa-vulkan-drivers",
      "the loader did not load the layer; VK_LOADER_DEBUG=layer shows why",
      "try a newer driver, or report this to its makers",
      .is_built = GT_WITH_VULKAN,
      .has_thread_traces = true,
   },
   {
      "OpenCL",
      "opencl",
      "no device; install your GPU's runtime, or pocl-opencl-icd",
      "this libOpenCL.so takes no layers; use ocl-icd 2.3 or the Khronos loader",
      "try a newer runtime, or another one for this device",
      .is_built = GT_WITH_OPENCL,
   },
};

/* This goes as far as the checks at device creation. The trigger never fires. */
static void
print_thread_traces(const struct probe_result *first, unsigned number)
{
   if (first->vendor != PCI_VENDOR_AMD) {
      say("    thread traces: no; they need an AMD GPU with Mesa's RADV");
      return;
   }

   struct probe_result probe;
   probe_run(&probe, &(struct probe_request){"vulkan", number, "submit=2"});

   const char *refusal = probe_refusal(&probe);
   say("    thread traces: %s%s", refusal ? "no; " : "ready; 'gputap doctor --sqtt' takes one",
       refusal ? refusal : "");
   probe_finish(&probe);
}

/* Returns whether all of its work was timed. */
static bool
print_device(const struct api *api, const struct probe_result *probe)
{
   const struct summary *summary = &probe->summary;
   const struct summary_device *device =
      summary->devices.rows.count ? summary->devices.rows.items[0] : NULL;
   const bool has_driver = device && *device->driver;
   const bool is_timed = summary->slice_count && !summary->losses.rows.count;

   say("  %s%s%s", probe->name, has_driver ? ", " : "", has_driver ? device->driver : "");
   if (device)
      say("    clock: %s, error %s", device->method,
          figure_for_people(VALUE_NS, NUMBER_VALUE(device->error_ns)).chars);
   say("    timestamps: %s", probe->timestamps);

   const char *remedy = api->when_untimed;
   gt_array_foreach(row, &summary->losses.rows) {
      const struct summary_missing *loss = *row;

      say("    left out: %s", loss->key.name);
      if (strcmp(loss->reason, GT_REASON_NO_TIMESTAMPS) == 0)
         remedy = "use a queue family that has timestamps, or a newer driver";
   }
   if (!is_timed)
      say("    its work cannot be timed; %s", remedy);
   return is_timed;
}

struct findings {
   unsigned fine, problems;
};

/* Returns whether there may be a further device. */
static bool
examine(const struct api *api, unsigned number, struct findings *findings)
{
   struct probe_result probe;
   probe_run(&probe, &(struct probe_request){api->probe, number});

   bool is_fine = false, goes_on = *probe.name;
   switch (probe.outcome) {
   case PROBE_OUTCOME_NO_DEVICE:
      if (!number)
         say("%s: %s", api->name, api->when_no_device);
      break;
   case PROBE_OUTCOME_FAILED:
      if (goes_on)
         say("%s: the test program failed on %s; if other programs work there, please report this",
             api->name, probe.name);
      else
         say("%s: the test program is missing or did not start; install gputap again", api->name);
      probe_print_messages(&probe);
      break;
   case PROBE_OUTCOME_UNTRACED:
      say("%s: %s", api->name, api->when_not_loaded);
      goes_on = false;
      break;
   case PROBE_OUTCOME_TRACED:
      if (!number)
         say("%s: the layer loads", api->name);
      is_fine = print_device(api, &probe);
      if (api->has_thread_traces)
         print_thread_traces(&probe, number);
      break;
   }

   findings->fine += is_fine;
   findings->problems += !is_fine && probe.outcome != PROBE_OUTCOME_NO_DEVICE;
   probe_finish(&probe);
   return goes_on;
}

static int
run_checks(void)
{
   struct findings findings = {0};

   for (unsigned i = 0; i < ARRAY_SIZE(apis); i++) {
      if (!apis[i].is_built)
         say("%s: left out of this build; build gputap with -D%s=enabled", apis[i].name,
             apis[i].probe);
      for (unsigned number = 0; apis[i].is_built && examine(&apis[i], number, &findings);)
         number++;
   }
   if (findings.fine)
      say("'gputap doctor --truth' checks the times of known work, and what tracing costs");
   return findings.fine && !findings.problems ? EXIT_SUCCESS : EXIT_FINDING;
}

int
run_doctor(int argc, char **argv)
{
   static const char help[] =
      "usage: gputap doctor [--truth | --sqtt]\n\n"
      "Traces a little work on every Vulkan and OpenCL device, and says what its timestamps\n"
      "and its clock are worth, and whether it can take thread traces. Exits with 1 if\n"
      "something cannot be traced.\n\n"
      "      --truth\n"
      "          check the times of a heavy and a light kernel against the host's clock, and\n"
      "          measure the slowdown that tracing causes; takes a few seconds a device\n"
      "      --sqtt\n"
      "          take a thread trace of known work on each AMD GPU, and compare the two;\n"
      "          a wrong stream can hang a GPU, so save your work first";
   static const struct option flags[] = {{"sqtt", no_argument, NULL, 's'},
                                         {"truth", no_argument, NULL, 't'},
                                         {"help", no_argument, NULL, 'h'},
                                         {0}};
   bool tests_sqtt = false, tests_truth = false;

   for (int code; (code = getopt_long(argc, argv, ":h", flags, NULL)) != -1;) {
      if (code == 'h')
         return puts(help) < 0;
      if (code != 's' && code != 't')
         return bad_option(argv, code);
      tests_sqtt |= code == 's';
      tests_truth |= code == 't';
   }
   if (tests_sqtt && tests_truth) {
      gt_message("--truth and --sqtt are two checks; run one at a time");
      return EXIT_UNUSABLE;
   }
   if (optind < argc) {
      gt_message("doctor takes no arguments");
      return EXIT_UNUSABLE;
   }

   if (gt_options_disabled()) {
      puts("GPUTAP_DISABLE is set, so nothing can be traced; unset it");
      return EXIT_FINDING;
   }
   if (tests_sqtt && !GT_WITH_VULKAN) {
      gt_message("this build has no Vulkan support, so it cannot take thread traces");
      return EXIT_UNUSABLE;
   }
   if (!layers_enable())
      return EXIT_FINDING;
   return tests_sqtt ? run_self_test() : tests_truth ? run_truth_check() : run_checks();
}
