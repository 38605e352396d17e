/* SPDX-License-Identifier: MIT */
#include "core/extras.h"

#include <string.h>

#include "trace/trace.h"

static const struct {
   const char *name;
   const char *functions[3];
} extensions[EXTRA_COUNT] = {
   [EXTRA_HOST_QUERY_RESET] = {VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, {"vkResetQueryPoolEXT"}},
   [EXTRA_CALIBRATION_EXT] = {"VK_EXT_calibrated_timestamps", {"vkGetCalibratedTimestampsEXT"}},
   [EXTRA_CALIBRATION_KHR] = {"VK_KHR_calibrated_timestamps", {"vkGetCalibratedTimestampsKHR"}},
   [EXTRA_BUFFER_MARKER] = {VK_AMD_BUFFER_MARKER_EXTENSION_NAME,
                            {"vkCmdWriteBufferMarkerAMD", "vkCmdWriteBufferMarker2AMD"}},
   [EXTRA_EXTERNAL_MEMORY] = {VK_KHR_EXTERNAL_MEMORY_EXTENSION_NAME},
   [EXTRA_HOST_MEMORY] = {VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
                          {"vkGetMemoryHostPointerPropertiesEXT"}},
   [EXTRA_DEVICE_FAULT] = {VK_EXT_DEVICE_FAULT_EXTENSION_NAME, {"vkGetDeviceFaultInfoEXT"}},
   [EXTRA_PIPELINE_EXECUTABLES] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                                   {"vkGetPipelineExecutablePropertiesKHR",
                                    "vkGetPipelineExecutableStatisticsKHR",
                                    "vkGetPipelineExecutableInternalRepresentationsKHR"}},
};

static bool
has_extension(const struct vulkan_instance *instance, VkPhysicalDevice physical, const char *name)
{
   uint32_t count = 0;
   instance->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);

   VkExtensionProperties *offered = calloc(count + 1, sizeof(*offered));
   bool found = false;
   if (offered &&
       instance->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, offered) >= 0) {
      for (uint32_t i = 0; i < count; i++)
         found |= strcmp(offered[i].extensionName, name) == 0;
   }
   free(offered);
   return found;
}

bool
physical_device_query(const struct vulkan_instance *instance, VkPhysicalDevice physical,
                      const char *extension, void *structure)
{
   VkPhysicalDeviceProperties2 properties = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
      .pNext = structure,
   };
   if (!instance->has_properties2 || !has_extension(instance, physical, extension))
      return false;

   instance->vk.GetPhysicalDeviceProperties2(physical, &properties);
   return true;
}

static bool
add_extension(struct extras_request *request, const struct vulkan_instance *instance,
              VkPhysicalDevice physical, enum extra extra)
{
   const char *name = extensions[extra].name;
   if (names_hold(request->names, request->info.enabledExtensionCount, name))
      return true;
   if (!has_extension(instance, physical, name))
      return false;

   request->names[request->info.enabledExtensionCount++] = name;
   request->extras.added[extra] = true;
   return true;
}

/* Switches on a feature in a copy of one of the program's structures. */
static bool
switch_on(struct extras_request *request, const void *structure, const VkBool32 *feature,
          chain_storage *storage)
{
   if (*feature)
      return true;

   char *copy = chain_edit(&request->info.pNext, structure, storage);
   if (copy)
      *(VkBool32 *)(copy + ((const char *)feature - (const char *)structure)) = VK_TRUE;
   request->has_failed |= !copy;
   return copy != NULL;
}

/* A chain may hold the feature in either of two structures, but never in both. */
static bool
add_host_query_reset_feature(struct extras_request *request)
{
   const void **chain = &request->info.pNext;
   const VkPhysicalDeviceVulkan12Features *core =
      chain_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
   const VkPhysicalDeviceHostQueryResetFeatures *single =
      chain_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);

   if (core)
      return switch_on(request, core, &core->hostQueryReset, &request->storage);
   if (single)
      return switch_on(request, single, &single->hostQueryReset, &request->storage);

   request->host_query_reset = (VkPhysicalDeviceHostQueryResetFeatures){
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
      .pNext = (void *)*chain,
      .hostQueryReset = VK_TRUE,
   };
   *chain = &request->host_query_reset;
   return true;
}

