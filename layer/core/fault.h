/* SPDX-License-Identifier: MIT */
#pragma once

#include "core/device.h"

/* Of a lost device, once: makes notes of what VK_EXT_device_fault says. Calls the driver. */
void device_note_fault(struct vulkan_device *device);
