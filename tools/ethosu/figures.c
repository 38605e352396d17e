/* SPDX-License-Identifier: MIT */
#include "ethosu/figures.h"

#include <stdio.h>
#include <string.h>

#include "util/macros.h"

bool
ethosu_is_traffic(enum gt_ethosu_event event, struct ethosu_traffic *traffic)
{
   const char *name = gt_ethosu_event_name(event);

   if (!name || !(strstr(name, "_BEAT_RECEIVED") || strstr(name, "_BEAT_WRITTEN")))
      return false;

   *traffic = (struct ethosu_traffic){.is_write = strstr(name, "_WRITTEN")};
   memcpy(traffic->port.text, name, strcspn(name, "_"));
   return true;
}

bool
ethosu_is_stall(enum gt_ethosu_event event)
{
   const char *name = gt_ethosu_event_name(event);
   return name && strstr(name, "_STALL");
}

struct ethosu_label
ethosu_counter_name(enum gt_ethosu_event event, unsigned counter)
{
   struct ethosu_label label;

   if (event == GT_ETHOSU_UNKNOWN_EVENT)
      snprintf(label.text, sizeof(label.text), "counter %u", counter);
   else
      snprintf(label.text, sizeof(label.text), "%s", gt_ethosu_event_name(event));
   return label;
}

struct ethosu_label
ethosu_device_name(const struct ethosu_inference *inference)
{
   const char *product = gt_ethosu_product_name(inference->product);
   struct ethosu_label label;

   if (product && inference->macs)
      snprintf(label.text, sizeof(label.text), "%s-%u", product, inference->macs);
   else
      snprintf(label.text, sizeof(label.text), "%s", product ? product : "Ethos-U");
   return label;
}

unsigned
ethosu_beat_bytes(enum gt_ethosu_product product)
{
   static const unsigned bytes[ETHOSU_UNKNOWN_PRODUCT + 1] = {
      [GT_ETHOSU_U55] = 8,
      [GT_ETHOSU_U65] = 16,
      [GT_ETHOSU_U85] = 16,
   };
   return bytes[product];
}

struct ethosu_activity
ethosu_activity(const struct ethosu_inference *inference, const struct ethosu_reading *reading)
{
   const double cycles = (double)reading->cycles;
   double active = -1, idle = -1;

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      if (inference->events[i] == GT_ETHOSU_NPU_ACTIVE)
         active = (double)reading->counts[i];
      if (inference->events[i] == GT_ETHOSU_NPU_IDLE)
         idle = (double)reading->counts[i];
   }

   if (inference->cycles_are_active && idle >= 0) {
      active = active >= 0 ? active : cycles;
      return (struct ethosu_activity){active, active + idle};
   }
   if (active < 0 && idle < 0)
      return (struct ethosu_activity){0};

   /* A sample reads one register after another, so a count can be a little ahead. */
   return (struct ethosu_activity){CLAMP(active >= 0 ? active : cycles - idle, 0, cycles), cycles};
}

bool
ethosu_lacks_traffic(const struct ethosu_inference *inference)
{
   const struct ethosu_activity activity = ethosu_activity(inference, &inference->total);
   bool reads_near = false, reads_far = false;
   struct ethosu_traffic traffic;

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      if (!ethosu_is_traffic(inference->events[i], &traffic))
         continue;
      if (inference->total.counts[i])
         return false;

      const bool is_far = strstr(traffic.port.text, "AXI1") || strstr(traffic.port.text, "EXT");
      *(is_far ? &reads_far : &reads_near) |= !traffic.is_write;
   }
   return reads_near && reads_far &&
          (activity.all > 0 ? activity.active > 0 : inference->total.cycles > 0);
}
