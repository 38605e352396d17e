/* SPDX-License-Identifier: MIT */

/* A device as a source of the trace: hands its harvest to the clock and the timeline. */
#pragma once

#include "core/device.h"

/* The collector visits it from now on, until gt_source_remove(). */
void collect_start(struct vulkan_device *device);

/* Passes a result on. If the device is lost, first writes out what was in flight. */
VkResult device_check(struct vulkan_device *device, VkResult result);
