/* SPDX-License-Identifier: MIT */
#include "timing/clock.h"

/* How far a time may lie outside its command's life, beyond the clock's error, and be believed. */
#define TOLERANCE (10 * GT_MS)

/* Far less than any timer takes to wrap. */
#define NEAR GT_SECOND

#define HOST_CLOCK_SLACK (20 * GT_US)
#define MISSES_IN_A_ROW 8

bool
domain_read(void *data, struct gt_clock_sample *sample)
{
   const struct clock_domain *domain = data;
   cl_ulong device_half = 0, host_half;
   bool done = true;

   sample->earliest = gt_now();
   switch ((enum clock_method)domain->method) {
   case METHOD_HOST_CLOCK:
      sample->ticks = gt_host_clock(domain->host_clock);
      break;
   case METHOD_DEVICE_TIMER:
      /* The host half is on no clock that the specification names, and rusticl's is the GPU's. */
      done = below.clGetDeviceAndHostTimer(domain->device, &device_half, &host_half) == CL_SUCCESS;
      sample->ticks = device_half;
      break;
   case METHOD_KERNEL_READER:
      done = gt_counter_read(&domain->counter, &sample->ticks);
      sample->earliest -= GT_SECOND / domain->counter.hz;
      break;
   default:
      return false;
   }
   sample->latest = gt_now();

   if (domain->method == METHOD_HOST_CLOCK && domain->host_clock == CLOCK_MONOTONIC)
      sample->earliest = sample->latest = sample->ticks;
   return done;
}

uint64_t
domain_ticks(const struct clock_domain *domain, cl_ulong nanoseconds)
{
   return domain->method == METHOD_KERNEL_READER
             ? gt_rescale(nanoseconds, GT_SECOND, domain->assumed_hz)
             : nanoseconds;
}

static void
calibrate(struct opencl_clock *clock, struct clock_domain *domain, uint64_t max_age)
{
   struct gt_clock_sample sample;

   pthread_mutex_lock(&clock->lock);
   const bool is_due = gt_now() - domain->calibrated_at >= max_age;
   pthread_mutex_unlock(&clock->lock);

   if (!is_due || !gt_clock_sample_best(&sample, domain_read, domain))
      return;

   pthread_mutex_lock(&clock->lock);
   /* A timer that was assumed to wrap has just shown that it does not. */
   if (domain->method == METHOD_DEVICE_TIMER && sample.ticks > domain->map.mask)
      domain->map.mask = UINT64_MAX;
   if (domain->method != METHOD_FIT)
      gt_clock_map_observe(&domain->map, sample);
   domain->calibrated_at = sample.latest;
   pthread_mutex_unlock(&clock->lock);
}

void
opencl_clock_calibrate(struct opencl_clock *clock, uint64_t max_age)
{
   calibrate(clock, &clock->run, max_age);
   if (clock->queued != &clock->run)
      calibrate(clock, clock->queued, max_age);
}

/* When the counter wraps during a command, Beignet makes all of its times count from QUEUED. */
static bool
is_rebased(const struct opencl_clock *clock, cl_ulong queued)
{
   return queued == 0 && clock->run.method == METHOD_KERNEL_READER;
}

/* Needs the lock. `enqueued` is 0 unless the command is rebased. */
static GT_INLINE uint64_t
to_host(struct clock_domain *domain, cl_ulong nanoseconds, uint64_t enqueued, uint64_t seen_done)
{
   const uint64_t ticks = domain_ticks(domain, nanoseconds);
   return enqueued ? enqueued + (uint64_t)((double)(ticks & domain->map.mask) * domain->map.period)
                   : gt_clock_map_to_host(&domain->map, ticks, seen_done);
}

/* Needs the lock. On START's own clock, and with no wrap between them, the distance is enough. */
static uint64_t
host_queued(struct opencl_clock *clock, const struct raw_times *raw, uint64_t host_start,
            uint64_t enqueued)
{
   const struct clock_domain *run = &clock->run;
   const uint64_t distance = raw->start - raw->queued;

   if (clock->queued == run && run->method != METHOD_KERNEL_READER && distance < NEAR)
      return host_start - (int64_t)((double)(int64_t)distance * run->map.period);
   return to_host(clock->queued, raw->queued, enqueued, raw->seen_done);
}

void
opencl_clock_lock(struct opencl_clock *clock)
{
   pthread_mutex_lock(&clock->lock);
}

void
opencl_clock_unlock(struct opencl_clock *clock)
{
   pthread_mutex_unlock(&clock->lock);
}

/* These need the lock. */

static void
fit(const struct opencl_clock *clock, struct clock_domain *domain, const struct raw_times *raw)
{
   if (!clock->queued_is_on_run_clock)
      gt_clock_map_observe_work(&domain->map, raw->start, raw->end, raw->enqueue_began,
                                raw->seen_done);
   else if (raw->queued && raw->queued <= raw->end)
      gt_clock_map_observe(&domain->map, (struct gt_clock_sample){raw->queued, raw->enqueue_began,
                                                                  raw->enqueue_ended});
}

static GT_INLINE bool
lies_within(const struct raw_times *raw, const struct host_times *host, uint64_t slack)
{
   return host->start + slack >= raw->enqueue_began && host->end <= raw->seen_done + slack;
}

