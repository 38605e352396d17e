/* SPDX-License-Identifier: MIT */
#include "timing/calibration.h"

#include <sched.h>

#include "timing/fences.h"
#include "timing/queries.h"
#include "util/patience.h"

#define CALIBRATION_LIFE GT_SECOND
#define PROBE_LIFE (50 * GT_MS)
#define CALIBRATION_LIFE_AT_WAIT (20 * GT_MS)
#define PROBE_LIFE_AT_WAIT (200 * GT_MS)
#define GOOD_ERROR_NS 15000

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
   struct vulkan_device *device = data;
   const bool paired = device->clock->knows_monotonic;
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
calibrate(struct vulkan_device *device)
{
   struct gt_clock_sample sample;
   if (!gt_clock_sample_best(&sample, read_calibrated, device) ||
       !gt_lock_within(&device->clock->lock, GT_LOCK_PATIENCE))
      return false;

   device_clock_calibrate(device, sample);
   device->clock->last_calibration = sample.latest;
   pthread_mutex_unlock(&device->clock->lock);
   return true;
}

static bool
find_time_domains(struct vulkan_device *device)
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
      device->clock->knows_monotonic |= domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
   }
   return knows_device;
}

/* Times an empty batch and waits for it until the deadline. Never on a queue that the program has.
 */
static bool
queue_probe(struct vulkan_queue *queue, uint64_t deadline)
{
   struct vulkan_device *device = queue->device;
   struct execution *execution = queue_acquire(queue, EXECUTION_PROBE);
   if (!execution)
      return false;

   execution->in_window = true;
   VkFence fence = VK_NULL_HANDLE;
   if (execution_plan_queries(execution, queue) && execution->reading != READ_NOTHING) {
      queue->unfenced = UINT32_MAX;
      fence = queue_take_due_fence(queue);
   }

   const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = fence ? execution->script->used : 0,
      .pCommandBuffers = fence ? execution->script->buffers.items : NULL,
   };
   execution->submitted = gt_now();
   bool done = false;

   if (fence && device->vk.QueueSubmit(queue->handle, 1, &batch, fence) == VK_SUCCESS) {
      /* Sleeping would add the time to wake up to the bracket. */
      while (!(done = execution_harvest(execution, true)) && gt_now() < deadline)
         sched_yield();

      if (!done) {
         queue_publish(queue, execution);
         return false;
      }
      if (execution->results && gt_lock_within(&device->clock->lock, GT_LOCK_PATIENCE)) {
         device_clock_observe(queue, execution);
         pthread_mutex_unlock(&device->clock->lock);
      }
   } else {
      queue_return_fence(queue, fence);
   }

   execution_consume(execution);
   return done;
}

static bool
error_is_good(const struct vulkan_queue *queue)
{
   pthread_mutex_t *lock = &queue->device->clock->lock;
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
probe(struct vulkan_queue *queue, const struct round *round)
{
   pthread_mutex_t *lock = &queue->device->clock->private_queues;
   const uint64_t deadline = gt_now() + round->time;
   bool goes_on = queue->family->timed && !queue->unharvested;

   for (unsigned done = 0; goes_on && done < round->most && pthread_mutex_trylock(lock) == 0;) {
      goes_on = queue_probe(queue, deadline) && gt_now() < deadline &&
                (++done < round->least || !error_is_good(queue));
      pthread_mutex_unlock(lock);
   }

   if (!gt_lock_within(&queue->device->clock->lock, GT_LOCK_PATIENCE))
      return;

   /* It creeps up, so that one lucky round does not make all later ones long. */
   const int64_t error = queue->clock->estimate.error;
   queue->least_error = queue->least_error ? MIN2(error, queue->least_error * 65 / 64) : error;
   pthread_mutex_unlock(&queue->device->clock->lock);
}

static void
probe_private_queues(struct vulkan_device *device, const struct round *round)
{
   for (uint32_t i = 0; i < device->queue_count; i++) {
      if (device->queues[i].is_private)
         probe(&device->queues[i], round);
   }
   device->clock->last_calibration = gt_now();
}

void
calibration_start(struct vulkan_device *device)
{
   struct device_clock *clock = device->clock;

   clock->is_calibrated = find_time_domains(device) && calibrate(device);
   gt_debug("%s: the clock is %s", device->gpu.name,
            clock->is_calibrated
               ? "read with calibrated timestamps"
               : "fitted to submits and waits: there are no calibrated timestamps");

   for (uint32_t i = 0; !clock->is_calibrated && i < device->queue_count; i++) {
      if (!device->queues[i].clock->calibrated)
         probe(&device->queues[i], &first_round);
   }
}

void
calibration_refresh(struct vulkan_device *device, bool is_program)
{
   struct device_clock *clock = device->clock;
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
