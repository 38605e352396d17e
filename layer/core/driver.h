/* SPDX-License-Identifier: MIT */

/* Which driver a device has, and what the user should know about timing on it. */
#pragma once

#include "core/device.h"

/* Sets device->driver and describes device->gpu. Needs the device's properties. */
void driver_identify(struct vulkan_device *device);

/* Adds a note to the trace if timestamps change how work runs there. */
void driver_admit_stalls(const struct vulkan_device *device);
