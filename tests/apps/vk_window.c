/* SPDX-License-Identifier: MIT */
#include "vk_window.h"

void
renew_swapchain(struct app *app, struct window *window, VkPresentModeKHR mode)
{
   const VkSwapchainCreateInfoKHR info = {TYPE(SWAPCHAIN_CREATE_INFO_KHR),
                                          .surface = window->surface,
                                          .minImageCount = 3,
                                          .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                          .imageExtent = {SIDE, SIDE},
                                          .imageArrayLayers = 1,
                                          .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                          .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                          .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                          .presentMode = mode,
                                          .oldSwapchain = window->swapchain};

   OK(vkCreateSwapchainKHR(app->device, &info, NULL, &window->swapchain));
   OK(vkDeviceWaitIdle(app->device));
   vkDestroySwapchainKHR(app->device, info.oldSwapchain, NULL);
}

struct window
open_window(struct app *app, xcb_connection_t *connection, VkPresentModeKHR mode)
{
   const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
   const VkXcbSurfaceCreateInfoKHR info = {TYPE(XCB_SURFACE_CREATE_INFO_KHR),
                                           .connection = connection,
                                           .window = xcb_generate_id(connection)};
   struct window window = {0};

   xcb_create_window(connection, XCB_COPY_FROM_PARENT, info.window, screen->root, 0, 0, SIDE, SIDE,
                     0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
   OK(vkCreateXcbSurfaceKHR(app->instance, &info, NULL, &window.surface));
   renew_swapchain(app, &window, mode);
   return window;
}

uint32_t
acquire(struct app *app, const struct window *window)
{
   uint32_t image;

   OK(vkAcquireNextImageKHR(app->device, window->swapchain, UINT64_MAX, VK_NULL_HANDLE, app->fence,
                            &image));
   OK(vkWaitForFences(app->device, 1, &app->fence, true, UINT64_MAX));
   OK(vkResetFences(app->device, 1, &app->fence));
   return image;
}
