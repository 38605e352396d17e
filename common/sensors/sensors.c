/* SPDX-License-Identifier: MIT */
#include "sensors/sensors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock/host.h"
#include "sensors/nvml.h"
#include "util/macros.h"

enum sysfs_folder {
   IN_DEVICE,
   IN_HWMON,
   IN_CARD,
};

/* The first that exists gives a quantity. Any that is set gives a limit. */
static const struct sensor_file {
   enum sensor sensor;
   enum sysfs_folder folder;
   const char *name;
   uint32_t divisor;
} files[] = {
   /* amdgpu, and the temperature of Intel's cards. */
   {SENSOR_CLOCK, IN_HWMON, "freq1_input", 1000000},
   {SENSOR_POWER, IN_HWMON, "power1_average", 1000},
   {SENSOR_POWER, IN_HWMON, "power1_input", 1000},
   {SENSOR_TEMPERATURE, IN_HWMON, "temp1_input", 1000},
   {SENSOR_TEMPERATURE, IN_HWMON, "temp2_input", 1000},

   /* i915 */
   {SENSOR_CLOCK, IN_CARD, "gt/gt0/rps_act_freq_mhz", 1},
   {SENSOR_CLOCK, IN_CARD, "gt_act_freq_mhz", 1},
   {SENSOR_POWER_LIMIT, IN_CARD, "gt/gt0/throttle_reason_pl1", 1},
   {SENSOR_POWER_LIMIT, IN_CARD, "gt/gt0/throttle_reason_pl2", 1},
   {SENSOR_POWER_LIMIT, IN_CARD, "gt/gt0/throttle_reason_pl4", 1},
   {SENSOR_THERMAL_LIMIT, IN_CARD, "gt/gt0/throttle_reason_thermal", 1},
   {SENSOR_THERMAL_LIMIT, IN_CARD, "gt/gt0/throttle_reason_ratl", 1},
   {SENSOR_THERMAL_LIMIT, IN_CARD, "gt/gt0/throttle_reason_vr_thermalert", 1},
   {SENSOR_OTHER_LIMIT, IN_CARD, "gt/gt0/throttle_reason_prochot", 1},

   /* xe */
   {SENSOR_CLOCK, IN_DEVICE, "tile0/gt0/freq0/act_freq", 1},
   {SENSOR_POWER_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_pl1", 1},
   {SENSOR_POWER_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_pl2", 1},
   {SENSOR_POWER_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_pl4", 1},
   {SENSOR_THERMAL_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_thermal", 1},
   {SENSOR_THERMAL_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_ratl", 1},
   {SENSOR_THERMAL_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_vr_thermalert", 1},
   {SENSOR_OTHER_LIMIT, IN_DEVICE, "tile0/gt0/freq0/throttle/reason_prochot", 1},
};

/* The layouts of amdgpu's gpu_metrics that have the mask of throttlers which all chips share. */
static const struct {
   uint8_t format, first_revision, last_revision, mask_offset;
} metrics_layouts[] = {{1, 3, 3, 112}, {2, 2, 4, 120}};

#define THROTTLERS_POWER 0xffffull
#define THROTTLERS_CURRENT (0xffffull << 16)
#define THROTTLERS_THERMAL (0xffffull << 32)

/* RDNA 3 and 4 report this one even when they are idle and cold. */
#define THROTTLER_HOTSPOT (1ull << 36)

/* In one read, which gpu_metrics needs. Returns the size, or 0. */
static size_t
read_file(const char *folder, const char *name, void *out, size_t size)
{
   char path[256];

   snprintf(path, sizeof(path), "%s/%s", folder, name);
   const int fd = *folder ? open(path, O_RDONLY | O_CLOEXEC) : -1;
   if (fd < 0)
      return 0;

   const ssize_t length = read(fd, out, size);
   close(fd);
   return MAX2(length, 0);
}

static bool
read_number(const char *folder, const char *name, uint64_t *number)
{
   char text[32] = "", *end;

   read_file(folder, name, text, sizeof(text) - 1);
   *number = strtoull(text, &end, 10);
   return end != text && *text != '-';
}

static void
read_numbers(const struct gpu_sensors *sensors, struct sensor_reading *reading)
{
   const char *const folders[] = {sensors->device, sensors->hwmon, sensors->card};
   uint64_t number;

   for (const struct sensor_file *file = files; file < files + ARRAY_SIZE(files); file++) {
      const bool is_settled = file->sensor < SENSOR_POWER_LIMIT ? reading->known >> file->sensor & 1
                                                                : reading->values[file->sensor];

      if (!is_settled && read_number(folders[file->folder], file->name, &number))
         sensor_set(reading, file->sensor, number / file->divisor);
   }
}

/* Intel's drivers count energy. */
static void
read_energy(struct gpu_sensors *sensors, struct sensor_reading *reading)
{
   const uint64_t now = gt_now();
   uint64_t energy;

   if ((reading->known >> SENSOR_POWER & 1) ||
       !(read_number(sensors->hwmon, "energy1_input", &energy) ||
         read_number(sensors->hwmon, "energy2_input", &energy)))
      return;

   if (sensors->energy_at && energy >= sensors->energy)
      sensor_set(reading, SENSOR_POWER,
                 (energy - sensors->energy) * GT_MS / (now - sensors->energy_at));
   sensors->energy = energy;
   sensors->energy_at = now;
}

static void
read_metrics(const struct gpu_sensors *sensors, struct sensor_reading *reading)
{
   uint8_t bytes[256];
   const size_t size = read_file(sensors->device, "gpu_metrics", bytes, sizeof(bytes));
   uint64_t mask = UINT64_MAX;

   for (unsigned i = 0; i < ARRAY_SIZE(metrics_layouts); i++) {
      if (size >= metrics_layouts[i].mask_offset + sizeof(mask) &&
          bytes[2] == metrics_layouts[i].format && bytes[3] >= metrics_layouts[i].first_revision &&
          bytes[3] <= metrics_layouts[i].last_revision)
         memcpy(&mask, bytes + metrics_layouts[i].mask_offset, sizeof(mask));
   }

   /* A field that the firmware does not fill is all ones. */
   if (mask != UINT64_MAX) {
      sensor_set(reading, SENSOR_POWER_LIMIT, (mask & THROTTLERS_POWER) != 0);
      sensor_set(reading, SENSOR_THERMAL_LIMIT,
                 (mask & THROTTLERS_THERMAL & ~THROTTLER_HOTSPOT) != 0);
      sensor_set(reading, SENSOR_OTHER_LIMIT, (mask & THROTTLERS_CURRENT) != 0);
   }
}

void
gpu_sensors_read(struct gpu_sensors *sensors, struct sensor_reading *reading)
{
   char status[16] = "";

   /* Reading anything else would wake a GPU that sleeps. */
   *reading = (struct sensor_reading){0};
   read_file(sensors->device, "power/runtime_status", status, sizeof(status) - 1);
   if (strncmp(status, "suspend", strlen("suspend")) == 0)
      return;

   if (sensors->nvml_device) {
      nvml_read(sensors->nvml_device, reading);
   } else {
      read_numbers(sensors, reading);
      read_energy(sensors, reading);
      read_metrics(sensors, reading);
   }
}

/* The first entry of DEVICE/`parent` whose name begins with `prefix`. */
static void
find_folder(char out[96], const char *device, const char *parent, const char *prefix)
{
   snprintf(out, 96, "%s/%s", device, parent);
   DIR *listing = opendir(out);
   const struct dirent *entry = NULL;

   while (listing && (entry = readdir(listing)) &&
          strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
      continue;

   *out = '\0';
   if (entry)
      snprintf(out, 96, "%s/%s/%.16s", device, parent, entry->d_name);
   if (listing)
      closedir(listing);
}

bool
gpu_sensors_init(struct gpu_sensors *sensors, const char *pci_address)
{
   struct sensor_reading first;
   char vendor[8] = "";

   *sensors = (struct gpu_sensors){0};
   snprintf(sensors->device, sizeof(sensors->device), "/sys/bus/pci/devices/%s", pci_address);
   find_folder(sensors->hwmon, sensors->device, "hwmon", "hwmon");
   find_folder(sensors->card, sensors->device, "drm", "card");

   /* A container may have NVIDIA's libraries and no sysfs. */
   read_file(sensors->device, "vendor", vendor, strlen("0x10de"));
   if (!*vendor || strcmp(vendor, "0x10de") == 0)
      sensors->nvml_device = nvml_find_device(pci_address);

   gpu_sensors_read(sensors, &first);
   sensors->energy_at = 0;
   return first.known || *sensors->hwmon;
}
