/* SPDX-License-Identifier: MIT */

/* Reads what a GPU's kernel driver, or NVML, tells anyone about its state. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sensor {
   SENSOR_CLOCK,       /* MHz */
   SENSOR_POWER,       /* mW */
   SENSOR_TEMPERATURE, /* degrees Celsius */

   /* Whether this is holding the clock down: 0 or 1. */
   SENSOR_POWER_LIMIT,
   SENSOR_THERMAL_LIMIT,
   SENSOR_OTHER_LIMIT,
   SENSOR_COUNT,
};

struct sensor_reading {
   uint64_t values[SENSOR_COUNT];
   uint32_t known; /* a bit for each */
};

static inline void
sensor_set(struct sensor_reading *reading, enum sensor sensor, uint64_t value)
{
   reading->values[sensor] = value;
   reading->known |= 1u << sensor;
}

/* It holds no descriptor, which the program could close, and so needs no finish. */
struct gpu_sensors {
   char device[64], hwmon[96], card[96]; /* folders in sysfs, or "" */
   uint64_t energy, energy_at;           /* the last reading, in microjoules */
   void *nvml_device;
};

/* False if there is nothing to read. Reading is harmless even then. */
bool gpu_sensors_init(struct gpu_sensors *sensors, const char *pci_address);
void gpu_sensors_read(struct gpu_sensors *sensors, struct sensor_reading *reading);
