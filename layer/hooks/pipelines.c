/* SPDX-License-Identifier: MIT */

/* Times the compilation of shaders and pipelines, and has them named. */
#include <string.h>

#include "clock/host.h"
#include "core/naming.h"
#include "core/shader.h"
#include "hooks/hooks.h"
#include "util/hash.h"

static void
name_pipeline(struct vulkan_device *device, VkPipeline pipeline, const void *create_info)
{
   if (pipeline) {
      const struct shaders shaders = shaders_of_pipeline(device, create_info);
      naming_add(device, OBJECT_PIPELINE, (uint64_t)pipeline, &shaders);
   }
}

static void
record_compilation(struct gt_name *name, uint64_t begin)
{
   gt_record_call(&(struct gt_call){.name = name, .begin = begin, .end = gt_now()});
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateShaderModule(handle, info, allocator, module);
   if (result != VK_SUCCESS)
      return result;

   const size_t kept = spirv_words_to_keep(info->pCode, info->codeSize / 4);
   struct object *object =
      object_add(&device->objects, OBJECT_SHADER_MODULE, (uint64_t)*module, kept);
   if (object) {
      object->shaders.hash = gt_hash(GT_HASH_START, info->pCode, info->codeSize);
      memcpy(object->words, info->pCode, kept * sizeof(*object->words));
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                      const VkAllocationCallbacks *allocator, VkShaderEXT *objects)
{
   struct vulkan_device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, objects);
   record_compilation(GT_STATIC_NAME("vkCreateShadersEXT"), begin);

   for (uint32_t i = 0; i < count; i++) {
      const struct shaders shaders = shaders_of_object(device, &infos[i]);
      naming_add(device, OBJECT_SHADER, (uint64_t)objects[i], &shaders);
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                            const VkComputePipelineCreateInfo *infos,
                            const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct vulkan_device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result =
      device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateComputePipelines"), begin);

   for (uint32_t i = 0; i < count; i++)
      name_pipeline(device, pipelines[i], &infos[i]);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                             const VkGraphicsPipelineCreateInfo *infos,
                             const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct vulkan_device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result =
      device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateGraphicsPipelines"), begin);

   for (uint32_t i = 0; i < count; i++)
      name_pipeline(device, pipelines[i], &infos[i]);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferred,
                                  VkPipelineCache cache, uint32_t count,
                                  const VkRayTracingPipelineCreateInfoKHR *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct vulkan_device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result = device->vk.CreateRayTracingPipelinesKHR(handle, deferred, cache, count,
                                                                   infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateRayTracingPipelinesKHR"), begin);

   /* A deferred operation has not written the handles yet. */
   for (uint32_t i = 0; result != VK_OPERATION_DEFERRED_KHR && i < count; i++)
      name_pipeline(device, pipelines[i], &infos[i]);
   return result;
}
