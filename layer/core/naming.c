/* SPDX-License-Identifier: MIT */
#include "core/naming.h"

#include <stdio.h>
#include <string.h>

#include "core/executables.h"
#include "core/shader.h"
#include "util/fingerprint.h"

/* The sum in progress. */
struct sum {
   struct vulkan_device *device;
   struct shaders shaders;
   bool is_from_binaries; /* so the stages' code is ignored, and need not be valid */
   bool has_code;
};

static uint32_t
rank_of(VkShaderStageFlagBits stage)
{
   return stage & (VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_RAYGEN_BIT_KHR) ? UINT32_MAX
                                                                                  : stage;
}

static void
add_shaders(struct sum *sum, struct shaders part)
{
   struct shaders *whole = &sum->shaders;
   const struct shaders other = part.rank > whole->rank ? *whole : part;

   if (part.rank > whole->rank)
      *whole = part;
   whole->hash += other.hash;
   whole->variant_hash += other.variant_hash;

   for (uint32_t i = 0; i < other.code_count && whole->code_count < MAX_KEPT_STAGES; i++) {
      whole->code_stages[whole->code_count] = other.code_stages[i];
      whole->code[whole->code_count++] = other.code[i];
   }
}

struct shaders
shaders_of_code(const void *code, size_t size)
{
   const char *source = spirv_source_file(code, size / sizeof(uint32_t));
   struct shaders module = {
      .hash = gt_hash(GT_HASH_START, code, size),
      .source = source ? gt_name_get(source) : NULL,
      .fingerprint = gt_spirv_fingerprint(code, size),
      .code = {gt_code_keep(code, size)},
   };

   module.code_count = module.code[0] != NULL;
   return module;
}

/* `specialization` may be NULL. */
static struct shaders
one_shader(struct shaders module, VkShaderStageFlagBits stage, const char *entry_point,
           const VkSpecializationInfo *specialization)
{
   char variant[1024];

   specialization_format(specialization, variant, sizeof(variant));
   module.hash = gt_hash(module.hash, entry_point, strlen(entry_point));
   module.variant_hash = gt_hash(stage, variant, strlen(variant));
   module.variant = *variant ? gt_name_get_given(variant) : NULL;
   module.rank = rank_of(stage);
   module.stage = module.code_stages[0] = stage;
   module.entry_point = gt_name_get(entry_point);
   return module;
}

static void
add_stage(struct sum *sum, const VkPipelineShaderStageCreateInfo *stage)
{
   struct objects *objects = &sum->device->objects;
   const void *chain = sum->is_from_binaries ? NULL : stage->pNext;
   const VkShaderModuleCreateInfo *inlined =
      chain_find(chain, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
   const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
      chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
   const VkDebugUtilsObjectNameInfoEXT *named =
      chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);

   const struct object *module =
      object_find(objects, OBJECT_SHADER_MODULE, (uint64_t)stage->module);
   const uint32_t *words = NULL;
   size_t word_count = 0;
   struct shaders code = {GT_HASH_START};

   if (!module && identifier && identifier->identifierSize) {
      code.hash = gt_hash(code.hash, identifier->pIdentifier, identifier->identifierSize);
      module = object_find(objects, OBJECT_STAND_IN, code.hash);
   } else if (!module && inlined) {
      code = shaders_of_code(inlined->pCode, inlined->codeSize);
      words = inlined->pCode;
      word_count = inlined->codeSize / sizeof(*words);
   }

   if (module) {
      code = module->shaders;
      words = module->words;
      word_count = module->word_count;
      sum->has_code = true;
   }

   struct shaders shader = one_shader(code, stage->stage, stage->pName, stage->pSpecializationInfo);
   spirv_workgroup_size(words, word_count, stage->pName, stage->pSpecializationInfo,
                        shader.workgroup);
   shader.debug_name = named && named->pObjectName && *named->pObjectName
                          ? gt_name_get_given(named->pObjectName)
                          : object_name(module);
   add_shaders(sum, shader);
}

struct shaders
shaders_inherited(const struct object *from)
{
   struct shaders shaders = from->shaders;
   struct gt_name *debug_name = from->debug_name;

   shaders.debug_name = debug_name ? debug_name : shaders.debug_name;
   return shaders;
}

