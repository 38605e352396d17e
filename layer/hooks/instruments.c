/* SPDX-License-Identifier: MIT */
#include "hooks/instruments.h"

#include "sqtt/sqtt.h"
#include "timing/counters.h"
#include "timing/hang_marks.h"
#include "timing/stacks.h"
#include "timing/timestamps.h"
#include "util/text.h"

static const struct instrument *const instruments[INSTRUMENT_COUNT] = {
   [INSTRUMENT_TIMESTAMPS] = &timestamps_instrument,
   [INSTRUMENT_HANG_MARKS] = &hang_marks_instrument,
   [INSTRUMENT_COUNTERS] = &counters_instrument,
   [INSTRUMENT_STACKS] = &stacks_instrument,
#if GT_WITH_AMD
   [INSTRUMENT_THREAD_TRACE] = &sqtt_instrument,
#endif
};

static bool
is_asked_for(const struct instrument *row)
{
   return row && (!row->is_asked_for || row->is_asked_for(gt_trace_options()));
}

uint32_t
instruments_extras(void)
{
   uint32_t extras = gt_wants_statistics(gt_trace_options()) << EXTRA_PIPELINE_EXECUTABLES;

   for (unsigned id = 0; id < INSTRUMENT_COUNT; id++)
      extras |= is_asked_for(instruments[id]) ? instruments[id]->extras : 0;
   return extras;
}

void
instruments_start(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   if (!GT_WITH_AMD && gt_trace_options()->sqtt)
      GT_REMARK(GT_NO_CAPTURE "this build has no AMD support");

   for (unsigned id = 0, count = 0; id < INSTRUMENT_COUNT; id++) {
      const struct instrument *row = instruments[id];
      if (!is_asked_for(row))
         continue;

      if (!row->device_created || row->device_created(device, info))
         device->instruments[id] = device->taking_part[count++] = row;
      gt_debug("%s: %s %s", device->gpu.name, row->name, device->instruments[id] ? "on" : "off");
   }
}
