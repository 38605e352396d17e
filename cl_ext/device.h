/* SPDX-License-Identifier: MIT */
#pragma once

#include "clock.h"

/* Lives as long as the process. */
struct device {
   struct gt_gpu gpu;
   struct device_clock clock;
   bool profiling_serialises;
};

/* Measures the clock of a device that is new to us. `context` may be NULL. NULL on failure. */
struct device *device_get(cl_device_id handle, cl_context context);
