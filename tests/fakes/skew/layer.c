/* SPDX-License-Identifier: MIT */

/* The loader's side, and what the physical device claims to be. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "skew.h"

#define NEWER_TYPE 1000999000
#define NEWER_SIZE 200

static const VkQueueFamilyProperties families[] = {
   {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT | VK_QUEUE_PROTECTED_BIT,
    2,
    36,
    {1, 1, 1}},
   {VK_QUEUE_TRANSFER_BIT, 1, 36, {1, 1, 1}},
   {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, 0, {1, 1, 1}},
};

/* An instance or a device. Newest first, because keys are reused. */
static struct parent {
   const void *key;
   void *handle;
   PFN_vkGetInstanceProcAddr get_instance;
   PFN_vkGetDeviceProcAddr get_device;

   /*
    * Looked up in advance. Later the loader would answer for an instance with the top of the
    * chain, and for a device under the lock that it holds throughout vkDestroyDevice.
    */
   struct hook below[128];
   struct parent *older;
} * _Atomic parents;

bool
has_option(const char *name)
{
   const char *options = getenv("FAKE_SKEW");
   return options && strstr(options, name);
}

void
fail(const char *what)
{
   fprintf(stderr, "fake skew: %s\n", what);
   _exit(99);
}

static void
look_up(struct parent *parent, const struct hook *hooks)
{
   struct hook *found = parent->below;

   while (found->name)
      found++;
   for (; hooks->name; hooks++, found++) {
      if (found == parent->below + COUNT(parent->below) - 1)
         fail("too many hooks");
      found->name = hooks->name;
      found->function = parent->get_instance ? parent->get_instance(parent->handle, hooks->name)
                                             : parent->get_device(parent->handle, hooks->name);
   }
}

static void
add_parent(void *handle, PFN_vkGetInstanceProcAddr get_instance, PFN_vkGetDeviceProcAddr get_device)
{
   static const struct hook only_called[] = {
      {"vkCreateBuffer"}, {"vkGetFenceStatus"}, {"vkCmdBindDescriptorSets"}, {0}};
   struct parent *parent = malloc(sizeof(*parent));

   *parent = (struct parent){*(void **)handle, handle, get_instance, get_device, .older = parents};
   look_up(parent, get_instance ? physical_hooks : device_hooks);
   if (!get_instance)
      look_up(parent, only_called);
   parents = parent;
}

static const struct parent *
parent_of(const void *handle)
{
   for (const struct parent *parent = parents; parent; parent = parent->older) {
      if (parent->key == *(void *const *)handle)
         return parent;
   }
   fail("a dispatchable object has no dispatch pointer");
}

static const struct hook *
hook_named(const struct hook *hook, const char *name)
{
   while (hook->name && strcmp(hook->name, name) != 0)
      hook++;
   return hook;
}

PFN_vkVoidFunction
below(const void *handle, const char *name)
{
   const struct hook *found = hook_named(parent_of(handle)->below, name);

   if (!found->name)
      fail("a function of the next layer was not looked up in advance");
   return found->function;
}

static void *
find_link(const void *chain, VkStructureType type)
{
   const VkLayerDeviceCreateInfo *info = chain;
   while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
      info = info->pNext;
   return (void *)info;
}

static VkResult
CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
               VkInstance *instance)
{
   VkLayerInstanceCreateInfo *link =
      find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
   PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;

   link->u.pLayerInfo = link->u.pLayerInfo->pNext;
   const VkResult result =
      ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, instance);
   if (result == VK_SUCCESS)
      add_parent(*instance, next, NULL);
   return result;
}

/* The test programs' structure from the future holds its own size in every byte of its body. */
void
check_newer_structure(const void *chain)
{
   for (const VkBaseInStructure *item = chain; item; item = item->pNext) {
      for (unsigned i = sizeof(*item); item->sType == NEWER_TYPE && i < NEWER_SIZE; i++) {
         if (((const uint8_t *)item)[i] != NEWER_SIZE)
            fail("a structure has not arrived whole");
      }
   }
}

