/* SPDX-License-Identifier: MIT */
#include "trace/cpu_time.h"

#include "clock/host.h"
#include "trace/thread.h"
#include "trace/writer_private.h"

/* A short run needs close readings, and a long one does not. */
#define READINGS_PER_AGE 16
#define MIN_PERIOD GT_MS
#define MAX_PERIOD GT_SECOND

void
gt_write_cpu_time(bool is_last)
{
   struct cpu_readings *readings = &writer.cpu_readings;
   if (!readings->are_wanted || readings->work == writer.work)
      return;

   const uint64_t now = gt_now();
   if (now < readings->due && !is_last)
      return;

   readings->work = writer.work;
   readings->first = readings->first ? readings->first : now;
   readings->due = now + CLAMP((now - readings->first) / READINGS_PER_AGE, MIN_PERIOD, MAX_PERIOD);

   /* Nothing says which threads are the driver's, but those that call it are not. */
   const uint64_t callers = gt_threads_cpu_time(), all = gt_host_clock(CLOCK_PROCESS_CPUTIME_ID);
   const struct gt_field field = {"ns", .number = all - MIN2(callers, all)};

   gt_write_instant(GT_STATIC_NAME(GT_EVENT_CPU), now, &field, 1);
}
