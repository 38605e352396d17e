/* SPDX-License-Identifier: MIT */

/* What the driver says of a pipeline's machine code: VK_KHR_pipeline_executable_properties. */
#pragma once

#include "core/device.h"
#include "trace/shader.h"

/* What the options need pipelines to be created with. */
VkPipelineCreateFlags executables_wanted_flags(const struct vulkan_device *device);

/* Create infos with the device's added flags. All zeroes is empty. */
struct asking_infos {
   void *infos;
   struct asking_info {
      VkPipelineCreateFlags added;
      chain_storage chain;
   } * each;
   uint32_t count;
};

/* Of compute or graphics pipelines. Returns the create infos to use: these, or a copy. */
const void *asking_infos_init(struct asking_infos *asking, const struct vulkan_device *device,
                              const void *infos, uint32_t count, size_t stride);
void asking_infos_finish(struct asking_infos *asking);

#define STATISTICS_SIZE 1024

/*
 * The statistics of the executable with this stage, and the assembly of all, as far as
 * the `flags` that the pipeline was given allow. The shader's files have room.
 */
void executables_describe(struct vulkan_device *device, VkPipeline pipeline,
                          VkPipelineCreateFlags flags, VkShaderStageFlags stage,
                          struct gt_shader *shader, char statistics[STATISTICS_SIZE]);
