/* SPDX-License-Identifier: MIT */

/* One command buffer on a Vulkan device. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "probe.h"
#include "util/macros.h"
#include "wave.comp.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define FUNCTION(probe, name) ((PFN_##name)vkGetInstanceProcAddr((probe)->instance, #name))

struct probe {
   VkInstance instance;
   VkPhysicalDevice physical;
   uint32_t family;
   bool dispatches;

   VkDevice device;
   VkCommandPool pool;
   VkShaderModule module;
   VkPipelineLayout layout;
   VkPipeline pipeline;
};

/* Also picks the first family that can compute. */
static bool
describe(struct probe *probe, const char *path)
{
   VkPhysicalDeviceProperties properties;
   VkQueueFamilyProperties families[16];
   uint32_t count = ARRAY_SIZE(families);
   FILE *file = fopen(path, "w");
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
create_pipeline(struct probe *probe)
{
   const VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO),
                                            .codeSize = sizeof(wave_comp), .pCode = wave_comp};
   const VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO)};

   if (vkCreateShaderModule(probe->device, &module, NULL, &probe->module) ||
       vkCreatePipelineLayout(probe->device, &layout, NULL, &probe->layout))
      return false;

   const VkComputePipelineCreateInfo pipeline = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = probe->module, .pName = "main"},
      .layout = probe->layout,
   };
   if (vkCreateComputePipelines(probe->device, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                &probe->pipeline))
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
record_dispatches(const struct probe *probe, VkCommandBuffer commands)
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
submit_and_wait(const struct probe *probe)
{
   const VkCommandBufferAllocateInfo allocation = {
      TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = probe->pool, .commandBufferCount = 1};
   const VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
   VkCommandBuffer commands;
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
   VkQueue queue;

   if (vkAllocateCommandBuffers(probe->device, &allocation, &commands) ||
       vkBeginCommandBuffer(commands, &begin))
      return false;
   if (probe->dispatches)
      record_dispatches(probe, commands);

   vkGetDeviceQueue(probe->device, probe->family, 0, &queue);
   return !vkEndCommandBuffer(commands) && !vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE) &&
          !vkQueueWaitIdle(queue);
}

static bool
exercise(struct probe *probe)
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
                       (!probe->dispatches || create_pipeline(probe)) && submit_and_wait(probe);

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
   struct probe probe = {.dispatches = argc > 3};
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
      status = describe(&probe, argv[2]) && exercise(&probe) ? EXIT_SUCCESS : PROBE_FAILED;
   }
   vkDestroyInstance(probe.instance, NULL);
   return status;
}