static void
add_libraries(struct sum *sum, const VkPipelineLibraryCreateInfoKHR *libraries)
{
   for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
      const struct object *library =
         object_find(&sum->device->objects, OBJECT_PIPELINE, (uint64_t)libraries->pLibraries[i]);
      if (library)
         add_shaders(sum, shaders_inherited(library));
   }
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
   return !(pipeline_flags(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
          !(libraries && libraries->libraryCount);
}

static void
add_pipeline(struct sum *sum, const VkBaseInStructure *info)
{
   const VkPipelineLibraryCreateInfoKHR *libraries = NULL;
   const VkPipelineShaderStageCreateInfo *stages = NULL;
   uint32_t count = 0;

   if (info->sType == VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO) {
      stages = &((const VkComputePipelineCreateInfo *)info)->stage;
      count = 1;
   } else if (info->sType == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO) {
      const VkGraphicsPipelineCreateInfo *graphics = (const void *)info;

      libraries = chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
      stages = graphics->pStages;
      count = has_own_shaders(graphics, libraries) ? graphics->stageCount : 0;
   } else if (info->sType == VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR) {
      const VkRayTracingPipelineCreateInfoKHR *rays = (const void *)info;

      libraries = rays->pLibraryInfo;
      stages = rays->pStages;
      count = rays->stageCount;
   }

   for (uint32_t i = 0; i < count; i++)
      add_stage(sum, &stages[i]);
   add_libraries(sum, libraries);
}

uint64_t
naming_hash_binaries(struct vulkan_device *device, const VkPipelineBinaryKHR *binaries,
                     uint32_t count)
{
   uint64_t hash = GT_HASH_START;

   for (uint32_t i = 0; i < count; i++) {
      const VkPipelineBinaryDataInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR,
                                                .pipelineBinary = binaries[i]};
      VkPipelineBinaryKeyKHR key = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
      size_t size = 0;

      if (binaries[i] && device->vk.GetPipelineBinaryDataKHR(device->handle, &info, &key, &size,
                                                             NULL) == VK_SUCCESS)
         hash += gt_hash(GT_HASH_START, key.key, MIN2(key.keySize, sizeof(key.key)));
   }
   return hash;
}

struct shaders
shaders_of_pipeline(struct vulkan_device *device, const void *create_info)
{
   const VkPipelineBinaryInfoKHR *binaries =
      chain_find(create_info, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
   struct sum sum = {device, .is_from_binaries = binaries && binaries->binaryCount};

   add_pipeline(&sum, create_info);
   if (!binaries || !sum.is_from_binaries || sum.has_code)
      return sum.shaders;

   const uint64_t hash =
      naming_hash_binaries(device, binaries->pPipelineBinaries, binaries->binaryCount);
   const struct object *original = object_find(&device->objects, OBJECT_STAND_IN, hash);
   struct gt_name *given_name = sum.shaders.debug_name;

   sum.shaders.hash += hash;
   if (original)
      sum.shaders = shaders_inherited(original);
   if (given_name)
      sum.shaders.debug_name = given_name;
   return sum.shaders;
}

struct shaders
shaders_of_object(struct vulkan_device *device, const VkShaderCreateInfoEXT *info)
{
   if (info->codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT) {
      const uint64_t hash = gt_hash(GT_HASH_START, info->pCode, info->codeSize);
      const struct object *original = object_find(&device->objects, OBJECT_STAND_IN, hash);
      return original ? shaders_inherited(original)
                      : one_shader((struct shaders){hash}, info->stage, "binary", NULL);
   }

   struct shaders shader = one_shader(shaders_of_code(info->pCode, info->codeSize), info->stage,
                                      info->pName, info->pSpecializationInfo);
   spirv_workgroup_size(info->pCode, info->codeSize / sizeof(uint32_t), info->pName,
                        info->pSpecializationInfo, shader.workgroup);
   return shader;
}

static const char *
text_of(const struct gt_name *name)
{
   return name ? name->text : NULL;
}

static const struct gt_shader *
describe(struct vulkan_device *device, uint64_t handle, const struct shaders *shaders,
         const struct shader_origin *origin)
{
   struct gt_shader_file files[GT_MAX_SHADER_FILES];
   char statistics[STATISTICS_SIZE] = "", extension[24];
   const uint64_t key =
      gt_hash(shaders->hash, &shaders->variant_hash, sizeof(shaders->variant_hash));

   if (gt_shader_find(key))
      return gt_shader_find(key);

   struct gt_shader shader = {
      .key = key,
      .stage = shader_stage_of(shaders->stage)->name,
      .entry_point = text_of(shaders->entry_point),
      .source = text_of(shaders->source),
      .variant = text_of(shaders->variant),
      .statistics = statistics,
      .compile_ns = origin->compile_ns,
      .created_at = gt_callstack_of_caller(origin->caller),
      .fingerprint = shaders->fingerprint,
      .files = files,
   };
   memcpy(shader.workgroup, shaders->workgroup, sizeof(shader.workgroup));

   for (uint32_t i = 0; i < shaders->code_count; i++) {
      snprintf(extension, sizeof(extension), "%s.spv",
               shader_stage_of(shaders->code_stages[i])->extension);
      gt_shader_add_file(&shader, shaders->code[i], extension);
   }
   executables_describe(device, (VkPipeline)handle, origin->added_flags, shaders->stage, &shader,
                        statistics);
   return gt_shader_add(&shader);
}

void
naming_add(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
           const struct shaders *shaders, const struct shader_origin *origin)
{
   struct object *object = handle ? object_add(&device->objects, kind, handle, 0) : NULL;
   if (!object)
      return;

   char name[256];
   const size_t length =
      gt_text_fit(name, 201, shaders->entry_point ? shaders->entry_point->text : "linked");
   snprintf(name + length, sizeof(name) - length, "#%08x",
            (uint32_t)(shaders->hash ^ shaders->hash >> 32));

   object->shaders = *shaders;
   object->described = origin->is_library ? NULL : describe(device, handle, shaders, origin);
   object->default_name = gt_name_for_shader(
      shaders->debug_name ? shaders->debug_name : gt_name_get(name), object->described);
}
