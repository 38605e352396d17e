/* SPDX-License-Identifier: MIT */

/* Both containers, code objects, counters and every generation's tokens, through all three
 * subcommands. */
#include <stdlib.h>

#include "analysis/costs.h"
#include "fuzz.h"
#include "output/timeline.h"
#include "source.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   static const char *const generations[] = {"9", "10", "11", "12"};
   const struct input input = {.path = "capture", .data = data, .size = size};
   struct source_options options = SOURCE_DEFAULTS;

   setenv("GPUTAP_LLVM", "none", true);
   options.gfx = generations[size % ARRAY_SIZE(generations)];
   options.name = size % 5 ? NULL : "*r*";
   options.check = options.plots = options.waves = true;

   FILE *nowhere = fopen("/dev/null", "w");
   struct document *document = document_create(input.path, thread_trace_source.name);
   struct output_timeline *timeline = timeline_create(nowhere);
   struct costs *costs = costs_create();

   thread_trace_source.report(&input, &options, document);
   if (size % 3 == 0)
      thread_trace_source.measure(&input, &options, costs);
   else
      thread_trace_source.export(&input, &options, timeline);

   costs_destroy(costs);
   timeline_destroy(timeline);
   document_destroy(document);
   fclose(nowhere);
   return 0;
}
