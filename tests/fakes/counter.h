/* SPDX-License-Identifier: MIT */

/*
 * The timestamp counter that the fake DRM device and the fake OpenCL runtime
 * both show. FAKE_COUNTER is "HZ TICKS NS": it has that value at that time of
 * CLOCK_MONOTONIC.
 */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t
clock_ns(clockid_t clock)
{
   struct timespec now;
   clock_gettime(clock, &now);
   return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static inline uint64_t
counter_setting(unsigned index)
{
   char *text = getenv("FAKE_COUNTER");
   uint64_t value = 0;

   for (unsigned i = 0; text && i <= index; i++)
      value = strtoull(text, &text, 0);
   return value;
}

static inline uint64_t
counter_at(uint64_t ns)
{
   const int64_t since = (int64_t)(ns - counter_setting(2)), hz = (int64_t)counter_setting(0);
   return counter_setting(1) + since / 1000000000 * hz + since % 1000000000 * hz / 1000000000;
}
