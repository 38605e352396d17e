/* SPDX-License-Identifier: MIT */
#include "clock/host.h"
#include "queue.h"

#define CALIBRATION_LIFE GT_SECOND
#define PROBE_LIFE (50 * GT_MS)
#define GOOD_ERROR_NS 15000

/* A round of probes goes on past the least until the error is good, or as good as it gets. */
struct round {
   unsigned least, most;
   uint64_t time;
};

static const struct round first_round = {32, 512, 100 * GT_MS}, later_round = {4, 64, 20 * GT_MS};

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

static bool
calibrate(struct device *device)
{
   struct gt_clock_sample sample;
   if (!gt_clock_sample_best(&sample, read_calibrated, device))
      return false;

   for (uint32_t i = 0; i < device->family_count; i++) {
      if (device->families[i].timed && device->families[i].queue_count)
         gt_clock_map_observe(&device->clock.maps[i], sample);
   }
   device->clock.last_calibration = sample.latest;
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
   return queue->clock->calibrated &&
          queue->clock->estimate.error <= MAX2(GOOD_ERROR_NS, queue->least_error * 5 / 4);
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

   /* It creeps up, so that one lucky round does not make all later ones long. */
   const int64_t error = queue->clock->estimate.error;
   queue->least_error = queue->least_error ? MIN2(error, queue->least_error * 65 / 64) : error;
}

static void
probe_private_queues(struct device *device)
{
   for (uint32_t i = 0; i < device->queue_count; i++) {
      if (device->queues[i].is_private)
         probe(&device->queues[i], &later_round);
   }
   device->clock.last_calibration = gt_now();
}

void
device_clock_init(struct device *device)
{
   struct device_clock *clock = &device->clock;

   for (uint32_t i = 0; i < device->family_count; i++)
      gt_clock_map_init(&clock->maps[i], device->properties.limits.timestampPeriod,
                        device->families[i].valid_bits);

   clock->is_calibrated = find_time_domains(device) && calibrate(device);
   clock->method = clock->is_calibrated ? "calibrated timestamps" : "fit to submits and waits";

   for (uint32_t i = 0; !clock->is_calibrated && i < device->queue_count; i++) {
      if (!device->queues[i].clock->calibrated)
         probe(&device->queues[i], &first_round);
   }
}

void
device_clock_calibrate(struct device *device, bool needed_now)
{
   const uint64_t age = gt_now() - device->clock.last_calibration;

   if (device->clock.is_calibrated && (needed_now || age > CALIBRATION_LIFE))
      calibrate(device);
   else if (!device->clock.is_calibrated && needed_now && age > PROBE_LIFE)
      probe_private_queues(device);
}

void
device_clock_observe(struct queue *queue, const struct execution *execution)
{
   if (queue->device->clock.is_calibrated)
      return;

   /* From the start of the first command buffer to the end of the last. */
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

   if (last != STAMP_MISSING)
      gt_clock_map_observe_work(queue->clock, execution->results[first], execution->results[last],
                                execution->submitted, execution->seen_done);
}
