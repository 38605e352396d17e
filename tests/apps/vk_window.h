/* SPDX-License-Identifier: MIT */

/* Windows that can be presented to, with nothing drawn in them. */
#pragma once

#define VK_USE_PLATFORM_XCB_KHR
#include "vk_app.h"

struct window {
   VkSurfaceKHR surface;
   VkSwapchainKHR swapchain;
};

struct window open_window(struct app *app, xcb_connection_t *connection, VkPresentModeKHR mode);
void renew_swapchain(struct app *app, struct window *window, VkPresentModeKHR mode);

/* Returns the image's index, once it is free. */
uint32_t acquire(struct app *app, const struct window *window);
