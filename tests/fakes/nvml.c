/* SPDX-License-Identifier: MIT */

/*
 * NVIDIA's management library, for one GPU at the address in FAKE_NVML. Its clock falls from
 * 1800 to 1200 MHz at the third reading, for its temperature. It has only the older name for
 * the reasons, and no reading of power.
 */
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define NOT_SUPPORTED 3
#define NOT_FOUND 6

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static int is_ready, readings;

static void
check(const void *device, int kind)
{
   if (!is_ready || device != &readings || kind != 0)
      _Exit(99);
}

EXPORT int
nvmlInit_v2(void)
{
   is_ready = 1;
   return 0;
}

EXPORT int
nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **device)
{
   const char *own = getenv("FAKE_NVML");

   *device = &readings;
   check(*device, 0);
   return own && strcmp(address, own) == 0 ? 0 : NOT_FOUND;
}

EXPORT int
nvmlDeviceGetClockInfo(void *device, int kind, unsigned *mhz)
{
   check(device, kind);
   *mhz = ++readings < 3 ? 1800 : 1200;
   return 0;
}

EXPORT int
nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
   return NOT_SUPPORTED;
}

EXPORT int
nvmlDeviceGetTemperature(void *device, int kind, unsigned *degrees)
{
   check(device, kind);
   *degrees = 83;
   return 0;
}

EXPORT int
nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons)
{
   check(device, 0);
   *reasons = readings < 3 ? 0x1 : 0x48;
   return 0;
}
