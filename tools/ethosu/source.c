/* SPDX-License-Identifier: MIT */
#include "source.h"

#include <inttypes.h>

#include "analysis/costs.h"
#include "ethosu/run.h"
#include "tool.h"

static bool
recognises(const struct input *input, const struct source_options *options)
{
   return ethosu_log_recognise(input->data, input->size);
}

static bool
add_costs(void *costs, const struct ethosu_span *span)
{
   const struct ethosu_inference *inference = &span->inference;
   char text[32];

   if (!span->is_sound)
      return true;

   /* Cycles, because every log has them, and the firmware's clock also times the CPU. */
   snprintf(text, sizeof(text), "NPU %u", inference->npu);
   costs_add(costs, text, inference->name, "cycles",
             to_count((double)inference->total.cycles / (double)inference->runs));

   if (inference->npu > 0)
      return true;
   if (inference->product != ETHOSU_UNKNOWN_PRODUCT)
      costs_add_setting(costs, "device", ethosu_device_name(inference).text);
   if (inference->npu_hz) {
      snprintf(text, sizeof(text), "%" PRIu64 " Hz", inference->npu_hz);
      costs_add_setting(costs, "NPU clock", text);
   }
   return true;
}

static int
measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   struct ethosu_run run = {.visit = add_costs, .data = costs};

   if (!ethosu_run_read(&run, input, options))
      return EXIT_UNUSABLE;

   for (uint32_t i = 0; i < run.loss_count; i++)
      gt_message("%s: %s", input->path, run.caveats.items[i]);
   ethosu_run_finish(&run);
   return EXIT_SUCCESS;
}

const struct source_kind ethosu_source = {
   .name = "ethos-u",
   .recognises = recognises,
   .report = ethosu_report,
   .measure = measure,
   .export = ethosu_export,
};