static bool
add_host_query_reset(struct extras_request *request, const struct vulkan_instance *instance,
                     VkPhysicalDevice physical)
{
   VkPhysicalDeviceProperties properties;
   instance->vk.GetPhysicalDeviceProperties(physical, &properties);

   /* lavapipe's vkGetQueryPoolResults waits for the whole device, even without the WAIT flag. */
   if (is_lavapipe(&properties))
      return false;

   /* Both Vulkan 1.2 and the extension require the feature. */
   return (MIN2(instance->api_version, properties.apiVersion) >= VK_API_VERSION_1_2 ||
           add_extension(request, instance, physical, EXTRA_HOST_QUERY_RESET)) &&
          add_host_query_reset_feature(request);
}

static bool
add_executables_feature(struct extras_request *request)
{
   const VkStructureType type =
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
   const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *given =
      chain_find(request->info.pNext, type);

   if (given)
      return switch_on(request, given, &given->pipelineExecutableInfo,
                       &request->executables_storage);

   request->executables = (VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR){
      type, (void *)request->info.pNext, VK_TRUE};
   request->info.pNext = &request->executables;
   return true;
}

/* The extension requires the feature. Not its vendor binary, for which drivers keep more. */
static bool
add_fault_feature(struct extras_request *request)
{
   const VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT;
   const VkPhysicalDeviceFaultFeaturesEXT *given = chain_find(request->info.pNext, type);

   if (given)
      return switch_on(request, given, &given->deviceFault, &request->fault_storage);

   request->fault = (VkPhysicalDeviceFaultFeaturesEXT){type, (void *)request->info.pNext, VK_TRUE};
   request->info.pNext = &request->fault;
   return true;
}

static bool
add_statistics_feature(struct extras_request *request, const struct vulkan_instance *instance,
                       VkPhysicalDevice physical)
{
   const VkPhysicalDeviceFeatures2 *given =
      chain_find(request->info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
   VkPhysicalDeviceFeatures offered;

   instance->vk.GetPhysicalDeviceFeatures(physical, &offered);
   if (!offered.pipelineStatisticsQuery)
      return false;
   if (given)
      return switch_on(request, given, &given->features.pipelineStatisticsQuery,
                       &request->features_storage);

   if (request->info.pEnabledFeatures)
      request->features = *request->info.pEnabledFeatures;
   request->features.pipelineStatisticsQuery = VK_TRUE;
   request->info.pEnabledFeatures = &request->features;
   return true;
}

uint32_t
queues_taken(const VkDeviceCreateInfo *info, uint32_t family)
{
   uint32_t taken = 0;
   for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
      if (info->pQueueCreateInfos[i].queueFamilyIndex == family)
         taken += info->pQueueCreateInfos[i].queueCount;
   }
   return taken;
}

/* The program's queues are never ours to use from the collector. A spare one is. */
static void
add_private_queues(struct extras_request *request, const struct vulkan_instance *instance,
                   VkPhysicalDevice physical)
{
   const VkDeviceCreateInfo *info = &request->info;
   VkQueueFamilyProperties families[MAX_QUEUE_INFOS];
   uint32_t family_count = 0;

   instance->vk.GetPhysicalDeviceQueueFamilyProperties(physical, &family_count, NULL);
   if (family_count > ARRAY_SIZE(families) || info->queueCreateInfoCount > MAX_QUEUE_INFOS)
      return;
   instance->vk.GetPhysicalDeviceQueueFamilyProperties(physical, &family_count, families);

   for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
      VkDeviceQueueCreateInfo *queues = &request->queues[i];

      *queues = info->pQueueCreateInfos[i];
      const uint32_t family = queues->queueFamilyIndex;
      if (queues->flags || family >= family_count || !families[family].timestampValidBits ||
          queues_taken(info, family) >= MIN2(families[family].queueCount, MAX_FAMILY_QUEUES))
         continue;

      memcpy(request->priorities[i], queues->pQueuePriorities, queues->queueCount * sizeof(float));
      queues->queueCount++;
      queues->pQueuePriorities = request->priorities[i];
      request->extras.private_queues |= 1u << i;
   }
   request->info.pQueueCreateInfos = request->queues;
}

