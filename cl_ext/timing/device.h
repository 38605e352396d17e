/* SPDX-License-Identifier: MIT */
#pragma once

#include "timing/clock.h"

/* Lives as long as the process. */
struct opencl_device {
   struct gt_gpu gpu;
   struct opencl_clock clock;
   bool profiling_serialises;
   bool completes_together;     /* the commands of one flush */
   atomic_bool reports_running; /* some runtimes go from CL_SUBMITTED straight to CL_COMPLETE */
};

/* Measures the clock of a device that is new to us. `context` may be NULL. NULL on failure. */
struct opencl_device *device_get(cl_device_id handle, cl_context context);
