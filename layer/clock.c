/* SPDX-License-Identifier: MIT */
#include "clock/host.h"
#include "queue.h"
#include "util/patience.h"

#define CALIBRATION_LIFE GT_SECOND
#define PROBE_LIFE (50 * GT_MS)
#define CALIBRATION_LIFE_AT_WAIT (20 * GT_MS)
#define PROBE_LIFE_AT_WAIT (200 * GT_MS)
#define GOOD_ERROR_NS 15000
#define AGREEMENT_SLACK (2 * GT_MS)
#define MISSES_IN_A_ROW 3         /* a suspend or a reset of the GPU costs one */
#define LONGEST_TICK (10 * GT_US) /* some counters move in steps of many periods */

/* A round of probes goes on past the least until the error is good, or as good as it gets. */
struct round {
   unsigned least, most;
   uint64_t time;
};

static const struct round first_round = {32, 512, 100 * GT_MS}, later_round = {4, 64, 20 * GT_MS},
                          round_at_wait = {4, 16, 2 * GT_MS};

static bool
read_calibrated(void *data, struct gt_clock_sample *sample)
{
   static const VkCalibratedTimestampInfoEXT domains[] = {
      {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
      {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
   };
   struct device *device = data;
   const bool paired = device->clock.knows_monotonic;
   uint64_t values[2], deviation;

   sample->earliest = gt_now();
   if (device->vk.GetCalibratedTimestampsEXT(device->handle, paired ? 2 : 1, domains, values,
                                             &deviation) != VK_SUCCESS)
      return false;
   sample->latest = gt_now();
   sample->ticks = values[0];

   /* The driver's own pair can only narrow what we saw around the call. */
   if (paired && values[1] >= sample->earliest && values[1] <= sample->latest) {
      sample->earliest = values[1] - MIN2(deviation, values[1] - sample->earliest);
      sample->latest = values[1] + MIN2(deviation, sample->latest - values[1]);
   }

   /* The counter had this value for a whole tick. */
   sample->earliest -= (uint64_t)device->properties.limits.timestampPeriod;
   return true;
}

static void
note_reading(struct family_clock *clock, uint64_t ticks, uint64_t now)
{
   if (!clock->first_seen || ((ticks ^ clock->last_ticks) & clock->map.mask)) {
      clock->last_ticks = ticks;
      clock->first_seen = now;
   }
}

static bool
calibrate(struct device *device)
{
   struct gt_clock_sample sample;
   if (!gt_clock_sample_best(&sample, read_calibrated, device) ||
       !gt_lock_within(&device->clock.lock, GT_LOCK_PATIENCE))
      return false;

   for (uint32_t i = 0; i < device->family_count; i++) {
      struct family_clock *family = &device->clock.families[i];

      if (device->families[i].timed && device->families[i].queue_count)
         gt_clock_map_observe(&family->map, sample);
      if (!family->first_seen)
         note_reading(family, sample.ticks, sample.latest);
   }
   device->clock.last_calibration = sample.latest;
   pthread_mutex_unlock(&device->clock.lock);
   return true;
}

static bool
find_time_domains(struct device *device)
{
   const struct instance_table *vk = &device->instance->vk;
   const bool *usable = device->extras.usable;
   const PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
      usable[EXTRA_CALIBRATION_EXT]   ? vk->GetPhysicalDeviceCalibrateableTimeDomainsEXT
      : usable[EXTRA_CALIBRATION_KHR] ? vk->GetPhysicalDeviceCalibrateableTimeDomainsKHR
                                      : NULL;
   VkTimeDomainEXT domains[16];
   uint32_t count = ARRAY_SIZE(domains);
   bool knows_device = false;

   if (!list || !device->vk.GetCalibratedTimestampsEXT ||
       list(device->physical, &count, domains) < 0)
      return false;

   for (uint32_t i = 0; i < count; i++) {
      knows_device |= domains[i] == VK_TIME_DOMAIN_DEVICE_EXT;
      device->clock.knows_monotonic |= domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
   }
   return knows_device;
}

static bool
error_is_good(const struct queue *queue)
{
   pthread_mutex_t *lock = &queue->device->clock.lock;
   if (!gt_lock_within(lock, GT_LOCK_PATIENCE))
      return false;

   const bool is_good =
      queue->clock->calibrated &&
      queue->clock->estimate.error <= MAX2(GOOD_ERROR_NS, queue->least_error * 5 / 4);
   pthread_mutex_unlock(lock);
   return is_good;
}

/* Back to back, because only a queue that is awake gives a narrow bracket. */
static void
probe(struct queue *queue, const struct round *round)
{
   pthread_mutex_t *lock = &queue->device->clock.private_queues;
   const uint64_t deadline = gt_now() + round->time;
   bool goes_on = queue->family->timed && !queue->unharvested;

   for (unsigned done = 0; goes_on && done < round->most && pthread_mutex_trylock(lock) == 0;) {
      goes_on = queue_probe(queue, deadline) && gt_now() < deadline &&
                (++done < round->least || !error_is_good(queue));
      pthread_mutex_unlock(lock);
   }

   if (!gt_lock_within(&queue->device->clock.lock, GT_LOCK_PATIENCE))
      return;

   /* It creeps up, so that one lucky round does not make all later ones long. */
   const int64_t error = queue->clock->estimate.error;
   queue->least_error = queue->least_error ? MIN2(error, queue->least_error * 65 / 64) : error;
   pthread_mutex_unlock(&queue->device->clock.lock);
}

static void
probe_private_queues(struct device *device, const struct round *round)
{
   for (uint32_t i = 0; i < device->queue_count; i++) {
      if (device->queues[i].is_private)
         probe(&device->queues[i], round);
   }
   device->clock.last_calibration = gt_now();
}

static void
reset_maps(struct device *device)
{
   for (uint32_t i = 0; i < device->family_count; i++)
      gt_clock_map_init(&device->clock.families[i].map, device->properties.limits.timestampPeriod,
                        device->families[i].valid_bits);
}

void
device_clock_init(struct device *device)
{
   struct device_clock *clock = &device->clock;

   reset_maps(device);
   clock->is_calibrated = find_time_domains(device) && calibrate(device);

   for (uint32_t i = 0; !clock->is_calibrated && i < device->queue_count; i++) {
      if (!device->queues[i].clock->calibrated)
         probe(&device->queues[i], &first_round);
   }
}

/* From the start of the first command buffer to the end of the last. False if they have none. */
static bool
find_ticks(const struct execution *execution, uint64_t *start, uint64_t *end)
{
   uint32_t first = execution->outside_result, last = execution->result_count - 1;

   if (!execution->outside) {
      first = last = STAMP_MISSING;
      gt_array_foreach(run, &execution->runs) {
         if (run->is_primary && first == STAMP_MISSING && run->recording->opening != STAMP_MISSING)
            first = run->first_result + run->recording->opening;
         if (run->is_primary && first != STAMP_MISSING && run->recording->closing != STAMP_MISSING)
            last = run->first_result + run->recording->closing;
      }
   }
   if (!execution->results || last == STAMP_MISSING)
      return false;

   *start = execution->results[first];
   *end = execution->results[last];
   return true;
}

static void
discard_as_stopped(struct execution *execution)
{
   execution->results = NULL;
   execution->why_unread = GT_LOSS_STOPPED_CLOCK;
}

/* An empty batch may take less than a tick, but cannot end on a value that was seen long before. */
static bool
counter_stands_still(struct queue *queue, struct execution *execution, uint64_t start, uint64_t end)
{
   struct family_clock *clock = &queue->device->clock.families[queue->family->index];

   note_reading(clock, end, execution->seen_done);
   if (start != end || execution->submitted < clock->first_seen + LONGEST_TICK)
      return false;

   discard_as_stopped(execution);
   return true;
}

void
device_clock_observe(struct queue *queue, struct execution *execution)
{
   uint64_t start, end;

   if (find_ticks(execution, &start, &end) && !counter_stands_still(queue, execution, start, end))
      gt_clock_map_observe_work(queue->clock, start, end, execution->submitted,
                                execution->seen_done);
}

/* One that has never agreed gets no second chance. */
static void
check_calibration(struct queue *queue, struct execution *execution)
{
   struct device_clock *clock = &queue->device->clock;
   uint64_t start, end;

   if (!find_ticks(execution, &start, &end) || counter_stands_still(queue, execution, start, end))
      return;

   const uint64_t slack = queue->clock->estimate.error + AGREEMENT_SLACK;
   const uint64_t began = gt_clock_map_to_host(queue->clock, start, execution->seen_done);
   const uint64_t ended = gt_clock_map_to_host(queue->clock, end, execution->seen_done);

   if (began + slack >= execution->submitted && ended <= execution->seen_done + slack) {
      clock->patience = MISSES_IN_A_ROW - 1;
   } else if (start == end) {
      discard_as_stopped(execution);
   } else if (!clock->patience--) {
      clock->is_calibrated = false;
      reset_maps(queue->device);
      gt_record_note("the calibrated timestamps of %s disagreed with the times of its work, so its "
                     "clock is fitted from there on",
                     queue->device->gpu.name);
   }
}

static void
visit_harvest(struct device *device,
              void (*visit)(struct queue *queue, struct execution *execution))
{
   const bool was_calibrated = device->clock.is_calibrated;

   for (struct queue *queue = device->queues; queue < device->queues + device->queue_count;
        queue++) {
      for (struct gt_link *link = queue->replaying.first;
           link && device->clock.is_calibrated == was_calibrated; link = link->next)
         visit(queue, execution_of(link));
   }
}

void
device_clock_refresh(struct device *device, bool is_program)
{
   struct device_clock *clock = &device->clock;
   const uint64_t last = clock->last_calibration, age = gt_now() - last;
   const bool is_wanted = device->source.has_news || clock->was_used;

   if (clock->is_calibrated) {
      if (is_program ? age <= CALIBRATION_LIFE_AT_WAIT : !is_wanted && age <= CALIBRATION_LIFE)
         return;
      calibrate(device);
   } else {
      if (!is_wanted || age <= (is_program ? PROBE_LIFE_AT_WAIT : PROBE_LIFE))
         return;
      probe_private_queues(device, is_program ? &round_at_wait : &later_round);
   }
   clock->was_used = false;
}

void
device_clock_update(struct device *device, bool has_times)
{
   if (has_times)
      device->clock.was_used = true;
   if (device->clock.is_calibrated)
      visit_harvest(device, check_calibration);
   if (!device->clock.is_calibrated)
      visit_harvest(device, device_clock_observe);
}

void
device_clock_describe(const struct queue *queue)
{
   struct device *device = queue->device;
   struct device_clock *clock = &device->clock;
   bool has_times = false, wants_times = false;

   for (struct gt_link *link = queue->replaying.first; link && !has_times; link = link->next) {
      const struct execution *execution = execution_of(link);

      has_times = execution->results && queue->clock->calibrated;
      wants_times |= execution->in_window && execution->runs.count;
   }

   if (has_times)
      gt_write_clock(&device->gpu,
                     clock->is_calibrated ? "calibrated timestamps" : "fit to submits and waits",
                     queue->clock->estimate.error);
   else if (wants_times && !clock->is_described)
      gt_write_clock(&device->gpu, GT_NO_CLOCK "no work could be timed", 0);
   clock->is_described |= has_times || wants_times;
}