static VkResult
CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
             const VkAllocationCallbacks *allocator, VkDevice *device)
{
   VkLayerDeviceCreateInfo *link =
      find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
   PFN_vkGetDeviceProcAddr next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
   const VkDeviceQueueCreateInfo one_queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                              .queueCount = 1, .pQueuePriorities = &(float){1}};
   VkDeviceCreateInfo real = *info;

   link->u.pLayerInfo = link->u.pLayerInfo->pNext;
   if (has_option("refuse-extensions") && info->enabledExtensionCount)
      return VK_ERROR_INITIALIZATION_FAILED;

   check_newer_structure(info->pNext);
   for (uint32_t i = 0; i < info->enabledExtensionCount && has_option("no-host-import"); i++) {
      if (strstr(info->ppEnabledExtensionNames[i], "external_memory_host"))
         fail("VK_EXT_external_memory_host is enabled, which the device lacks");
   }

   /* lavapipe has neither the extension nor its feature, which a layer adds last. */
   const VkPhysicalDeviceFaultFeaturesEXT *fault = info->pNext;
   if (has_option("device-fault") && fault &&
       fault->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT) {
      has_fault_feature = fault->deviceFault;
      real.pNext = fault->pNext;
   }

   /* lavapipe would refuse protected memory, and that case needs no other feature. */
   if (info->pQueueCreateInfos[0].flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
      real.pNext = NULL;
   real.queueCreateInfoCount = 1;
   real.pQueueCreateInfos = &one_queue;

   const VkResult result = BELOW(physical, CreateDevice)(physical, &real, allocator, device);
   if (result == VK_SUCCESS) {
      add_parent(*device, NULL, next);
      if (!has_option("change-markers"))
         device_created(*device);
   }
   return result;
}

static void
disguise(VkPhysicalDeviceProperties *properties)
{
   properties->limits.timestampPeriod = 52.083f;
   properties->vendorID = 0xfa4e;
   properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;

   /* From 1.2 on, host reset is required. */
   if (has_option("no-host-reset"))
      properties->apiVersion = VK_API_VERSION_1_1;
}

static void
GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
   BELOW(physical, GetPhysicalDeviceProperties)(physical, properties);
   disguise(properties);
}

static void
GetPhysicalDeviceProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *properties)
{
   BELOW(physical, GetPhysicalDeviceProperties2)(physical, properties);
   disguise(&properties->properties);

   for (VkBaseOutStructure *item = properties->pNext; item && has_option("pose-as-turnip");
        item = item->pNext) {
      if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
         VkPhysicalDeviceDriverProperties *driver = (void *)item;
         driver->driverID = VK_DRIVER_ID_MESA_TURNIP;
         strcpy(driver->driverName, "turnip Mesa");
      }
   }
   for (VkBaseOutStructure *item = properties->pNext; item && has_option("pose-as-radv");
        item = item->pNext) {
      if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
         ((VkPhysicalDeviceDriverProperties *)item)->driverID = VK_DRIVER_ID_MESA_RADV;
      if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT) {
         ((VkPhysicalDeviceDrmPropertiesEXT *)item)->hasRender = true;
         ((VkPhysicalDeviceDrmPropertiesEXT *)item)->renderMinor = 128;
      }
   }
}

static void
GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                       VkQueueFamilyProperties *properties)
{
   if (!properties || *count > COUNT(families))
      *count = COUNT(families);
   if (properties)
      memcpy(properties, families, *count * sizeof(*families));
}

static VkResult
EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                   VkExtensionProperties *properties)
{
   VkExtensionProperties all[512];
   uint32_t total = COUNT(all), kept = 0;

   BELOW(physical, EnumerateDeviceExtensionProperties)(physical, NULL, &total, all);
   if (has_option("pose-as-radv")) {
      all[total++] = (VkExtensionProperties){VK_AMD_BUFFER_MARKER_EXTENSION_NAME, 1};
      all[total++] = (VkExtensionProperties){VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME, 1};
   }

   if (has_option("device-fault"))
      all[total++] = (VkExtensionProperties){VK_EXT_DEVICE_FAULT_EXTENSION_NAME, 1};

   for (uint32_t i = 0; i < total && !layer && (!properties || kept < *count); i++) {
      if ((has_option("no-calibration") && strstr(all[i].extensionName, "calibrated_timestamps")) ||
          (has_option("no-host-reset") && strstr(all[i].extensionName, "host_query_reset")) ||
          (has_option("no-host-import") && strstr(all[i].extensionName, "external_memory_host")))
         continue;
      if (has_option("khr-calibration") && strstr(all[i].extensionName, "_calibrated_timestamps"))
         memcpy(all[i].extensionName, "VK_KHR", strlen("VK_KHR"));
      if (properties)
         properties[kept] = all[i];
      kept++;
   }
   *count = kept;
   return VK_SUCCESS;
}