static GT_INLINE bool
method_agrees(const struct opencl_clock *clock, const struct raw_times *raw,
              const struct host_times *host, uint64_t queued)
{
   const struct clock_domain *run = &clock->run;
   const uint64_t slack = run->map.estimate.error +
                          (run->method == METHOD_HOST_CLOCK ? HOST_CLOCK_SLACK : AGREEMENT_SLACK);

   return clock->queued_is_on_run_clock
             ? queued + slack >= raw->enqueue_began && queued <= raw->enqueue_ended + slack
             : lies_within(raw, host, slack);
}

/*
 * One miss may be the event's fault, or the counter's step, so the method stays for a
 * while. Meanwhile a fit learns from the misses. Returns whether it should place this one.
 */
static GT_COLD bool
note_miss(struct opencl_clock *clock, const struct raw_times *raw, const struct host_times *host)
{
   struct clock_domain *run = &clock->run, *fallback = &clock->fallback;

   if (!clock->misses++) {
      fallback->method = METHOD_FIT;
      gt_clock_map_init(&fallback->map, 1, 64);
   }
   fit(clock, fallback, raw);
   if (!fallback->map.calibrated)
      return false;

   if (clock->misses < MISSES_IN_A_ROW)
      return clock->queued_is_on_run_clock &&
             !lies_within(raw, host, run->map.estimate.error + HOST_CLOCK_SLACK);

   gt_debug("%s has missed %u times in a row: changing to a fit", clock->name, clock->misses);
   run->map = fallback->map;
   run->method = METHOD_FIT;
   clock->name = FIT_NAME;
   return true;
}

bool
opencl_clock_convert(struct opencl_clock *clock, const struct raw_times *raw,
                     struct host_times *host)
{
   struct clock_domain *run = &clock->run;
   const enum clock_method method = run->method;
   if (method == METHOD_NONE)
      return false;
   if (method == METHOD_FIT)
      fit(clock, run, raw);

   const uint64_t enqueued = unlikely(is_rebased(clock, raw->queued)) ? raw->enqueue_began : 0;
   host->start = to_host(run, raw->start, enqueued, raw->seen_done);
   host->end = to_host(run, raw->end, enqueued, raw->seen_done);
   uint64_t queued = host_queued(clock, raw, host->start, enqueued);

   if (method == METHOD_FIT || likely(method_agrees(clock, raw, host, queued))) {
      clock->misses = 0;
   } else if (note_miss(clock, raw, host)) {
      run = run->method == METHOD_FIT ? run : &clock->fallback;
      host->start = to_host(run, raw->start, 0, raw->seen_done);
      host->end = to_host(run, raw->end, 0, raw->seen_done);
      queued = raw->enqueue_began;
      if (run == &clock->fallback)
         clock->fallback_error = MAX2(clock->fallback_error, gt_clock_map_error(&run->map));
   }

   /* Some runtimes give a START a little before QUEUED. The command still ran then. */
   const uint64_t since = MAX2(queued, raw->enqueue_began);
   host->waited = host->start > since ? host->start - since : 0;

   return host->start <= host->end && lies_within(raw, host, run->map.estimate.error + TOLERANCE);
}

void
opencl_clock_note_event(struct opencl_clock *clock, cl_event event, const struct raw_times *raw)
{
   if (!is_rebased(clock, raw->queued))
      return;

   pthread_mutex_lock(&clock->lock);
   clock->rebased[clock->rebased_count++ % REBASED_EVENTS] =
      (struct rebased_event){event, raw->enqueue_began};
   pthread_mutex_unlock(&clock->lock);
}

/* Needs the lock. Newest first, because handles are reused. */
static uint64_t
find_rebased(const struct opencl_clock *clock, cl_event event)
{
   for (unsigned age = 1; age <= MIN2(clock->rebased_count, REBASED_EVENTS); age++) {
      const struct rebased_event *entry =
         &clock->rebased[(clock->rebased_count - age) % REBASED_EVENTS];
      if (entry->event == event)
         return entry->enqueued;
   }
   return 0;
}

bool
opencl_clock_convert_one(struct opencl_clock *clock, cl_event event, cl_profiling_info which,
                         cl_ulong *value)
{
   const bool is_early =
      which == CL_PROFILING_COMMAND_QUEUED || which == CL_PROFILING_COMMAND_SUBMIT;
   cl_ulong queued;

   if (clock->run.method == METHOD_NONE ||
       below.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, sizeof(queued), &queued,
                                     NULL) != CL_SUCCESS)
      return false;

   opencl_clock_calibrate(clock, 10 * GT_MS);

   pthread_mutex_lock(&clock->lock);
   const bool rebased = is_rebased(clock, queued);
   const uint64_t enqueued = rebased ? find_rebased(clock, event) : 0;
   *value = to_host(is_early ? clock->queued : &clock->run, *value, enqueued, gt_now());
   pthread_mutex_unlock(&clock->lock);
   return !rebased || enqueued;
}

uint64_t
opencl_clock_error(struct opencl_clock *clock)
{
   pthread_mutex_lock(&clock->lock);
   const uint64_t error = clock->run.map.estimate.error;
   pthread_mutex_unlock(&clock->lock);
   return error;
}
