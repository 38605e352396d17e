/* SPDX-License-Identifier: MIT */

/*
 * Two windows and 30 frames. The first is presented in every frame and gets a new swapchain
 * halfway. The second is presented, by the same call, in every other frame.
 */
#include "vk_window.h"

#define FRAMES 30

static struct app app;

int
main(void)
{
   xcb_connection_t *connection = xcb_connect(NULL, NULL);

   app_init(&app, (struct app_options){.minor = 1,
                                       .has_windows = true,
                                       .extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
   struct window first = open_window(&app, connection, VK_PRESENT_MODE_IMMEDIATE_KHR);
   struct window second = open_window(&app, connection, VK_PRESENT_MODE_FIFO_KHR);

   for (unsigned frame = 0; frame < FRAMES; frame++) {
      if (frame == FRAMES / 2)
         renew_swapchain(&app, &first, VK_PRESENT_MODE_IMMEDIATE_KHR);
      run_one_dispatch(&app, 0);

      const VkPresentInfoKHR info = {
         TYPE(PRESENT_INFO_KHR), .swapchainCount = 1 + frame % 2,
         .pSwapchains = (VkSwapchainKHR[]){first.swapchain, second.swapchain},
         .pImageIndices =
            (uint32_t[]){acquire(&app, &first), frame % 2 ? acquire(&app, &second) : 0}};
      OK(vkQueuePresentKHR(app.queue, &info));
   }
   OK(vkDeviceWaitIdle(app.device));
   return 0;
}
