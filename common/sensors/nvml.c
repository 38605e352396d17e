/* SPDX-License-Identifier: MIT */
#include "sensors/nvml.h"

#include <dlfcn.h>
#include <stddef.h>

#define CLOCK_GRAPHICS 0
#define TEMPERATURE_GPU 0

#define REASON_POWER_CAP 0x4
#define REASON_HARDWARE 0x8 /* also set beside the hardware's thermal slowdown and power brake */
#define REASONS_THERMAL 0x60
#define REASON_POWER_BRAKE 0x80

/* Each returns 0 for success. */
static struct {
   int (*get_clock)(void *device, int kind, unsigned *mhz);
   int (*get_power)(void *device, unsigned *milliwatts);
   int (*get_temperature)(void *device, int kind, unsigned *degrees);
   int (*get_reasons)(void *device, unsigned long long *reasons);
} nvml;

void *
nvml_find_device(const char *pci_address)
{
   void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL), *device = NULL;
   int (*init)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
   int (*find)(const char *, void **) =
      library ? dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2") : NULL;

   if (!init || !find || init() || find(pci_address, &device))
      return NULL;

   nvml.get_clock = dlsym(library, "nvmlDeviceGetClockInfo");
   nvml.get_power = dlsym(library, "nvmlDeviceGetPowerUsage");
   nvml.get_temperature = dlsym(library, "nvmlDeviceGetTemperature");
   nvml.get_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
   if (!nvml.get_reasons)
      nvml.get_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
   return device;
}

void
nvml_read(void *device, struct sensor_reading *reading)
{
   unsigned long long reasons;
   unsigned value;

   if (nvml.get_clock && !nvml.get_clock(device, CLOCK_GRAPHICS, &value))
      sensor_set(reading, SENSOR_CLOCK, value);
   if (nvml.get_power && !nvml.get_power(device, &value))
      sensor_set(reading, SENSOR_POWER, value);
   if (nvml.get_temperature && !nvml.get_temperature(device, TEMPERATURE_GPU, &value))
      sensor_set(reading, SENSOR_TEMPERATURE, value);

   if (nvml.get_reasons && !nvml.get_reasons(device, &reasons)) {
      sensor_set(reading, SENSOR_POWER_LIMIT,
                 (reasons & (REASON_POWER_CAP | REASON_POWER_BRAKE)) != 0);
      sensor_set(reading, SENSOR_THERMAL_LIMIT, (reasons & REASONS_THERMAL) != 0);
      sensor_set(reading, SENSOR_OTHER_LIMIT,
                 (reasons & (REASON_HARDWARE | REASONS_THERMAL | REASON_POWER_BRAKE)) ==
                    REASON_HARDWARE);
   }
}
