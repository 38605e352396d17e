/* SPDX-License-Identifier: MIT */

/* The kernel of the "truth" run, on Vulkan. */
#include <stdlib.h>

#include "truth.h"
#include "vulkan.h"

#include "spin.comp.h"

struct vulkan_spinner {
   struct vulkan_probe *probe;
   VkBuffer buffer;
   VkDeviceMemory memory;
   VkDescriptorSetLayout set_layout;
   VkDescriptorPool pool;
   VkDescriptorSet set;
};

static bool
create_buffer(struct vulkan_spinner *spinner, VkDevice device)
{
   const VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), .size = sizeof(uint32_t),
                                      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
   VkMemoryRequirements needs;

   if (vkCreateBuffer(device, &buffer, NULL, &spinner->buffer))
      return false;

   vkGetBufferMemoryRequirements(device, spinner->buffer, &needs);
   const VkMemoryAllocateInfo memory = {TYPE(MEMORY_ALLOCATE_INFO), NULL, needs.size,
                                        __builtin_ctz(needs.memoryTypeBits)};
   return !vkAllocateMemory(device, &memory, NULL, &spinner->memory) &&
          !vkBindBufferMemory(device, spinner->buffer, spinner->memory, 0);
}

static bool
create_set(struct vulkan_spinner *spinner, VkDevice device)
{
   const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
   const VkDescriptorSetLayoutCreateInfo layout = {
      TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1,
      .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
   const VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 1, 1,
                                            &(VkDescriptorPoolSize){type, 1}};

   if (vkCreateDescriptorSetLayout(device, &layout, NULL, &spinner->set_layout) ||
       vkCreateDescriptorPool(device, &pool, NULL, &spinner->pool) ||
       vkAllocateDescriptorSets(device,
                                &(VkDescriptorSetAllocateInfo){TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
                                                               NULL, spinner->pool, 1,
                                                               &spinner->set_layout},
                                &spinner->set))
      return false;

   const VkWriteDescriptorSet write = {
      TYPE(WRITE_DESCRIPTOR_SET), .dstSet = spinner->set, .descriptorCount = 1,
      .descriptorType = type,
      .pBufferInfo = &(VkDescriptorBufferInfo){spinner->buffer, 0, VK_WHOLE_SIZE}};
   vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
   return true;
}

static bool
run(void *data, const struct truth_launch *launches, unsigned count, bool has_barriers)
{
   const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
   const VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_SHADER_WRITE_BIT,
                                    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
   const struct vulkan_spinner *spinner = data;
   const struct vulkan_probe *probe = spinner->probe;
   VkCommandBuffer commands = probe_begin(probe);
   if (!commands)
      return false;

   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, probe->pipeline);
   vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, probe->layout, 0, 1,
                           &spinner->set, 0, NULL);
   for (const struct truth_launch *launch = launches; launch < launches + count; launch++) {
      if (launch > launches && has_barriers)
         vkCmdPipelineBarrier(commands, stage, stage, 0, 1, &barrier, 0, NULL, 0, NULL);
      vkCmdPushConstants(commands, probe->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof(launch->spin), &launch->spin);
      vkCmdDispatch(commands, launch->grid[0], launch->grid[1], 1);
   }
   return probe_run_commands(probe, commands);
}

bool
probe_measure_truth(struct vulkan_probe *probe)
{
   struct vulkan_spinner spinner = {probe};
   const VkPipelineLayoutCreateInfo layout = {
      TYPE(PIPELINE_LAYOUT_CREATE_INFO),
      NULL,
      0,
      1,
      &spinner.set_layout,
      1,
      &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)}};

   const bool measured =
      create_buffer(&spinner, probe->device) && create_set(&spinner, probe->device) &&
      probe_create_pipeline(probe, spin_comp, sizeof(spin_comp), &layout) &&
      truth_measure(run, &spinner, strtoul(probe->truth_groups, NULL, 10), probe->path);

   vkDestroyDescriptorPool(probe->device, spinner.pool, NULL);
   vkDestroyDescriptorSetLayout(probe->device, spinner.set_layout, NULL);
   vkDestroyBuffer(probe->device, spinner.buffer, NULL);
   vkFreeMemory(probe->device, spinner.memory, NULL);
   return measured;
}