/* Where no driver has this function, the loader answers for it. */
static bool
has_capture_tool(const struct vulkan_instance *instance, VkPhysicalDevice physical)
{
   VkPhysicalDeviceToolProperties tools[16];
   uint32_t count = ARRAY_SIZE(tools);

   for (uint32_t i = 0; i < count; i++)
      tools[i] =
         (VkPhysicalDeviceToolProperties){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES};
   if (!instance->vk.GetPhysicalDeviceToolPropertiesEXT ||
       instance->vk.GetPhysicalDeviceToolPropertiesEXT(physical, &count, tools) < 0)
      return false;

   for (uint32_t i = 0; i < count; i++) {
      if (tools[i].purposes & VK_TOOL_PURPOSE_TRACING_BIT)
         return true;
   }
   return false;
}

void
extras_request_init(struct extras_request *request, const struct vulkan_instance *instance,
                    VkPhysicalDevice physical, const VkDeviceCreateInfo *info, bool has_layer_below,
                    uint32_t wanted)
{
   *request = (struct extras_request){
      .info = *info,
      .names =
         names_extend(info->ppEnabledExtensionNames, info->enabledExtensionCount, EXTRA_COUNT),
   };
   request->has_failed = !request->names;
   if (!request->names || !instance->traced || !instance->has_properties2)
      return;

   bool *usable = request->extras.usable;
   request->info.ppEnabledExtensionNames = request->names;
   usable[EXTRA_HOST_QUERY_RESET] = add_host_query_reset(request, instance, physical);
   usable[EXTRA_CALIBRATION_EXT] =
      add_extension(request, instance, physical, EXTRA_CALIBRATION_EXT);
   usable[EXTRA_CALIBRATION_KHR] =
      !usable[EXTRA_CALIBRATION_EXT] &&
      add_extension(request, instance, physical, EXTRA_CALIBRATION_KHR);
   if (!usable[EXTRA_CALIBRATION_EXT] && !usable[EXTRA_CALIBRATION_KHR])
      add_private_queues(request, instance, physical);
   request->extras.is_captured = has_layer_below && has_capture_tool(instance, physical);
   usable[EXTRA_HOST_MEMORY] =
      request->extras.is_captured && add_extension(request, instance, physical, EXTRA_HOST_MEMORY);
   if (usable[EXTRA_HOST_MEMORY])
      add_extension(request, instance, physical, EXTRA_EXTERNAL_MEMORY);
   usable[EXTRA_DEVICE_FAULT] =
      add_extension(request, instance, physical, EXTRA_DEVICE_FAULT) && add_fault_feature(request);
   usable[EXTRA_BUFFER_MARKER] = (wanted >> EXTRA_BUFFER_MARKER & 1) &&
                                 add_extension(request, instance, physical, EXTRA_BUFFER_MARKER);
   usable[EXTRA_PIPELINE_EXECUTABLES] =
      (wanted >> EXTRA_PIPELINE_EXECUTABLES & 1) &&
      add_extension(request, instance, physical, EXTRA_PIPELINE_EXECUTABLES) &&
      add_executables_feature(request);
   request->extras.has_pipeline_statistics =
      (wanted & WANTS_PIPELINE_STATISTICS) && add_statistics_feature(request, instance, physical);
}

void
extras_request_finish(struct extras_request *request)
{
   free(request->names);
   gt_array_finish(&request->storage);
   gt_array_finish(&request->executables_storage);
   gt_array_finish(&request->fault_storage);
   gt_array_finish(&request->features_storage);
}

void
extras_log(const struct extras *extras, const char *device_name)
{
   for (unsigned i = 0; i < EXTRA_COUNT; i++) {
      if (extras->usable[i])
         gt_debug("%s: using %s%s", device_name, extensions[i].name,
                  extras->added[i] ? ", which the program did not enable" : "");
   }
   if (extras->private_queues)
      gt_debug("%s: added a queue to probe the clock on", device_name);
}

bool
extras_hide(const struct extras *extras, const char *function)
{
   for (unsigned i = 0; i < EXTRA_COUNT; i++) {
      const char *const *functions = extensions[i].functions;
      unsigned count = 0;

      while (count < ARRAY_SIZE(extensions[i].functions) && functions[count])
         count++;
      if (extras->added[i] && names_hold(functions, count, function))
         return true;
   }
   return false;
}
