/* SPDX-License-Identifier: MIT */
#include "instance.h"

#include <string.h>

#include "chain.h"
#include "entry.h"
#include "spare.h"

#define PROPERTIES2 VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME

/* A list, because there are few, and adding to it cannot fail. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct instance *list;

static struct instance spare_instance;
static struct spare spare = SPARE(spare_instance);

static struct instance *
find(const void *handle, bool unlist)
{
   pthread_mutex_lock(&list_lock);
   struct instance **link = &list;
   while (*link && (*link)->key != dispatch_key(handle))
      link = &(*link)->next;

   struct instance *found = *link;
   if (found && unlist)
      *link = found->next;
   pthread_mutex_unlock(&list_lock);
   return found;
}

struct instance *
instance_of(const void *handle)
{
   return find(handle, false);
}

static VkResult
create_below(struct instance *instance, const VkInstanceCreateInfo *info,
             const VkAllocationCallbacks *allocator, VkInstance *handle)
{
   VkLayerInstanceCreateInfo *link =
      loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
   VkLayerInstanceLink *ours = link->u.pLayerInfo;
   PFN_vkGetInstanceProcAddr next = ours->pfnNextGetInstanceProcAddr;

   link->u.pLayerInfo = ours->pNext;
   const VkResult result =
      ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, handle);
   link->u.pLayerInfo = ours;

   if (result == VK_SUCCESS) {
      instance->handle = *handle;
      instance_load_table(instance, next);
   }
   return result;
}

/* On Vulkan 1.0 every device extension that the layer uses depends on this one. */
static VkResult
create_with_properties2(struct instance *instance, const VkInstanceCreateInfo *info,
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
   struct instance *instance = spare_allocate(&spare);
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
      spare_free(&spare, instance);
      return result;
   }

   instance->key = dispatch_key(*handle);
   pthread_mutex_lock(&list_lock);
   instance->next = list;
   list = instance;
   pthread_mutex_unlock(&list_lock);
   return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
   struct instance *instance = handle ? find(handle, true) : NULL;
   if (!instance)
      return;

   devices_abandon(instance);
   instance->vk.DestroyInstance(handle, allocator);
   spare_free(&spare, instance);
}
