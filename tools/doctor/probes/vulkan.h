/* SPDX-License-Identifier: MIT */

/* What the Vulkan probe's files share. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define FUNCTION(probe, name) ((PFN_##name)vkGetInstanceProcAddr((probe)->instance, #name))

struct vulkan_probe {
   VkInstance instance;
   VkPhysicalDevice physical;
   uint32_t family;
   bool dispatches;
   const char *path, *truth_groups; /* the second is NULL in any other run */

   VkDevice device;
   VkCommandPool pool;
   VkShaderModule module;
   VkPipelineLayout layout;
   VkPipeline pipeline;
};

/* Leaves the module, the layout and the pipeline in the probe. */
bool probe_create_pipeline(struct vulkan_probe *probe, const uint32_t *code, size_t size,
                           const VkPipelineLayoutCreateInfo *layout);

/* NULL on failure. */
VkCommandBuffer probe_begin(const struct vulkan_probe *probe);

/* Ends, submits, waits and frees. */
bool probe_run_commands(const struct vulkan_probe *probe, VkCommandBuffer commands);

bool probe_measure_truth(struct vulkan_probe *probe);
