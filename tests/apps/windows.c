/* SPDX-License-Identifier: MIT */

/*
 * Two windows and 30 frames. The first is presented in every frame and gets a new swapchain
 * halfway. The second is presented, by the same call, in every other frame.
 */
#define VK_USE_PLATFORM_XCB_KHR
#include "vk_app.h"

#define FRAMES 30

static struct app app;

struct window {
   VkSurfaceKHR surface;
   VkSwapchainKHR swapchain;
};

static void
renew_swapchain(struct window *window, VkPresentModeKHR mode)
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

   OK(vkCreateSwapchainKHR(app.device, &info, NULL, &window->swapchain));
   OK(vkDeviceWaitIdle(app.device));
   vkDestroySwapchainKHR(app.device, info.oldSwapchain, NULL);
}

static struct window
open_window(xcb_connection_t *connection, VkPresentModeKHR mode)
{
   const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
   const VkXcbSurfaceCreateInfoKHR info = {TYPE(XCB_SURFACE_CREATE_INFO_KHR),
                                           .connection = connection,
                                           .window = xcb_generate_id(connection)};
   struct window window = {0};

   xcb_create_window(connection, XCB_COPY_FROM_PARENT, info.window, screen->root, 0, 0, SIDE, SIDE,
                     0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
   OK(vkCreateXcbSurfaceKHR(app.instance, &info, NULL, &window.surface));
   renew_swapchain(&window, mode);
   return window;
}

static uint32_t
acquire(const struct window *window)
{
   uint32_t image;

   OK(vkAcquireNextImageKHR(app.device, window->swapchain, UINT64_MAX, VK_NULL_HANDLE, app.fence,
                            &image));
   OK(vkWaitForFences(app.device, 1, &app.fence, true, UINT64_MAX));
   OK(vkResetFences(app.device, 1, &app.fence));
   return image;
}

int
main(void)
{
   xcb_connection_t *connection = xcb_connect(NULL, NULL);

   app_init(&app, (struct app_options){.minor = 1,
                                       .has_windows = true,
                                       .extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
   struct window first = open_window(connection, VK_PRESENT_MODE_IMMEDIATE_KHR);
   struct window second = open_window(connection, VK_PRESENT_MODE_FIFO_KHR);

   for (unsigned frame = 0; frame < FRAMES; frame++) {
      if (frame == FRAMES / 2)
         renew_swapchain(&first, VK_PRESENT_MODE_IMMEDIATE_KHR);
      run_one_dispatch(&app, 0);

      const VkPresentInfoKHR info = {
         TYPE(PRESENT_INFO_KHR), .swapchainCount = 1 + frame % 2,
         .pSwapchains = (VkSwapchainKHR[]){first.swapchain, second.swapchain},
         .pImageIndices = (uint32_t[]){acquire(&first), frame % 2 ? acquire(&second) : 0}};
      OK(vkQueuePresentKHR(app.queue, &info));
   }
   OK(vkDeviceWaitIdle(app.device));
   return 0;
}
