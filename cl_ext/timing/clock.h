/* SPDX-License-Identifier: MIT */

/*
 * Puts a runtime's profiling times on the trace's clock.
 *
 * Runtimes all answer in nanoseconds, but on different clocks, and some answer
 * wrongly. So each device is measured once, with a few commands on a queue of
 * our own, and gets the first of these methods that agrees with them:
 *
 *  1. The times are those of a host clock.
 *  2. They are those of clGetDeviceAndHostTimer's device half.
 *  3. They are a counter that the kernel can read, perhaps cut and misscaled.
 *  4. A line is fitted through QUEUED and the host's times around each enqueue.
 *
 * Eight commands cannot tell a host clock from one that was set by it and then
 * drifts. So every later command is checked too, and the fit takes over from a
 * method that keeps missing.
 *
 * Thread safe.
 */
#pragma once

#include <pthread.h>

#include "clock/map.h"
#include "clock/reader.h"
#include "core/layer.h"

enum clock_method {
   METHOD_NONE,
   METHOD_HOST_CLOCK,
   METHOD_DEVICE_TIMER,
   METHOD_KERNEL_READER,
   METHOD_FIT,
};

/* One clock that a runtime uses. */
struct clock_domain {
   _Atomic enum clock_method method;
   cl_device_id device;
   clockid_t host_clock;
   struct gt_counter counter;
   uint64_t assumed_hz; /* with which the runtime made nanoseconds of the counter's ticks */

   struct gt_clock_map map;
   uint64_t calibrated_at;
};

#define REBASED_EVENTS 256

struct opencl_clock {
   pthread_mutex_t lock;
   _Atomic(const char *) name;
   char first_name[64];
   uint64_t hz;
   unsigned bits;

   /* ROCm takes QUEUED and SUBMIT from one host clock, and START and END from another. */
   struct clock_domain run, separate, *queued;
   bool queued_is_on_run_clock;

   /* Since the last command that agreed with the method. */
   unsigned misses;
   struct clock_domain fallback;
   uint64_t fallback_error; /* the largest with which it has placed a command in between */

   struct rebased_event {
      cl_event event;
      uint64_t enqueued;
   } rebased[REBASED_EVENTS];
   unsigned rebased_count;
};

/* A command's times as the runtime gave them, and what the host saw of it. */
struct raw_times {
   cl_ulong queued, start, end;
   uint64_t enqueue_began, enqueue_ended, seen_done;
};

struct host_times {
   uint64_t start, end;
   uint64_t waited; /* from QUEUED to START */
};

/* Blocks while the device runs a few commands. `context` may be NULL. */
void opencl_clock_init(struct opencl_clock *clock, cl_device_id device, cl_context context);

/* Takes a new reading unless the last is younger than `max_age`. */
void opencl_clock_calibrate(struct opencl_clock *clock, uint64_t max_age);

/* Held around a batch of conversions. */
void opencl_clock_lock(struct opencl_clock *clock);
void opencl_clock_unlock(struct opencl_clock *clock);

/* Needs the lock. False for times that cannot be true. */
bool opencl_clock_convert(struct opencl_clock *clock, const struct raw_times *raw,
                          struct host_times *host);

/* For a query by the program. `value` is the event's answer to `which`. */
bool opencl_clock_convert_one(struct opencl_clock *clock, cl_event event, cl_profiling_info which,
                              cl_ulong *value);

/* Remembers the enqueue of an event whose times count from its QUEUED, if this is one. */
void opencl_clock_note_event(struct opencl_clock *clock, cl_event event,
                             const struct raw_times *raw);

uint64_t opencl_clock_error(struct opencl_clock *clock);

/* For measure.c. */
#define FIT_NAME "fit to enqueues"

/* Runtimes estimate the device's time from a recent reading, so they are a little off. */
#define AGREEMENT_SLACK (500 * GT_US)

bool domain_read(void *domain, struct gt_clock_sample *sample);
uint64_t domain_ticks(const struct clock_domain *domain, cl_ulong nanoseconds);

/* QUEUED, START and END of a complete event. */
static inline bool
event_read_times(cl_event event, struct raw_times *raw)
{
   const size_t size = sizeof(cl_ulong);
   return !below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, size, &raw->queued,
                                         NULL) &&
          !below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, size, &raw->start,
                                         NULL) &&
          !below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, size, &raw->end, NULL);
}
