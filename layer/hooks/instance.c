/* SPDX-License-Identifier: MIT */

/* An instance from creation to destruction. */
#include "core/device.h"
#include "core/tables.h"
#include "hooks/hooks.h"

#define PROPERTIES2 VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME

/* Calls cannot even be passed on without one, and the program must not fail for our lack. */
static struct vulkan_instance reserve;
static atomic_bool reserve_is_taken;

static struct vulkan_instance *
allocate(void)
{
   struct vulkan_instance *instance = calloc(1, sizeof(*instance));
   return instance || atomic_exchange(&reserve_is_taken, true) ? instance : &reserve;
}

static void
release(struct vulkan_instance *instance)
{
   if (instance == &reserve) {
      reserve = (struct vulkan_instance){0};
      reserve_is_taken = false;
   } else {
      free(instance);
   }
}

static VkResult
create_below(struct vulkan_instance *instance, const VkInstanceCreateInfo *info,
             const VkAllocationCallbacks *allocator, VkInstance *handle)
{
   VkLayerInstanceCreateInfo *link =
      loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
   VkLayerInstanceLink *ours = link->u.pLayerInfo;
   PFN_vkGetInstanceProcAddr next = ours->pfnNextGetInstanceProcAddr;

   link->u.pLayerInfo = ours->pNext;
   const VkResult result =
      ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, handle);
   link->u.pLayerInfo = ours;

   if (result == VK_SUCCESS) {
      instance->handle = *handle;
      instance_table_load(&instance->vk, *handle, next, instance->api_version);
   }
   return result;
}

/* On Vulkan 1.0 every device extension that the layer uses depends on this one. */
static VkResult
create_with_properties2(struct vulkan_instance *instance, const VkInstanceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkInstance *handle)
{
   VkInstanceCreateInfo extended = *info;
   const char **names = names_extend(info->ppEnabledExtensionNames, info->enabledExtensionCount, 1);
   if (!names)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   names[extended.enabledExtensionCount++] = PROPERTIES2;
   extended.ppEnabledExtensionNames = names;
   const VkResult result = create_below(instance, &extended, allocator, handle);
   free(names);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                    VkInstance *handle)
{
   struct vulkan_instance *instance = allocate();
   if (!instance)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   const VkApplicationInfo *application = info->pApplicationInfo;
   instance->api_version = MAX2(application ? application->apiVersion : 0, VK_API_VERSION_1_0);
   instance->traced = gt_trace_start();
   instance->has_properties2 =
      instance->api_version >= VK_API_VERSION_1_1 ||
      names_hold(info->ppEnabledExtensionNames, info->enabledExtensionCount, PROPERTIES2);

   VkResult result = VK_SUCCESS;
   if (instance->traced && !instance->has_properties2 &&
       create_with_properties2(instance, info, allocator, handle) == VK_SUCCESS)
      instance->has_properties2 = true;
   else
      result = create_below(instance, info, allocator, handle);

   if (result != VK_SUCCESS) {
      release(instance);
      return result;
   }

   instance_register(instance);
   gt_debug("a Vulkan %u.%u instance is %s", VK_API_VERSION_MAJOR(instance->api_version),
            VK_API_VERSION_MINOR(instance->api_version),
            instance->traced ? "traced" : "not traced");
   return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
   struct vulkan_instance *instance = handle ? instance_unregister(handle) : NULL;
   if (!instance)
      return;

   /* The program has leaked these. */
   for (struct vulkan_device *device; (device = device_unwatch_any(instance));) {
      gt_source_remove(&device->source);
      gt_trace_let_go();
   }
   instance->vk.DestroyInstance(handle, allocator);
   release(instance);
}