static VkResult
GetPhysicalDeviceCalibrateableTimeDomainsEXT(VkPhysicalDevice physical, uint32_t *count,
                                             VkTimeDomainEXT *domains)
{
   if (has_option("khr-calibration"))
      fail("a function of VK_EXT_calibrated_timestamps, which the device lacks");
   return BELOW(physical, GetPhysicalDeviceCalibrateableTimeDomainsEXT)(physical, count, domains);
}

static VkResult
GetPhysicalDeviceCalibrateableTimeDomainsKHR(VkPhysicalDevice physical, uint32_t *count,
                                             VkTimeDomainEXT *domains)
{
   if (!has_option("khr-calibration"))
      fail("a function of VK_KHR_calibrated_timestamps, which the layer did not enable");
   return BELOW(physical, GetPhysicalDeviceCalibrateableTimeDomainsEXT)(physical, count, domains);
}

const struct hook physical_hooks[] = {
   HOOK(GetPhysicalDeviceCalibrateableTimeDomainsEXT),
   HOOK(GetPhysicalDeviceCalibrateableTimeDomainsKHR),
   HOOK(CreateInstance),
   HOOK(CreateDevice),
   HOOK(GetPhysicalDeviceProperties),
   HOOK(GetPhysicalDeviceProperties2),
   HOOK(GetPhysicalDeviceQueueFamilyProperties),
   HOOK(EnumerateDeviceExtensionProperties),
   {0},
};

static bool has_bound_descriptors;

static void
CmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
                      uint32_t first, uint32_t count, const VkDescriptorSet *sets,
                      uint32_t offset_count, const uint32_t *offsets)
{
   has_bound_descriptors = true;
   BELOW(commands, CmdBindDescriptorSets)
   (commands, point, layout, first, count, sets, offset_count, offsets);
}

static void
CmdWriteBufferMarkerAMD(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkBuffer buffer,
                        VkDeviceSize offset, uint32_t value)
{
   BELOW(commands, CmdWriteBufferMarkerAMD)
   (commands, stage, buffer, offset, has_bound_descriptors ? ~value : value);
}

static const struct hook marker_hooks[] = {
   HOOK(CmdBindDescriptorSets), HOOK(CmdWriteBufferMarkerAMD), {0}};

static PFN_vkVoidFunction
find_hook(const struct hook *hooks, const char *name)
{
   return hook_named(hooks, name)->function;
}

static PFN_vkVoidFunction
GetDeviceProcAddr(VkDevice device, const char *name)
{
   if (strcmp(name, "vkGetDeviceProcAddr") == 0)
      return (PFN_vkVoidFunction)GetDeviceProcAddr;

   if (has_option("khr-calibration") && strstr(name, "vkGetCalibratedTimestamps"))
      return strstr(name, "KHR") ? find_hook(device_hooks, "vkGetCalibratedTimestampsEXT") : NULL;

   /* An alias of a hooked command would go round the hook. */
   char core[256];
   snprintf(core, sizeof(core), "%.*s", (int)strlen(name) - (strstr(name, "KHR") ? 3 : 0), name);

   PFN_vkVoidFunction real = parent_of(device)->get_device(device, name),
                      hook = find_hook(has_option("change-markers") ? marker_hooks : device_hooks,
                                       real ? core : name);
   const bool is_invented =
      strncmp(name, "vkCmd", 5) == 0 || (has_fault_feature && strstr(name, "DeviceFault"));
   return hook && (real || is_invented) ? hook : real;
}

static PFN_vkVoidFunction
GetInstanceProcAddr(VkInstance instance, const char *name)
{
   PFN_vkVoidFunction hook = find_hook(physical_hooks, name);

   if (strstr(name, "DebugUtils"))
      hook = find_hook(device_hooks, name);
   if (strcmp(name, "vkGetInstanceProcAddr") == 0)
      return (PFN_vkVoidFunction)GetInstanceProcAddr;
   return hook || !instance ? hook : parent_of(instance)->get_instance(instance, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
   interface->loaderLayerInterfaceVersion = 2;
   interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
   interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
   return VK_SUCCESS;
}
