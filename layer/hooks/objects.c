/* SPDX-License-Identifier: MIT */

/* Debug names, and the objects that the layer remembers something about. */
#include "core/display.h"
#include "core/memory.h"
#include "hooks/hooks.h"
#include "timing/queue.h"

/* Debug names */

static void
name_object(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
            struct gt_name *name)
{
   struct object *object = object_find(&device->objects, kind, handle);
   if (!object && name)
      object = object_add(&device->objects, kind, handle, 0);
   if (object)
      object->debug_name = kind == OBJECT_PIPELINE || kind == OBJECT_SHADER
                              ? gt_name_for_shader(name, object->described)
                              : name;
   if (object && object->stand_in)
      object->stand_in->debug_name = name;
   if (object && (kind == OBJECT_MEMORY || kind == OBJECT_IMAGE || kind == OBJECT_BUFFER))
      memory_note_name(device, kind, handle, object);
}

static void
set_name(struct vulkan_device *device, uint32_t type, uint64_t handle, const char *text)
{
   static const uint32_t types[] = {
      [OBJECT_SHADER_MODULE] = VK_OBJECT_TYPE_SHADER_MODULE,
      [OBJECT_SHADER] = VK_OBJECT_TYPE_SHADER_EXT,
      [OBJECT_PIPELINE] = VK_OBJECT_TYPE_PIPELINE,
      [OBJECT_RENDER_PASS] = VK_OBJECT_TYPE_RENDER_PASS,
      [OBJECT_FRAMEBUFFER] = VK_OBJECT_TYPE_FRAMEBUFFER,
      [OBJECT_IMAGE_VIEW] = VK_OBJECT_TYPE_IMAGE_VIEW,
      [OBJECT_SEMAPHORE] = VK_OBJECT_TYPE_SEMAPHORE,
      [OBJECT_EVENT] = VK_OBJECT_TYPE_EVENT,
      [OBJECT_MEMORY] = VK_OBJECT_TYPE_DEVICE_MEMORY,
      [OBJECT_IMAGE] = VK_OBJECT_TYPE_IMAGE,
      [OBJECT_BUFFER] = VK_OBJECT_TYPE_BUFFER,
   };

   unsigned kind = 0;
   while (kind < ARRAY_SIZE(types) && types[kind] != type)
      kind++;
   if (!handle || (kind == ARRAY_SIZE(types) && type != VK_OBJECT_TYPE_COMMAND_BUFFER &&
                   type != VK_OBJECT_TYPE_QUEUE))
      return;

   struct gt_name *name = text && *text ? gt_name_get_given(text) : NULL;
   if (type == VK_OBJECT_TYPE_COMMAND_BUFFER)
      command_buffer_set_name(handle, name);
   else if (type == VK_OBJECT_TYPE_QUEUE)
      queue_set_name(handle, name);
   else
      name_object(device, kind, handle, name);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
   struct vulkan_device *device = device_of(handle);
   set_name(device, info->objectType, info->objectHandle, info->pObjectName);
   return device->vk.SetDebugUtilsObjectNameEXT(handle, info);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_DebugMarkerSetObjectNameEXT(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
   /* The two enumerations agree on the objects of Vulkan 1.0. */
   struct vulkan_device *device = device_of(handle);
   set_name(device, info->objectType, info->object, info->pObjectName);
   return device->vk.DebugMarkerSetObjectNameEXT(handle, info);
}

/* Render passes, and what can lend a pass its name */

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateRenderPass(handle, info, allocator, pass);
   if (result != VK_SUCCESS)
      return result;

   const VkRenderPassMultiviewCreateInfo *multiview =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
   struct object *object =
      object_add(&device->objects, OBJECT_RENDER_PASS, (uint64_t)*pass, info->subpassCount);
   for (uint32_t i = 0;
        object && multiview && i < MIN2(multiview->subpassCount, object->word_count); i++)
      object->words[i] = multiview->pViewMasks[i];
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                       const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateRenderPass2(handle, info, allocator, pass);
   if (result != VK_SUCCESS)
      return result;

   struct object *object =
      object_add(&device->objects, OBJECT_RENDER_PASS, (uint64_t)*pass, info->subpassCount);
   for (uint32_t i = 0; object && i < info->subpassCount; i++)
      object->words[i] = info->pSubpasses[i].viewMask;
   return result;
}

/* Swapchains */

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                        const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateSwapchainKHR(handle, info, allocator, swapchain);

   if (result == VK_SUCCESS)
      display_add_swapchain(device, *swapchain, info);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateSharedSwapchainsKHR(VkDevice handle, uint32_t count,
                               const VkSwapchainCreateInfoKHR *infos,
                               const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchains)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result =
      device->vk.CreateSharedSwapchainsKHR(handle, count, infos, allocator, swapchains);

   for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
      display_add_swapchain(device, swapchains[i], &infos[i]);
   return result;
}

/* Forgets the object first: once it is destroyed, another thread may be given its handle. */
#define FORGET_AND_DESTROY(kind, destroy)                                                          \
   struct vulkan_device *device = device_of(handle);                                               \
   object_remove(&device->objects, kind, (uint64_t)object);                                        \
   device->vk.destroy(handle, object, allocator)

VKAPI_ATTR void VKAPI_CALL
hook_DestroyRenderPass(VkDevice handle, VkRenderPass object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_RENDER_PASS, DestroyRenderPass);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyFramebuffer(VkDevice handle, VkFramebuffer object,
                        const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_FRAMEBUFFER, DestroyFramebuffer);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyImage(VkDevice handle, VkImage object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_IMAGE, DestroyImage);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyBuffer(VkDevice handle, VkBuffer object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_BUFFER, DestroyBuffer);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR object,
                         const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_SWAPCHAIN, DestroySwapchainKHR);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyQueryPool(VkDevice handle, VkQueryPool object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_HARMLESS_QUERY_POOL, DestroyQueryPool);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyImageView(VkDevice handle, VkImageView object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_IMAGE_VIEW, DestroyImageView);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyShaderModule(VkDevice handle, VkShaderModule object,
                         const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_SHADER_MODULE, DestroyShaderModule);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyShaderEXT(VkDevice handle, VkShaderEXT object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_SHADER, DestroyShaderEXT);
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyPipeline(VkDevice handle, VkPipeline object, const VkAllocationCallbacks *allocator)
{
   FORGET_AND_DESTROY(OBJECT_PIPELINE, DestroyPipeline);
}
