/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>
#include <time.h>

#define GT_US 1000ll
#define GT_MS (1000 * GT_US)
#define GT_SECOND (1000 * GT_MS)

static inline uint64_t
gt_host_clock(clockid_t clock)
{
   struct timespec now;
   clock_gettime(clock, &now);
   return (uint64_t)now.tv_sec * GT_SECOND + now.tv_nsec;
}

/* The trace's clock. */
static inline uint64_t
gt_now(void)
{
   return gt_host_clock(CLOCK_MONOTONIC);
}

static inline struct timespec
gt_timespec(uint64_t ns)
{
   return (struct timespec){.tv_sec = (time_t)(ns / GT_SECOND), .tv_nsec = (long)(ns % GT_SECOND)};
}
