/* SPDX-License-Identifier: MIT */

/* The one place that knows which instruments there are; see core/instrument.h. */
#pragma once

#include "core/device.h"

/* A bit for each optional `enum extra` that the instruments would use in this run. */
uint32_t instruments_extras(void);

/* Fills in device->instruments with those that are asked for, and can take part. */
void instruments_start(struct vulkan_device *device, const VkDeviceCreateInfo *info);
