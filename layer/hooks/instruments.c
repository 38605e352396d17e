/* SPDX-License-Identifier: MIT */
#include "hooks/instruments.h"

#include <string.h>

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

static void
enlist(struct vulkan_device *device, const struct instrument *row)
{
   void (*callback)(void);

   for (size_t at = offsetof(struct instrument, device_created); at < sizeof(*row);
        at += sizeof(callback)) {
      const struct instrument **end = device->listeners[at / sizeof(callback)];

      while (*end)
         end++;
      memcpy(&callback, (const char *)row + at, sizeof(callback));
      *end = callback ? row : NULL;
   }
}

void
instruments_start(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   if (!GT_WITH_AMD && gt_trace_options()->sqtt)
      GT_REMARK(GT_NO_CAPTURE "this build has no AMD support");

   for (unsigned id = 0; id < INSTRUMENT_COUNT; id++) {
      const struct instrument *row = instruments[id];
      if (!is_asked_for(row))
         continue;

      if (!row->device_created || row->device_created(device, info))
         enlist(device, device->instruments[id] = row);
      gt_debug("%s: %s %s", device->gpu.name, row->name, device->instruments[id] ? "on" : "off");
   }
}
