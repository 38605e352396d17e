/* SPDX-License-Identifier: MIT */

/* Times the compilation of shaders and pipelines, and has them named. */
#include <string.h>

#include "clock/host.h"
#include "core/executables.h"
#include "core/naming.h"
#include "core/shader.h"
#include "hooks/hooks.h"

/* One call that creates several. */
struct compilation {
   struct vulkan_device *device;
   struct gt_call call;
   const void *caller;
   uint32_t count;
   struct asking_infos asking;
};

/* A macro, for the hook's own return address. */
#define COMPILATION(function)                                                                      \
   {                                                                                               \
      device_of(handle), {GT_STATIC_NAME(#function), gt_now()}, __builtin_return_address(0), count \
   }

static struct shader_origin
end_compilation(struct compilation *compilation)
{
   struct gt_call *call = &compilation->call;

   call->end = gt_now();
   gt_record_call(call);
   return (struct shader_origin){(call->end - call->begin) / MAX2(compilation->count, 1),
                                 compilation->caller};
}

/* `pipelines` is NULL if there are none yet. */
static void
name_pipelines(struct compilation *compilation, const void *infos, size_t stride,
               const VkPipeline *pipelines)
{
   struct shader_origin origin = end_compilation(compilation);

   for (uint32_t i = 0; pipelines && i < compilation->count; i++) {
      const void *info = (const char *)infos + i * stride;
      if (!pipelines[i])
         continue;

      const struct shaders shaders = shaders_of_pipeline(compilation->device, info);
      origin.added_flags = i < compilation->asking.count ? compilation->asking.each[i].added : 0;
      origin.is_library = pipeline_flags(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
      naming_add(compilation->device, OBJECT_PIPELINE, (uint64_t)pipelines[i], &shaders, &origin);
   }
   asking_infos_finish(&compilation->asking);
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
      object->shaders = shaders_of_code(info->pCode, info->codeSize);
      memcpy(object->words, info->pCode, kept * sizeof(*object->words));
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                      const VkAllocationCallbacks *allocator, VkShaderEXT *objects)
{
   struct compilation compilation = COMPILATION(vkCreateShadersEXT);
   struct vulkan_device *device = compilation.device;
   const VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, objects);
   const struct shader_origin origin = end_compilation(&compilation);

   for (uint32_t i = 0; i < count; i++) {
      const struct shaders shaders = shaders_of_object(device, &infos[i]);
      naming_add(device, OBJECT_SHADER, (uint64_t)objects[i], &shaders, &origin);
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                            const VkComputePipelineCreateInfo *infos,
                            const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct compilation compilation = COMPILATION(vkCreateComputePipelines);
   const void *asking =
      asking_infos_init(&compilation.asking, compilation.device, infos, count, sizeof(*infos));
   const VkResult result = compilation.device->vk.CreateComputePipelines(
      handle, cache, count, asking, allocator, pipelines);

   name_pipelines(&compilation, infos, sizeof(*infos), pipelines);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                             const VkGraphicsPipelineCreateInfo *infos,
                             const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct compilation compilation = COMPILATION(vkCreateGraphicsPipelines);
   const void *asking =
      asking_infos_init(&compilation.asking, compilation.device, infos, count, sizeof(*infos));
   const VkResult result = compilation.device->vk.CreateGraphicsPipelines(
      handle, cache, count, asking, allocator, pipelines);

   name_pipelines(&compilation, infos, sizeof(*infos), pipelines);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferred,
                                  VkPipelineCache cache, uint32_t count,
                                  const VkRayTracingPipelineCreateInfoKHR *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct compilation compilation = COMPILATION(vkCreateRayTracingPipelinesKHR);
   const VkResult result = compilation.device->vk.CreateRayTracingPipelinesKHR(
      handle, deferred, cache, count, infos, allocator, pipelines);

   /* A deferred operation has not written the handles yet. */
   name_pipelines(&compilation, infos, sizeof(*infos),
                  result == VK_OPERATION_DEFERRED_KHR ? NULL : pipelines);
   return result;
}
