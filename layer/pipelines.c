/* SPDX-License-Identifier: MIT */

/* Times the compilation of shaders and pipelines, and names them after their code. */
#include <stdio.h>
#include <string.h>

#include "clock/host.h"
#include "device.h"
#include "shader.h"
#include "util/hash.h"

/* The shaders of one pipeline, summed up. Their order does not matter. */
struct shaders {
   uint64_t hash;
   const char *entry_point; /* of the latest stage */
   VkShaderStageFlagBits latest;
   struct gt_name *module_name;
   uint32_t workgroup[3];
};

static void
add_code(struct shaders *shaders, VkShaderStageFlagBits stage, uint64_t hash,
         const char *entry_point, struct gt_name *module_name)
{
   shaders->hash += gt_hash(hash, entry_point, strlen(entry_point));
   if (stage > shaders->latest) {
      shaders->latest = stage;
      shaders->entry_point = entry_point;
      shaders->module_name = module_name;
   }
}

static void
add_stage(struct shaders *shaders, struct device *device,
          const VkPipelineShaderStageCreateInfo *stage)
{
   const struct object *module =
      object_find(&device->objects, OBJECT_SHADER_MODULE, (uint64_t)stage->module);
   const VkShaderModuleCreateInfo *inlined =
      chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
   const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
      stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
   uint64_t hash = GT_HASH_START;

   if (module) {
      hash = module->hash;
      spirv_workgroup_size(module->words, module->word_count, stage->pName,
                           stage->pSpecializationInfo, shaders->workgroup);
   } else if (inlined) {
      hash = gt_hash(hash, inlined->pCode, inlined->codeSize);
      spirv_workgroup_size(inlined->pCode, inlined->codeSize / 4, stage->pName,
                           stage->pSpecializationInfo, shaders->workgroup);
   } else if (identifier) {
      hash = gt_hash(hash, identifier->pIdentifier, identifier->identifierSize);
   }
   add_code(shaders, stage->stage, hash, stage->pName, module ? module->name : NULL);
}

static void
add_libraries(struct shaders *shaders, struct device *device,
              const VkPipelineLibraryCreateInfoKHR *libraries)
{
   for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
      const struct object *library =
         object_find(&device->objects, OBJECT_PIPELINE, (uint64_t)libraries->pLibraries[i]);
      shaders->hash += library ? library->hash : 0;
   }
}

static void
remember(struct device *device, enum object_kind kind, uint64_t handle,
         const struct shaders *shaders)
{
   struct object *object = handle ? object_add(&device->objects, kind, handle, 0) : NULL;
   if (!object)
      return;

   char name[256];
   snprintf(name, sizeof(name), "%.200s#%08x",
            shaders->entry_point ? shaders->entry_point : "linked",
            (uint32_t)(shaders->hash ^ shaders->hash >> 32));

   object->hash = shaders->hash;
   object->name = shaders->module_name ? shaders->module_name : gt_name_get(name);
   memcpy(object->workgroup, shaders->workgroup, sizeof(object->workgroup));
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
   struct device *device = device_of(handle);
   const VkResult result = device->vk.CreateShaderModule(handle, info, allocator, module);
   if (result != VK_SUCCESS)
      return result;

   const size_t kept = spirv_words_to_keep(info->pCode, info->codeSize / 4);
   struct object *object =
      object_add(&device->objects, OBJECT_SHADER_MODULE, (uint64_t)*module, kept);
   if (object) {
      object->hash = gt_hash(GT_HASH_START, info->pCode, info->codeSize);
      memcpy(object->words, info->pCode, kept * sizeof(*object->words));
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                      const VkAllocationCallbacks *allocator, VkShaderEXT *objects)
{
   struct device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, objects);
   record_compilation(GT_STATIC_NAME("vkCreateShadersEXT"), begin);

   for (uint32_t i = 0; i < count; i++) {
      const VkShaderCreateInfoEXT *info = &infos[i];
      const bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
      struct shaders shaders = {0};

      add_code(&shaders, info->stage, gt_hash(GT_HASH_START, info->pCode, info->codeSize),
               is_spirv ? info->pName : "binary", NULL);
      if (is_spirv)
         spirv_workgroup_size(info->pCode, info->codeSize / 4, info->pName,
                              info->pSpecializationInfo, shaders.workgroup);
      remember(device, OBJECT_SHADER, (uint64_t)objects[i], &shaders);
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                            const VkComputePipelineCreateInfo *infos,
                            const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result =
      device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateComputePipelines"), begin);

   for (uint32_t i = 0; i < count; i++) {
      struct shaders shaders = {0};
      add_stage(&shaders, device, &infos[i].stage);
      remember(device, OBJECT_PIPELINE, (uint64_t)pipelines[i], &shaders);
   }
   return result;
}

/* Otherwise pStages is ignored, and need not be a valid pointer. */
static bool
has_own_shaders(const VkGraphicsPipelineCreateInfo *info,
                const VkPipelineLibraryCreateInfoKHR *libraries)
{
   const VkGraphicsPipelineLibraryCreateInfoEXT *part =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
   if (part)
      return part->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                            VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
   return !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
          !(libraries && libraries->libraryCount);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                             const VkGraphicsPipelineCreateInfo *infos,
                             const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result =
      device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateGraphicsPipelines"), begin);

   for (uint32_t i = 0; i < count; i++) {
      const VkPipelineLibraryCreateInfoKHR *libraries =
         chain_find(infos[i].pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
      const uint32_t stages = has_own_shaders(&infos[i], libraries) ? infos[i].stageCount : 0;
      struct shaders shaders = {0};

      for (uint32_t stage = 0; stage < stages; stage++)
         add_stage(&shaders, device, &infos[i].pStages[stage]);
      add_libraries(&shaders, device, libraries);
      remember(device, OBJECT_PIPELINE, (uint64_t)pipelines[i], &shaders);
   }
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferred,
                                  VkPipelineCache cache, uint32_t count,
                                  const VkRayTracingPipelineCreateInfoKHR *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
   struct device *device = device_of(handle);
   const uint64_t begin = gt_now();
   const VkResult result = device->vk.CreateRayTracingPipelinesKHR(handle, deferred, cache, count,
                                                                   infos, allocator, pipelines);
   record_compilation(GT_STATIC_NAME("vkCreateRayTracingPipelinesKHR"), begin);

   /* A deferred operation has not written the handles yet. */
   for (uint32_t i = 0; result != VK_OPERATION_DEFERRED_KHR && i < count; i++) {
      struct shaders shaders = {0};
      for (uint32_t stage = 0; stage < infos[i].stageCount; stage++)
         add_stage(&shaders, device, &infos[i].pStages[stage]);
      add_libraries(&shaders, device, infos[i].pLibraryInfo);
      remember(device, OBJECT_PIPELINE, (uint64_t)pipelines[i], &shaders);
   }
   return result;
}
