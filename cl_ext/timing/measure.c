/* SPDX-License-Identifier: MIT */

/* Finds out which clock a device's profiling times are on. */
#include <stdio.h>
#include <string.h>

#include "timing/clock.h"

#define PROBES 8
#define RESOLUTION_SLACK (2 * GT_US)

#define FIRST_RENDER_NODE 128
#define RENDER_NODES 16

/* Beignet keeps 32 bits of the counter, and takes a tick for 80 ns on every chip. */
#define BEIGNET_HZ 12500000
#define BEIGNET_BITS 32

/* Until 2024, Mesa's Intel drivers cut the nanoseconds to this width. */
#define SHORT_TIMER_BITS 36

static const struct {
   clockid_t id;
   const char *name;
} host_clocks[] = {
   {CLOCK_MONOTONIC, "CLOCK_MONOTONIC"},
   {CLOCK_MONOTONIC_RAW, "CLOCK_MONOTONIC_RAW"},
   {CLOCK_BOOTTIME, "CLOCK_BOOTTIME"},
   {CLOCK_REALTIME, "CLOCK_REALTIME"},
   {CLOCK_TAI, "CLOCK_TAI"},
};
#define HOST_CLOCKS ARRAY_SIZE(host_clocks)

struct clock_probe {
   struct raw_times times;
   uint64_t before[HOST_CLOCKS], enqueued[HOST_CLOCKS], done[HOST_CLOCKS];
};

struct clock_probes {
   struct clock_probe items[PROBES];
   unsigned count;
};

static void
read_host_clocks(uint64_t *times)
{
   for (unsigned i = 0; i < HOST_CLOCKS; i++)
      times[i] = gt_host_clock(host_clocks[i].id);
}

/* A write and not a marker: runtimes make up the times of a marker on an idle queue. */
static bool
run_probe(cl_command_queue queue, cl_mem buffer, struct clock_probe *probe)
{
   static const cl_uint zero;
   cl_event event;

   read_host_clocks(probe->before);
   probe->times.enqueue_began = gt_now();
   if (below.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof(zero), &zero, 0, NULL, &event))
      return false;
   probe->times.enqueue_ended = gt_now();
   read_host_clocks(probe->enqueued);

   const bool timed = below.clFinish(queue) == CL_SUCCESS && event_read_times(event, &probe->times);
   read_host_clocks(probe->done);
   below.clReleaseEvent(event);
   return timed;
}

static void
run_probes(cl_device_id device, cl_context context, struct clock_probes *probes)
{
   cl_command_queue queue =
      below.clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
   cl_mem buffer = below.clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, NULL);

   /* A command across a wrap has no usable times, and the next one does. */
   for (unsigned i = 0; queue && buffer && i < PROBES; i++) {
      struct clock_probe *probe = &probes->items[probes->count];
      probes->count += run_probe(queue, buffer, probe) && probe->times.queued &&
                       probe->times.start <= probe->times.end;
   }

   if (buffer)
      below.clReleaseMemObject(buffer);
   if (queue)
      below.clReleaseCommandQueue(queue);
}

/* 1. A host clock */

static bool
between(uint64_t value, uint64_t low, uint64_t high, uint64_t slack)
{
   return value + slack >= low && value <= high + slack;
}

static bool
clock_holds(const struct clock_probe *probe, unsigned clock, bool the_run)
{
   const struct raw_times *times = &probe->times;
   const uint64_t before = probe->before[clock];

   return the_run ? between(times->start, before, probe->done[clock], RESOLUTION_SLACK) &&
                       between(times->end, before, probe->done[clock], RESOLUTION_SLACK)
                  : between(times->queued, before, probe->enqueued[clock], RESOLUTION_SLACK);
}

/* The host clock that holds every probe's QUEUED, or its START and END. -1 if there is none. */
static int
find_host_clock(const struct clock_probes *probes, bool the_run)
{
   for (unsigned clock = 0; clock < HOST_CLOCKS; clock++) {
      unsigned held = 0;
      while (held < probes->count && clock_holds(&probes->items[held], clock, the_run))
         held++;
      if (held == probes->count)
         return (int)clock;
   }
   return -1;
}

static void
use_host_clock(struct clock_domain *domain, int clock)
{
   domain->method = METHOD_HOST_CLOCK;
   domain->host_clock = host_clocks[clock].id;
   gt_clock_map_init(&domain->map, 1, 64);
}

static bool
try_host_clocks(struct opencl_clock *clock, const struct clock_probes *probes)
{
   const int queued = find_host_clock(probes, false);
   int run = find_host_clock(probes, true);
   if (run < 0)
      return false;

   /* QUEUED has the narrower bracket, so it tells two close clocks apart. */
   if (queued >= 0 && clock_holds(&probes->items[probes->count - 1], queued, true))
      run = queued;

   use_host_clock(&clock->run, run);
   clock->queued_is_on_run_clock = queued == run;
   if (queued >= 0 && queued != run) {
      clock->queued = &clock->separate;
      use_host_clock(clock->queued, queued);
   }
   snprintf(clock->first_name, sizeof(clock->first_name), "host clock %s", host_clocks[run].name);
   return true;
}

/* 2 and 3. A clock that can be read */

