/* SPDX-License-Identifier: MIT */

/* Takes readings for a device's clock: calibrated timestamps, or probes; see clock.h. */
#pragma once

#include "core/device.h"

/* Call it before the program has a queue. */
void calibration_start(struct vulkan_device *device);

/*
 * Takes a new reading if there are times to convert, or the last one is getting old.
 * A thread of the program's leaves it to the collector for longer. Thread safe.
 */
void calibration_refresh(struct vulkan_device *device, bool is_program);
