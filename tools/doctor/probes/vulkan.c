/* SPDX-License-Identifier: MIT */

/* A little work on a Vulkan device. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "probe.h"
#include "util/macros.h"
#include "vulkan.h"
#include "wave.comp.h"

/* Also picks the first family that can compute. */
static bool
describe(struct vulkan_probe *probe)
{
   VkPhysicalDeviceProperties properties;
   VkQueueFamilyProperties families[16];
   uint32_t count = ARRAY_SIZE(families);
   FILE *file = fopen(probe->path, "w");
   if (!file)
      return false;

   vkGetPhysicalDeviceProperties(probe->physical, &properties);
   vkGetPhysicalDeviceQueueFamilyProperties(probe->physical, &count, families);
   fprintf(file, "%x\n%s\nsteps of %g ns; valid bits by queue family:", properties.vendorID,
           properties.deviceName, properties.limits.timestampPeriod);
   for (uint32_t i = 0; i < count; i++) {
      if (families[i].timestampValidBits)
         fprintf(file, " %u", families[i].timestampValidBits);
      else
         fputs(" none", file);
   }

   while (probe->family + 1 < count && !(families[probe->family].queueFlags & VK_QUEUE_COMPUTE_BIT))
      probe->family++;
   return fputc('\n', file) != EOF && fclose(file) == 0;
}

static bool
create_wave_pipeline(struct vulkan_probe *probe)
{
   if (!probe_create_pipeline(probe, wave_comp, sizeof(wave_comp),
                              &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO)}))
      return false;

   const VkDebugUtilsObjectNameInfoEXT name = {
      TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
      .objectType = VK_OBJECT_TYPE_PIPELINE,
      .objectHandle = (uint64_t)probe->pipeline,
      .pObjectName = PROBE_PIPELINE,
   };
   return !FUNCTION(probe, vkSetDebugUtilsObjectNameEXT)(probe->device, &name);
}

static void
record_dispatches(const struct vulkan_probe *probe, VkCommandBuffer commands)
{
   const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
   const PFN_vkCmdBeginDebugUtilsLabelEXT begin_label =
      FUNCTION(probe, vkCmdBeginDebugUtilsLabelEXT);

   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, probe->pipeline);
   for (unsigned i = 0; i < ARRAY_SIZE(probe_dispatches); i++) {
      const struct probe_dispatch *dispatch = &probe_dispatches[i];

      if (i)
         vkCmdPipelineBarrier(commands, stage, stage, 0, 0, NULL, 0, NULL, 0, NULL);
      begin_label(commands, &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT),
                                                    .pLabelName = dispatch->label});
      vkCmdDispatch(commands, dispatch->grid[0], dispatch->grid[1], dispatch->grid[2]);
      FUNCTION(probe, vkCmdEndDebugUtilsLabelEXT)(commands);
   }
}

static bool
run_one_buffer(struct vulkan_probe *probe)
{
   VkCommandBuffer commands =
      !probe->dispatches || create_wave_pipeline(probe) ? probe_begin(probe) : NULL;

   if (commands && probe->dispatches)
      record_dispatches(probe, commands);
   return commands && probe_run_commands(probe, commands);
}

static bool
exercise(struct vulkan_probe *probe)
{
   const VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO),
                                          .queueFamilyIndex = probe->family, .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
   const VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue};
   const VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO),
                                         .queueFamilyIndex = probe->family};

   if (vkCreateDevice(probe->physical, &info, NULL, &probe->device))
      return false;

   const bool worked = !vkCreateCommandPool(probe->device, &pool, NULL, &probe->pool) &&
                       (probe->truth_groups ? probe_measure_truth(probe) : run_one_buffer(probe));

   vkDestroyPipeline(probe->device, probe->pipeline, NULL);
   vkDestroyPipelineLayout(probe->device, probe->layout, NULL);
   vkDestroyShaderModule(probe->device, probe->module, NULL);
   vkDestroyCommandPool(probe->device, probe->pool, NULL);
   vkDestroyDevice(probe->device, NULL);
   return worked;
}

int
main(int argc, char **argv)
{
   struct vulkan_probe probe = {.dispatches = argc == 4,
                                .truth_groups = argc == 5 ? argv[4] : NULL};
   const VkInstanceCreateInfo info = {
      TYPE(INSTANCE_CREATE_INFO),
      .enabledExtensionCount = probe.dispatches,
      .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
   };
   VkPhysicalDevice devices[64];
   uint32_t count = ARRAY_SIZE(devices);

   if (argc < 3)
      return PROBE_FAILED;
   if (vkCreateInstance(&info, NULL, &probe.instance))
      return PROBE_NO_DEVICE;

   const unsigned long number = strtoul(argv[1], NULL, 10);
   int status = PROBE_NO_DEVICE;
   if (vkEnumeratePhysicalDevices(probe.instance, &count, devices) >= 0 && number < count) {
      probe.physical = devices[number];
      probe.path = argv[2];
      status = describe(&probe) && exercise(&probe) ? EXIT_SUCCESS : PROBE_FAILED;
   }
   vkDestroyInstance(probe.instance, NULL);
   return status;
}
