/* SPDX-License-Identifier: MIT */

/*
 * Runs a small program on every device of each API, under the layers, and says
 * what its trace holds. So this checks the whole path that `record` uses.
 */
#include <getopt.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "layers.h"
#include "output/content.h"
#include "parts.h"
#include "tool.h"
#include "trace/summary.h"
#include "util/options.h"

/* The probes' exit status when the API has no device. */
#define PROBE_NO_DEVICE 3

struct api {
   const char *name, *probe;
   const char *when_no_device, *when_not_loaded;
};

static const struct api apis[] = {
   {
      "Vulkan",
      "gputap-probe-vulkan",
      "no device; install your GPU's driver, or mesa-vulkan-drivers",
      "the loader did not load the layer; VK_LOADER_DEBUG=layer shows why",
   },
   {
      "OpenCL",
      "gputap-probe-opencl",
      "no device; install your GPU's runtime, or pocl-opencl-icd",
      "this libOpenCL.so takes no layers; use ocl-icd 2.3 or the Khronos loader",
   },
};

/* Its exit status, or -1. */
static int
run_probe(const char *name)
{
   char *argv[] = {probe_path(name), NULL};
   pid_t child;
   int status;

   fflush(stdout);
   const bool exited = argv[0] && posix_spawn(&child, argv[0], NULL, NULL, argv, environ) == 0 &&
                       waitpid(child, &status, 0) == child && WIFEXITED(status);
   free(argv[0]);
   return exited ? WEXITSTATUS(status) : -1;
}

/* Takes the line, whose names come from drivers. */
static void
print_line(char *line)
{
   char *safe = text_for_terminal(line);

   puts(safe);
   free(safe);
   free(line);
}

static void
print_findings(const struct summary *summary)
{
   gt_array_foreach(row, &summary->devices.rows) {
      const struct device *device = *row;

      print_line(format("  %s %s%s%s", device->api, device->key.name, *device->driver ? ", " : "",
                        device->driver));
      print_line(format("    clock: %s, error %s", device->method,
                        figure_for_people(VALUE_NS, NUMBER_VALUE(device->error_ns)).chars));
   }
   gt_array_foreach(row, &summary->losses.rows) {
      const struct missing *loss = *row;
      print_line(format("  left out: %ju x %s", (uintmax_t)loss->count, loss->key.name));
   }
}

enum verdict {
   VERDICT_ABSENT,
   VERDICT_FINE,
   VERDICT_PROBLEM
};

static enum verdict
examine(const struct api *api, const char *folder)
{
   const int status = run_probe(api->probe);

   if (status == PROBE_NO_DEVICE) {
      printf("%s: %s\n", api->name, api->when_no_device);
      return VERDICT_ABSENT;
   }

   struct summary summary;
   if (status != 0 || !parts_exist(folder) || !summary_init(&summary, folder)) {
      printf("%s: %s\n", api->name,
             status != 0 ? "the test program is missing or failed" : api->when_not_loaded);
      return VERDICT_PROBLEM;
   }

   const bool fine = summary.slice_count && !summary.losses.rows.count;
   printf("%s: the layer loads%s\n", api->name, fine ? "" : ", but not all work could be timed");
   print_findings(&summary);
   summary_finish(&summary);
   return fine ? VERDICT_FINE : VERDICT_PROBLEM;
}

int
run_doctor(int argc, char **argv)
{
   static const char help[] =
      "usage: gputap doctor\n\n"
      "Traces a little work on every Vulkan and OpenCL device, and names each one's clock\n"
      "method and error. Exits with 1 if something cannot be traced.";

   const int early = parse_help_only(argc, argv, help);
   if (early >= 0)
      return early;
   if (optind < argc) {
      gt_message("doctor takes no arguments");
      return EXIT_UNUSABLE;
   }

   if (gt_options_disabled()) {
      puts("GPUTAP_DISABLE is set, so nothing can be traced; unset it");
      return EXIT_FINDING;
   }
   if (!layers_enable())
      return EXIT_FINDING;
   for (unsigned i = 0; i < GT_OPTION_COUNT; i++)
      unsetenv(gt_option_table[i].variable);

   bool any_fine = false, any_problem = false;
   for (unsigned i = 0; i < ARRAY_SIZE(apis); i++) {
      const char *temporary = getenv("TMPDIR");
      char *folder = format("%s/gputap-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);

      if (!mkdtemp(folder)) {
         gt_message("cannot create %s: %m", folder);
         free(folder);
         return EXIT_UNUSABLE;
      }
      need_memory(setenv(GT_PARTS_VARIABLE, folder, true) == 0);

      const enum verdict verdict = examine(&apis[i], folder);
      any_fine |= verdict == VERDICT_FINE;
      any_problem |= verdict == VERDICT_PROBLEM;
      parts_remove(folder);
      free(folder);
   }
   return any_fine && !any_problem ? EXIT_SUCCESS : EXIT_FINDING;
}
