/* SPDX-License-Identifier: MIT */
#include "trace/sensors.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "clock/host.h"
#include "sensors/sensors.h"
#include "trace/writer.h"

#define PERIOD (100 * GT_MS)

static const char *const track_names[SENSOR_COUNT] = {
   [SENSOR_CLOCK] = "clock",
   [SENSOR_POWER] = "power",
   [SENSOR_TEMPERATURE] = "temperature",
   [SENSOR_POWER_LIMIT] = "throttled: power",
   [SENSOR_THERMAL_LIMIT] = "throttled: temperature",
   [SENSOR_OTHER_LIMIT] = "throttled: other",
};

/* Lives as long as the process. */
struct watched_gpu {
   struct gt_source source;
   struct gt_gpu gpu;
   struct watched_gpu *next;

   /* Whoever gathers fills in the reading only while `is_fresh` is clear. */
   struct gpu_sensors sensors;
   bool is_open;
   uint64_t read_at;
   struct sensor_reading reading;
   atomic_bool is_fresh;

   /* The collector's. */
   struct gt_name tracks[SENSOR_COUNT];
   char names[SENSOR_COUNT][48];
};

static void
sample(struct gt_source *source, enum gt_poll mode)
{
   struct watched_gpu *watched = container_of(source, struct watched_gpu, source);
   const uint64_t now = gt_now();

   if (mode != GT_POLL_RUNNING || watched->is_fresh || now - watched->read_at < PERIOD ||
       !gt_window_is_open(now))
      return;

   /* Here, because NVML can take a second to start. */
   if (!watched->is_open && !gpu_sensors_init(&watched->sensors, watched->gpu.pci_address))
      gt_record_note("%.200s has no sensors that can be read, in sysfs or through NVML",
                     watched->gpu.name);
   watched->is_open = true;

   gpu_sensors_read(&watched->sensors, &watched->reading);
   watched->read_at = now;
   watched->is_fresh = true;
}

static void
write_reading(struct gt_source *source, enum gt_poll mode)
{
   struct watched_gpu *watched = container_of(source, struct watched_gpu, source);

   if (!watched->is_fresh || !gt_writer_has_room())
      return;

   for (enum sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
      struct gt_name *track = &watched->tracks[sensor];
      const uint64_t value = watched->reading.values[sensor];

      if (!(watched->reading.known >> sensor & 1) || (track->text && track->value == value))
         continue;

      snprintf(watched->names[sensor], sizeof(*watched->names), "GPU %u %s",
               gt_write_gpu(&watched->gpu), track_names[sensor]);
      track->text = watched->names[sensor];
      gt_write_counter(track, watched->read_at, value);
   }
   watched->is_fresh = false;
}

void
gt_sensors_watch(const struct gt_gpu *gpu)
{
   static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
   static struct watched_gpu *all;

   if (!gt_trace_options()->counters)
      return;
   if (!*gpu->pci_address) {
      gt_record_note("%.200s has no PCI address, by which to find its sensors", gpu->name);
      return;
   }

   pthread_mutex_lock(&lock);
   struct watched_gpu *watched = all;
   while (watched && strcmp(watched->gpu.pci_address, gpu->pci_address) != 0)
      watched = watched->next;
   if (!watched && (watched = calloc(1, sizeof(*watched)))) {
      *watched = (struct watched_gpu){{sample, write_reading}, *gpu, all};
      all = watched;
   }
   pthread_mutex_unlock(&lock);

   if (watched)
      gt_source_add(&watched->source);
}