/* Whether the domain puts the probes' QUEUED inside their enqueues. Leaves its map unused. */
static bool
agrees(struct clock_domain *domain, const struct clock_probes *probes, double period, unsigned bits)
{
   struct gt_clock_sample sample;
   if (!gt_clock_sample_best(&sample, domain_read, domain))
      return false;

   gt_clock_map_init(&domain->map, period, bits);
   gt_clock_map_observe(&domain->map, sample);

   /* The latest one, because the rate may be only roughly right. */
   const struct raw_times *times = &probes->items[probes->count - 1].times;
   const uint64_t queued =
      gt_clock_map_to_host(&domain->map, domain_ticks(domain, times->queued), sample.latest);
   const uint64_t slack =
      AGREEMENT_SLACK + domain->map.estimate.error + (sample.latest - times->enqueue_began) / 200;

   gt_clock_map_init(&domain->map, period, bits);
   return between(queued, times->enqueue_began, times->enqueue_ended, slack);
}

/* An older runtime's dispatch table ends before this function. */
static bool
has_device_timer(cl_device_id device)
{
   char version[256] = "";
   below.clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof(version) - 1, version, NULL);
   return below.clGetDeviceAndHostTimer && strverscmp(version, "OpenCL 2.1") >= 0;
}

static bool
try_device_timer(struct opencl_clock *clock, const struct clock_probes *probes)
{
   const bool may_wrap = probes->items[probes->count - 1].times.end >> SHORT_TIMER_BITS == 0;

   clock->run.method = METHOD_DEVICE_TIMER;
   if (!has_device_timer(clock->run.device) ||
       !agrees(&clock->run, probes, 1, may_wrap ? SHORT_TIMER_BITS : 64))
      return false;

   snprintf(clock->first_name, sizeof(clock->first_name), "clGetDeviceAndHostTimer");
   return true;
}

/* The counter and the runtime's values are compared at the narrower of their two widths. */
static bool
try_scale(struct opencl_clock *clock, const struct clock_probes *probes, uint64_t assumed_hz,
          unsigned bits)
{
   const struct gt_counter *counter = &clock->run.counter;

   bits = MIN2(bits, counter->bits);
   clock->run.assumed_hz = assumed_hz;
   if (!agrees(&clock->run, probes, (double)GT_SECOND / (double)counter->hz, bits))
      return false;

   clock->hz = counter->hz;
   clock->bits = bits;
   snprintf(clock->first_name, sizeof(clock->first_name), "kernel reader %s",
            counter->reader->name);
   return true;
}

static bool
try_kernel_readers(struct opencl_clock *clock, const struct clock_probes *probes)
{
   struct gt_counter *counter = &clock->run.counter;
   cl_uint vendor = 0;

   below.clGetDeviceInfo(clock->run.device, CL_DEVICE_VENDOR_ID, sizeof(vendor), &vendor, NULL);
   clock->run.method = METHOD_KERNEL_READER;

   for (unsigned i = 0; i < RENDER_NODES; i++) {
      char node[32];
      snprintf(node, sizeof(node), "/dev/dri/renderD%u", FIRST_RENDER_NODE + i);
      if (!gt_counter_init(counter, node))
         continue;

      if (counter->vendor == vendor && (try_scale(clock, probes, BEIGNET_HZ, BEIGNET_BITS) ||
                                        try_scale(clock, probes, counter->hz, 64)))
         return true;
      gt_counter_finish(counter);
   }
   return false;
}

/* 4. A fit */

static bool
try_fit(struct opencl_clock *clock, const struct clock_probes *probes)
{
   if (probes->items[0].times.queued == probes->items[probes->count - 1].times.queued)
      return false;

   clock->run.method = METHOD_FIT;
   gt_clock_map_init(&clock->run.map, 1, 64);
   for (unsigned i = 0; i < probes->count; i++) {
      const struct raw_times *times = &probes->items[i].times;
      gt_clock_map_observe(&clock->run.map, (struct gt_clock_sample){
                                               times->queued,
                                               times->enqueue_began,
                                               times->enqueue_ended,
                                            });
   }
   snprintf(clock->first_name, sizeof(clock->first_name), FIT_NAME);
   return true;
}

void
opencl_clock_init(struct opencl_clock *clock, cl_device_id device, cl_context context)
{
   struct clock_probes probes = {0};
   cl_context own = context ? NULL : below.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

   if (context || own)
      run_probes(device, context ? context : own, &probes);

   gt_debug("%u of %u probes of an OpenCL device's clock have times", probes.count, PROBES);

   memset(clock, 0, sizeof(*clock));
   pthread_mutex_init(&clock->lock, NULL);
   clock->run.device = device;
   clock->queued = &clock->run;
   clock->queued_is_on_run_clock = true;
   clock->name = clock->first_name;
   clock->hz = GT_SECOND;
   clock->bits = 64;

   if (probes.count && (try_host_clocks(clock, &probes) || try_device_timer(clock, &probes) ||
                        try_kernel_readers(clock, &probes) || try_fit(clock, &probes))) {
      opencl_clock_calibrate(clock, 0);
   } else {
      clock->run = (struct clock_domain){.method = METHOD_NONE};
      clock->hz = clock->bits = 0;
      snprintf(clock->first_name, sizeof(clock->first_name),
               GT_NO_CLOCK "the runtime gives no real times");
   }

   if (own)
      below.clReleaseContext(own);
}
