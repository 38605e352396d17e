/* SPDX-License-Identifier: MIT */
#include "core/executables.h"

#include <inttypes.h>
#include <string.h>

#include "core/shader.h"

#define STATISTICS VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
#define REPRESENTATIONS VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR

#define MAX_EXECUTABLES 8
#define MAX_STATISTICS 40
#define MAX_REPRESENTATIONS 8

VkPipelineCreateFlags
executables_wanted_flags(const struct vulkan_device *device)
{
   const struct gt_options *options = gt_trace_options();

   if (!device->extras.usable[EXTRA_PIPELINE_EXECUTABLES] || !gt_wants_statistics(options))
      return 0;
   return STATISTICS | (*options->shader_folder ? REPRESENTATIONS : 0);
}

/* Asking */

static void
add_flags(struct asking_info *asking, VkComputePipelineCreateInfo *info,
          VkPipelineCreateFlags wanted)
{
   const VkPipelineCreateFlags2CreateInfoKHR *wide =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
   const VkPipelineBinaryInfoKHR *binaries =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
   const VkFlags64 given = pipeline_flags(info);

   /* These flags bypass the driver's cache, which would change the program's answer. */
   if ((given & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) ||
       (binaries && binaries->binaryCount))
      return;

   /* A pipeline and all its libraries must agree on this one. */
   if ((given & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) ||
       chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR))
      wanted &= ~REPRESENTATIONS;

   VkPipelineCreateFlags2CreateInfoKHR *copy =
      wide ? chain_edit(&info->pNext, wide, &asking->chain) : NULL;
   if (copy)
      copy->flags |= wanted;
   if (copy || !wide) {
      info->flags |= wanted;
      asking->added = wanted;
   }
}

const void *
asking_infos_init(struct asking_infos *asking, const struct vulkan_device *device,
                  const void *infos, uint32_t count, size_t stride)
{
   *asking = (struct asking_infos){0};
   if (!device->added_pipeline_flags || !(asking->each = calloc(count, sizeof(*asking->each))) ||
       !(asking->infos = malloc(count * stride)))
      return infos;

   /* Both kinds of create info begin alike. */
   memcpy(asking->infos, infos, count * stride);
   for (; asking->count < count; asking->count++)
      add_flags(&asking->each[asking->count],
                (void *)((char *)asking->infos + asking->count * stride),
                device->added_pipeline_flags);
   return asking->infos;
}

void
asking_infos_finish(struct asking_infos *asking)
{
   for (uint32_t i = 0; i < asking->count; i++)
      gt_array_finish(&asking->each[i].chain);
   free(asking->each);
   free(asking->infos);
}

/* Describing */

static void
list_statistics(struct vulkan_device *device, const VkPipelineExecutableInfoKHR *executable,
                char out[STATISTICS_SIZE])
{
   VkPipelineExecutableStatisticKHR *items = calloc(MAX_STATISTICS, sizeof(*items));
   uint32_t count = items ? MAX_STATISTICS : 0;

   for (uint32_t i = 0; i < count; i++)
      items[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
   if (!items ||
       device->vk.GetPipelineExecutableStatisticsKHR(device->handle, executable, &count, items) < 0)
      count = 0;

   for (size_t i = 0, length = 0; i < MIN2(count, MAX_STATISTICS); i++) {
      const VkPipelineExecutableStatisticValueKHR *value = &items[i].value;
      char number[48], text[320];

      /* Not %f, which follows the program's locale. */
      if (items[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR)
         snprintf(number, sizeof(number), "%" PRId64 ".%02u", (int64_t)value->f64,
                  (unsigned)((uint64_t)(__builtin_fabs(value->f64) * 100) % 100));
      else if (items[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
         snprintf(number, sizeof(number), "%" PRId64, value->i64);
      else
         snprintf(number, sizeof(number), "%" PRIu64,
                  items[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR
                     ? value->b32
                     : value->u64);

      const size_t size =
         snprintf(text, sizeof(text), "%s%.255s=%s", length ? "; " : "", items[i].name, number);
      if (length + size < STATISTICS_SIZE)
         length = stpcpy(out + length, text) - out;
   }
   free(items);
}

/* Of the driver's representations, the one that it calls assembly. */
static const struct gt_code *
keep_assembly(struct vulkan_device *device, const VkPipelineExecutableInfoKHR *executable)
{
   VkPipelineExecutableInternalRepresentationKHR items[MAX_REPRESENTATIONS], *wanted = NULL;
   const struct gt_code *code = NULL;
   uint32_t count = ARRAY_SIZE(items);

   for (uint32_t i = 0; i < count; i++)
      items[i] = (VkPipelineExecutableInternalRepresentationKHR){
         VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
   if (device->vk.GetPipelineExecutableInternalRepresentationsKHR(device->handle, executable,
                                                                  &count, items) < 0)
      return NULL;

   for (uint32_t i = 0; i < MIN2(count, ARRAY_SIZE(items)); i++)
      wanted = items[i].isText && strcasestr(items[i].name, "assembly") ? &items[i] : wanted;

   char *text = wanted ? wanted->pData = calloc(1, wanted->dataSize + 1) : NULL;
   count = MIN2(count, ARRAY_SIZE(items));
   if (text && device->vk.GetPipelineExecutableInternalRepresentationsKHR(
                  device->handle, executable, &count, items) >= 0)
      code = gt_code_keep(text, strlen(text));
   free(text);
   return code;
}

void
executables_describe(struct vulkan_device *device, VkPipeline pipeline, VkPipelineCreateFlags flags,
                     VkShaderStageFlags stage, struct gt_shader *shader,
                     char statistics[STATISTICS_SIZE])
{
   const VkPipelineInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, NULL, pipeline};
   VkPipelineExecutablePropertiesKHR items[MAX_EXECUTABLES];
   uint32_t count = ARRAY_SIZE(items);
   VkShaderStageFlags seen = 0;

   for (uint32_t i = 0; i < count; i++)
      items[i] =
         (VkPipelineExecutablePropertiesKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
   if (!flags ||
       device->vk.GetPipelineExecutablePropertiesKHR(device->handle, &info, &count, items) < 0)
      return;

   for (uint32_t i = 0; i < MIN2(count, ARRAY_SIZE(items)); i++) {
      const VkPipelineExecutableInfoKHR executable = {
         VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, pipeline, i};

      /* Intel has one for each SIMD width, and the widest last. */
      if (items[i].stages & stage)
         list_statistics(device, &executable, statistics);

      const struct gt_code *code =
         flags & REPRESENTATIONS ? keep_assembly(device, &executable) : NULL;
      char extension[24];

      snprintf(extension, sizeof(extension), items[i].stages & seen ? "%s.%u.asm" : "%s.asm",
               shader_stage_of(items[i].stages)->extension, i);
      gt_shader_add_file(shader, code, extension);
      seen |= items[i].stages;
   }
}
