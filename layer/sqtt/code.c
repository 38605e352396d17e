/* SPDX-License-Identifier: MIT */
#include "sqtt/code.h"

#include <string.h>

#include "clock/host.h"
#include "sqtt/private.h"
#include "util/hash.h"

#define MAX_SHADER_SIZE (8u << 20)

/* s_endpgm, and the jumps with which a shader goes on to an epilogue or back into itself. */
#define IS_SCALAR_FLOW(dword) ((dword) >> 25 == 0x5f)

/* Shaders and sizes */

static enum amd_stage
stage_of(VkShaderStageFlags own, VkShaderStageFlags all)
{
   if (own & VK_SHADER_STAGE_COMPUTE_BIT)
      return AMD_STAGE_CS;
   if (own & VK_SHADER_STAGE_FRAGMENT_BIT)
      return AMD_STAGE_PS;
   if (own & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
      return AMD_STAGE_HS;
   if (own & (VK_SHADER_STAGE_GEOMETRY_BIT | VK_SHADER_STAGE_MESH_BIT_EXT))
      return AMD_STAGE_GS;
   if (own == VK_SHADER_STAGE_VERTEX_BIT && (all & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT))
      return AMD_STAGE_LS;
   return all & VK_SHADER_STAGE_GEOMETRY_BIT ? AMD_STAGE_ES : AMD_STAGE_VS;
}

static void
read_statistics(struct amd_shader *shader, uint64_t *driver_hash, struct vulkan_device *device,
                const VkPipelineExecutableInfoKHR *executable)
{
   const struct {
      const char *name;
      uint32_t *value;
   } wanted[] = {
      {"SGPRs", &shader->sgprs},
      {"VGPRs", &shader->vgprs},
      {"Code size", &shader->size},
      {"LDS size", &shader->lds_bytes},
      {"Scratch size", &shader->scratch_bytes},
   };

   /* They are among the first. */
   VkPipelineExecutableStatisticKHR statistics[16];
   uint32_t count = ARRAY_SIZE(statistics);
   for (uint32_t i = 0; i < count; i++)
      statistics[i] =
         (VkPipelineExecutableStatisticKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};

   if (device->vk.GetPipelineExecutableStatisticsKHR(device->handle, executable, &count,
                                                     statistics) < 0)
      return;

   for (uint32_t i = 0; i < MIN2(count, ARRAY_SIZE(statistics)); i++) {
      if (strcmp(statistics[i].name, "Driver pipeline hash") == 0)
         *driver_hash = statistics[i].value.u64;
      for (unsigned k = 0; k < ARRAY_SIZE(wanted); k++) {
         if (strcmp(statistics[i].name, wanted[k].name) == 0)
            *wanted[k].value = statistics[i].value.u64;
      }
   }
}

static bool
list_shaders(struct pipeline_code *code, struct vulkan_device *device, VkPipeline pipeline)
{
   const VkPipelineInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
   VkPipelineExecutablePropertiesKHR executables[AMD_STAGE_COUNT];
   uint32_t count = ARRAY_SIZE(executables), taken = 0;
   VkShaderStageFlags all = 0;

   for (uint32_t i = 0; i < count; i++)
      executables[i] =
         (VkPipelineExecutablePropertiesKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
   if (!device->extras.usable[EXTRA_PIPELINE_EXECUTABLES] ||
       device->vk.GetPipelineExecutablePropertiesKHR(device->handle, &info, &count, executables) !=
          VK_SUCCESS)
      return false;
   for (uint32_t i = 0; i < count; i++)
      all |= executables[i].stages;

   for (uint32_t i = 0; i < count; i++) {
      /* A task shader runs from a second stream, which we cannot see. */
      if (executables[i].stages == VK_SHADER_STAGE_TASK_BIT_EXT)
         continue;

      struct amd_shader *shader = &code->shaders[code->shader_count++];
      *shader = (struct amd_shader){
         .stage = stage_of(executables[i].stages, all),
         .api_stages = executables[i].stages,
         .wave_size = executables[i].subgroupSize,
      };

      /* A second geometry shader is the driver's, and copies the first one's output. */
      if (shader->stage == AMD_STAGE_GS && (taken >> AMD_STAGE_GS & 1)) {
         shader->stage = AMD_STAGE_VS;
         shader->api_stages = 0;
      }

      read_statistics(shader, &code->hash, device,
                      &(VkPipelineExecutableInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                     NULL, pipeline, i});
      if ((taken >> shader->stage & 1) || !shader->size || shader->size % 4 ||
          shader->size > MAX_SHADER_SIZE)
         return false;
      taken |= 1u << shader->stage;
   }
   return code->shader_count > 0;
}

static struct pipeline_code *
add_code(struct sqtt *sqtt, VkPipeline pipeline, bool is_ray_tracing)
{
   struct pipeline_code *code = calloc(1, sizeof(*code));
   if (!code)
      return NULL;

   code->references = 1;
   code->created = gt_now();
   if (is_ray_tracing || !list_shaders(code, sqtt->device, pipeline))
      code->state = CODE_UNAVAILABLE;

   /* Two pipelines can have one hash in the driver, and yet two addresses and names. */
   code->hash = gt_hash(GT_HASH_START ^ code->hash, &sqtt->code.added, sizeof(sqtt->code.added));
   sqtt->code.added++;

   if (gt_map_put(&sqtt->code.by_handle, (uint64_t)pipeline, code))
      return code;
   free(code);
   return NULL;
}

struct pipeline_code *
code_get(struct sqtt *sqtt, VkPipeline pipeline, bool is_ray_tracing)
{
   struct code_table *table = &sqtt->code;
   struct pipeline_code *code = gt_map_get(&table->by_handle, (uint64_t)pipeline);

   if (!code) {
      pthread_mutex_lock(&table->lock);
      code = gt_map_get(&table->by_handle, (uint64_t)pipeline);
      code = code ? code : add_code(sqtt, pipeline, is_ray_tracing);
      pthread_mutex_unlock(&table->lock);
   }
   if (code) {
      code->references++;
      code->name =
         object_name(object_find(&sqtt->device->objects, OBJECT_PIPELINE, (uint64_t)pipeline));
   }
   return code;
}

void
code_unref(struct pipeline_code *code)
{
   if (code && !--code->references) {
      free(code->bytes);
      free(code);
   }
}

static void
unref_value(void *code)
{
   code_unref(code);
}

void
code_table_finish(struct code_table *table)
{
   gt_map_finish(&table->by_handle, unref_value);
}

VKAPI_ATTR void VKAPI_CALL
mark_DestroyPipeline(VkDevice handle, VkPipeline pipeline, const VkAllocationCallbacks *allocator)
{
   struct sqtt *sqtt = sqtt_of(device_of(handle));

   code_unref(gt_map_remove(&sqtt->code.by_handle, (uint64_t)pipeline));
   sqtt->unmarked.DestroyPipeline(handle, pipeline, allocator);
}

/* Addresses */

static bool
move_state(struct pipeline_code *code, enum code_state from, enum code_state to)
{
   return atomic_compare_exchange_strong(&code->state, &from, to);
}

static bool
find_address(struct amd_shader *shader, struct amd_gpu *gpu, const uint32_t *dwords, uint32_t count)
{
   const uint32_t reg = amd_stage_register(gpu->chip.level, shader->stage);
   uint32_t value;

   if (!reg || !pm4_find_shader_register(dwords, count, reg, &value))
      return false;

   /* Shaders lie at the bottom of the high range, where there is one. */
   shader->address = gpu->high_addresses | (uint64_t)value << 8;
   return amd_gpu_address_is_taken(gpu, shader->address) &&
          amd_gpu_address_is_taken(gpu, shader->address + code_copy_size(shader) - 1);
}

static int
compare_addresses(const void *a, const void *b)
{
   const struct amd_shader *first = a, *second = b;
   return (first->address > second->address) - (first->address < second->address);
}

static enum code_state
locate(struct pipeline_code *code, struct amd_gpu *gpu, const uint32_t *dwords, uint32_t count)
{
   struct amd_shader shaders[AMD_STAGE_COUNT];

   for (uint32_t i = 0; i < code->shader_count; i++) {
      struct amd_shader *shader = &shaders[i];

      *shader = code->shaders[i];
      if (find_address(shader, gpu, dwords, count))
         continue;

      /* From GFX10 the driver may run the last vertex stage as a geometry shader. */
      if (shader->stage != AMD_STAGE_VS || !shader->api_stages || gpu->chip.level < AMD_GFX10)
         return CODE_UNLOCATED;
      shader->stage = AMD_STAGE_GS;
      if (!find_address(shader, gpu, dwords, count))
         return CODE_UNLOCATED;
   }

   qsort(shaders, code->shader_count, sizeof(*shaders), compare_addresses);
   if (!amd_shaders_are_adjacent(shaders, code->shader_count))
      return CODE_SCATTERED;

   memcpy(code->shaders, shaders, code->shader_count * sizeof(*shaders));
   return CODE_LOCATED;
}

void
code_locate(struct pipeline_code *code, struct sqtt *sqtt, const uint32_t *dwords, uint32_t count)
{
   if (move_state(code, CODE_UNLOCATED, CODE_BUSY))
      code->state = locate(code, &sqtt->claim->gpu, dwords, count);
}

/* The bytes */

uint32_t
code_total_size(const struct pipeline_code *code)
{
   uint32_t size = 0;
   for (uint32_t i = 0; i < code->shader_count; i++)
      size += code_copy_size(&code->shaders[i]);
   return size;
}

bool
code_begin_copy(struct pipeline_code *code)
{
   return code->state == CODE_LOCATED && move_state(code, CODE_LOCATED, CODE_BUSY);
}

void
code_end_copy(struct pipeline_code *code, const void *bytes)
{
   const uint32_t size = code_total_size(code);

   if (!bytes || !size || !(code->bytes = malloc(size))) {
      code->state = CODE_LOCATED;
      return;
   }

   /* With a wrong address or size, what we copied would not end as a shader does. */
   const uint32_t *at = memcpy(code->bytes, bytes, size);
   bool is_code = true;
   for (struct amd_shader *shader = code->shaders; shader < code->shaders + code->shader_count;
        shader++) {
      shader->code = at;
      is_code &= IS_SCALAR_FLOW(at[shader->size / 4 - 1]);
      at += code_copy_size(shader) / 4;
   }
   code->state = is_code ? CODE_COPIED : CODE_UNAVAILABLE;
}

enum code_state
code_describe(const struct pipeline_code *code, struct amd_pipeline *pipeline)
{
   const enum code_state state = code->state;
   const struct gt_name *name = code->name;

   *pipeline = (struct amd_pipeline){
      .hash = code->hash,
      .name = name ? name->text : "",
      .created = code->created,
      .shaders = code->shaders,
      .shader_count = state == CODE_COPIED ? code->shader_count : 0,
   };
   return state;
}
