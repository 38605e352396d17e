/* SPDX-License-Identifier: MIT */
#include "formats/trace/boot.h"

#include <stdio.h>

#include "clock/host.h"
#include "util/macros.h"

/*
 * NTP slews the wall clock and the boot clock together, so within a boot their difference moves
 * only when the date is set. The nodes of a cluster boot within moments of each other.
 */
#define SAME_BOOT_NS GT_MS

void
gt_boot_read_clocks(struct gt_boot *boot, struct pb_message snapshot)
{
   uint64_t times[PB_CLOCK_BOOTTIME + 1] = {0};

   for (struct pb_field clock; pb_next(&snapshot, &clock);) {
      const uint64_t id = pb_find(clock.bytes, PB_CLOCK_ID).number;
      if (id < ARRAY_SIZE(times))
         times[id] = pb_find(clock.bytes, PB_CLOCK_TIME).number;
   }
   boot->monotonic = times[PB_CLOCK_MONOTONIC];
   boot->boottime = times[PB_CLOCK_BOOTTIME] ? times[PB_CLOCK_BOOTTIME] : boot->monotonic;
   boot->realtime = times[PB_CLOCK_REALTIME];
}

void
gt_boot_read_id(struct gt_boot *boot, const struct gt_read_instant *machine)
{
   char text[GT_READ_MAX_TEXT];

   snprintf(boot->id, sizeof(boot->id), "%s", gt_read_text(machine, "boot", text));
}

struct gt_boot
gt_boot_here(void)
{
   struct gt_boot boot = {
      .monotonic = gt_now(),
      .boottime = gt_host_clock(CLOCK_BOOTTIME),
      .realtime = gt_host_clock(CLOCK_REALTIME),
   };
   FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

   if (file && fgets(boot.id, sizeof(boot.id), file))
      boot.id[strcspn(boot.id, "\n")] = '\0';
   if (file)
      fclose(file);
   return boot;
}

bool
gt_boot_is_same(const struct gt_boot *a, const struct gt_boot *b)
{
   if (*a->id && *b->id)
      return strcmp(a->id, b->id) == 0;

   const uint64_t apart = (a->realtime - a->boottime) - (b->realtime - b->boottime);
   return a->realtime && b->realtime && MIN2(apart, -apart) <= SAME_BOOT_NS;
}

uint64_t
gt_boot_shift(const struct gt_boot *from, const struct gt_boot *to)
{
   if (!from->realtime || !to->realtime || gt_boot_is_same(from, to))
      return 0;
   return (from->realtime - from->monotonic) - (to->realtime - to->monotonic);
}
