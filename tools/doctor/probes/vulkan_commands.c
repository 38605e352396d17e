/* SPDX-License-Identifier: MIT */

/* The steps that both kinds of Vulkan work take. */
#include "vulkan.h"

bool
probe_create_pipeline(struct vulkan_probe *probe, const uint32_t *code, size_t size,
                      const VkPipelineLayoutCreateInfo *layout)
{
   const VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size,
                                            .pCode = code};

   if (vkCreateShaderModule(probe->device, &module, NULL, &probe->module) ||
       vkCreatePipelineLayout(probe->device, layout, NULL, &probe->layout))
      return false;

   const VkComputePipelineCreateInfo pipeline = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = probe->module, .pName = "main"},
      .layout = probe->layout,
   };
   return !vkCreateComputePipelines(probe->device, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                    &probe->pipeline);
}

VkCommandBuffer
probe_begin(const struct vulkan_probe *probe)
{
   const VkCommandBufferAllocateInfo allocation = {
      TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = probe->pool, .commandBufferCount = 1};
   const VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
   VkCommandBuffer commands;

   return vkAllocateCommandBuffers(probe->device, &allocation, &commands) ||
                vkBeginCommandBuffer(commands, &begin)
             ? NULL
             : commands;
}

bool
probe_run_commands(const struct vulkan_probe *probe, VkCommandBuffer commands)
{
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
   VkQueue queue;

   vkGetDeviceQueue(probe->device, probe->family, 0, &queue);
   if (vkEndCommandBuffer(commands) || vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE) ||
       vkQueueWaitIdle(queue))
      return false;

   vkFreeCommandBuffers(probe->device, probe->pool, 1, &commands);
   return true;
}
