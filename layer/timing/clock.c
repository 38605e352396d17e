/* SPDX-License-Identifier: MIT */
#include "timing/clock.h"

#include "clock/host.h"
#include "timing/queue.h"

#define AGREEMENT_SLACK (2 * GT_MS)
#define MISSES_IN_A_ROW 3         /* a suspend or a reset of the GPU costs one */
#define LONGEST_TICK (10 * GT_US) /* some counters move in steps of many periods */

static void
note_reading(struct family_clock *clock, uint64_t ticks, uint64_t now)
{
   if (!clock->first_seen || ((ticks ^ clock->last_ticks) & clock->map.mask)) {
      clock->last_ticks = ticks;
      clock->first_seen = now;
   }
}

static void
reset_maps(struct vulkan_device *device)
{
   for (uint32_t i = 0; i < device->family_count; i++)
      gt_clock_map_init(&device->clock->families[i].map, device->properties.limits.timestampPeriod,
                        device->families[i].valid_bits);
}

bool
device_clock_init(struct vulkan_device *device)
{
   device->clock->families = calloc(device->family_count, sizeof(*device->clock->families));
   if (device->clock->families)
      reset_maps(device);
   return device->clock->families != NULL;
}

void
device_clock_finish(struct vulkan_device *device)
{
   free(device->clock->families);
}

void
device_clock_calibrate(struct vulkan_device *device, struct gt_clock_sample sample)
{
   for (uint32_t i = 0; i < device->family_count; i++) {
      struct family_clock *family = &device->clock->families[i];

      if (device->families[i].timed && device->families[i].queue_count)
         gt_clock_map_observe(&family->map, sample);
      if (!family->first_seen)
         note_reading(family, sample.ticks, sample.latest);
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
counter_stands_still(struct vulkan_queue *queue, struct execution *execution, uint64_t start,
                     uint64_t end)
{
   struct family_clock *clock = &queue->device->clock->families[queue->family->index];

   note_reading(clock, end, execution->seen_done);
   if (start != end || execution->submitted < clock->first_seen + LONGEST_TICK)
      return false;

   discard_as_stopped(execution);
   return true;
}

void
device_clock_observe(struct vulkan_queue *queue, struct execution *execution)
{
   uint64_t start, end;

   if (find_ticks(execution, &start, &end) && !counter_stands_still(queue, execution, start, end))
      gt_clock_map_observe_work(queue->clock, start, end, execution->submitted,
                                execution->seen_done);
}

/* One that has never agreed gets no second chance. */
static void
check_calibration(struct vulkan_queue *queue, struct execution *execution)
{
   struct device_clock *clock = queue->device->clock;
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
visit_harvest(struct vulkan_device *device,
              void (*visit)(struct vulkan_queue *queue, struct execution *execution))
{
   const bool was_calibrated = device->clock->is_calibrated;

   for (struct vulkan_queue *queue = device->queues; queue < device->queues + device->queue_count;
        queue++) {
      for (struct gt_link *link = queue->replaying.first;
           link && device->clock->is_calibrated == was_calibrated; link = link->next)
         visit(queue, execution_of(link));
   }
}

void
device_clock_update(struct vulkan_device *device, bool has_times)
{
   if (has_times)
      device->clock->was_used = true;
   if (device->clock->is_calibrated)
      visit_harvest(device, check_calibration);
   if (!device->clock->is_calibrated)
      visit_harvest(device, device_clock_observe);
}

static void
write_clock(const struct vulkan_queue *queue)
{
   struct vulkan_device *device = queue->device;

   gt_write_clock(&device->gpu,
                  device->clock->is_calibrated ? "calibrated timestamps"
                                               : "fit to submits and waits",
                  gt_clock_map_error(queue->clock));
}

void
device_clock_restate(const struct vulkan_queue *queue)
{
   if ((uint64_t)queue->clock->worst_error > queue->device->gpu.clock_error)
      write_clock(queue);
}

void
device_clock_describe(const struct vulkan_queue *queue)
{
   struct vulkan_device *device = queue->device;
   struct device_clock *clock = device->clock;
   bool has_times = false, wants_times = false;

   for (struct gt_link *link = queue->replaying.first; link && !has_times; link = link->next) {
      const struct execution *execution = execution_of(link);

      has_times = execution->results && queue->clock->calibrated;
      wants_times |= execution->in_window && execution->runs.count;
   }

   if (has_times)
      write_clock(queue);
   else if (wants_times && !clock->is_described)
      gt_write_clock(&device->gpu, GT_NO_CLOCK "no work could be timed", 0);
   clock->is_described |= has_times || wants_times;
}
