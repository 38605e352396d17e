/* SPDX-License-Identifier: MIT */
#include "core/display.h"

#include "clock/host.h"

/* An entry stays until its handle is given out again, and then goes on as that window's. */
static struct gt_map by_surface;

void
display_add_swapchain(struct vulkan_device *device, VkSwapchainKHR swapchain,
                      const VkSwapchainCreateInfoKHR *info)
{
   struct gt_display *display = gt_map_get(&by_surface, (uint64_t)info->surface);

   /* The surface is externally synchronised here. */
   if (!display && (display = gt_display_create()))
      gt_map_put(&by_surface, (uint64_t)info->surface, display);

   struct object *object =
      display ? object_add(&device->objects, OBJECT_SWAPCHAIN, (uint64_t)swapchain, 0) : NULL;
   if (object) {
      object->display = display;
      object->present_mode = info->presentMode;
   }
}

static const char *
name_of(VkPresentModeKHR mode)
{
   switch ((uint32_t)mode) {
   case VK_PRESENT_MODE_IMMEDIATE_KHR:
      return "immediate";
   case VK_PRESENT_MODE_MAILBOX_KHR:
      return "mailbox";
   case VK_PRESENT_MODE_FIFO_KHR:
      return "fifo";
   case VK_PRESENT_MODE_FIFO_RELAXED_KHR:
      return "fifo-relaxed";
   case VK_PRESENT_MODE_FIFO_LATEST_READY_EXT:
      return "fifo-latest-ready";
   case VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR:
   case VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR:
      return "shared";
   default:
      return "other";
   }
}

void
display_end_frames(struct vulkan_device *device, const VkPresentInfoKHR *info)
{
   const VkSwapchainPresentModeInfoEXT *modes =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT);
   const uint64_t now = gt_now();

   for (uint32_t i = 0; i < info->swapchainCount; i++) {
      struct object *swapchain =
         object_find(&device->objects, OBJECT_SWAPCHAIN, (uint64_t)info->pSwapchains[i]);

      if (swapchain && modes)
         swapchain->present_mode = modes->pPresentModes[i];
      if (swapchain)
         gt_frame_end(swapchain->display, name_of(swapchain->present_mode), now);
      else
         gt_record_loss(GT_LOSS_MEMORY, 1);
   }
}
