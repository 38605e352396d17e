/* SPDX-License-Identifier: MIT */

/*
 * A program can trade its code for the driver's opaque bytes, and later build
 * from those: a module identifier, a shader's binary, a pipeline's binaries.
 * A stand-in remembers, under a hash of the bytes, what they were traded for.
 */
#include <string.h>

#include "core/naming.h"
#include "core/shader.h"
#include "hooks/hooks.h"
#include "util/hash.h"

/* The first stays, because other threads may be reading it. NULL when memory is short. */
static struct object *
add_stand_in(struct vulkan_device *device, uint64_t hash, struct shaders shaders,
             const uint32_t *words, uint32_t word_count)
{
   struct objects *objects = &device->objects;

   pthread_mutex_lock(&objects->stand_in_lock);
   struct object *stand_in = object_find(objects, OBJECT_STAND_IN, hash);

   if (!stand_in && (stand_in = calloc(1, sizeof(*stand_in) + word_count * sizeof(*words)))) {
      stand_in->shaders = shaders;
      stand_in->word_count = word_count;
      if (word_count)
         memcpy(stand_in->words, words, word_count * sizeof(*words));

      if (!gt_map_put(&objects->maps[OBJECT_STAND_IN], hash, stand_in)) {
         free(stand_in);
         stand_in = NULL;
      }
   }
   pthread_mutex_unlock(&objects->stand_in_lock);
   return stand_in;
}

static uint64_t
hash_of(const VkShaderModuleIdentifierEXT *identifier)
{
   return gt_hash(GT_HASH_START, identifier->identifier, identifier->identifierSize);
}

VKAPI_ATTR void VKAPI_CALL
hook_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule shader,
                                  VkShaderModuleIdentifierEXT *identifier)
{
   struct vulkan_device *device = device_of(handle);
   struct object *module = object_find(&device->objects, OBJECT_SHADER_MODULE, (uint64_t)shader);

   device->vk.GetShaderModuleIdentifierEXT(handle, shader, identifier);
   if (!module)
      return;

   module->stand_in =
      add_stand_in(device, hash_of(identifier), module->shaders, module->words, module->word_count);
   if (module->stand_in && module->debug_name)
      module->stand_in->debug_name = module->debug_name;
}

VKAPI_ATTR void VKAPI_CALL
hook_GetShaderModuleCreateInfoIdentifierEXT(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                            VkShaderModuleIdentifierEXT *identifier)
{
   struct vulkan_device *device = device_of(handle);
   const struct shaders code = shaders_of_code(info->pCode, info->codeSize);

   device->vk.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
   add_stand_in(device, hash_of(identifier), code, info->pCode,
                spirv_words_to_keep(info->pCode, info->codeSize / sizeof(*info->pCode)));
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_GetShaderBinaryDataEXT(VkDevice handle, VkShaderEXT shader, size_t *size, void *data)
{
   struct vulkan_device *device = device_of(handle);
   const struct object *original = object_find(&device->objects, OBJECT_SHADER, (uint64_t)shader);
   const VkResult result = device->vk.GetShaderBinaryDataEXT(handle, shader, size, data);

   if (result == VK_SUCCESS && data && original)
      add_stand_in(device, gt_hash(GT_HASH_START, data, *size), shaders_inherited(original), NULL,
                   0);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreatePipelineBinariesKHR(VkDevice handle, const VkPipelineBinaryCreateInfoKHR *info,
                               const VkAllocationCallbacks *allocator,
                               VkPipelineBinaryHandlesInfoKHR *made)
{
   struct vulkan_device *device = device_of(handle);
   const struct object *pipeline =
      object_find(&device->objects, OBJECT_PIPELINE, (uint64_t)info->pipeline);
   const void *create_info = info->pPipelineCreateInfo ? info->pPipelineCreateInfo->pNext : NULL;
   const VkResult result = device->vk.CreatePipelineBinariesKHR(handle, info, allocator, made);

   if (result == VK_SUCCESS && made->pPipelineBinaries && (pipeline || create_info))
      add_stand_in(
         device, naming_hash_binaries(device, made->pPipelineBinaries, made->pipelineBinaryCount),
         pipeline ? shaders_inherited(pipeline) : shaders_of_pipeline(device, create_info), NULL,
         0);
   return result;
}
