/* SPDX-License-Identifier: MIT */

/* Frames are counted for each surface, so that a resized window keeps its own. */
#pragma once

#include "core/device.h"

void display_add_swapchain(struct vulkan_device *device, VkSwapchainKHR swapchain,
                           const VkSwapchainCreateInfoKHR *info);

/* After a present. */
void display_end_frames(struct vulkan_device *device, const VkPresentInfoKHR *info);
