/* SPDX-License-Identifier: MIT */

/* Cases about the ways in which code reaches a pipeline. A dispatch's grid numbers the way. */
#include "vk_app.h"

static struct app app;
static const uint32_t width = 4;
static const VkSpecializationMapEntry width_entry = {7, 0, sizeof(width)};
static const VkSpecializationInfo specialization = {1, &width_entry, sizeof(width), &width};

/* The features, with dynamic rendering after them. */
static void
start(void *features, const char *extension, const char *second)
{
   static VkPhysicalDeviceVulkan13Features core = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                                   .dynamicRendering = true,
                                                   .pipelineCreationCacheControl = true};

   ((VkBaseOutStructure *)features)->pNext = (void *)&core;
   app_init(&app, (struct app_options){
                     .minor = 3, .extensions = {extension, second}, .device_chain = features});
}

static VkComputePipelineCreateInfo
compute_info(VkShaderModule module, const void *stage_chain)
{
   return (VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = app.layout,
                                        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                  stage_chain, 0, VK_SHADER_STAGE_COMPUTE_BIT,
                                                  module, "main", &specialization}};
}

static void
use_pipeline(VkComputePipelineCreateInfo info, VkPipelineCache cache)
{
   vkDestroyPipeline(app.device, app.pipeline, NULL);
   OK(vkCreateComputePipelines(app.device, cache, 1, &info, NULL, &app.pipeline));
}

static void
run_way(uint32_t number)
{
   VkCommandBuffer commands = begin(&app, ONCE);

   dispatch(&app, commands, number, 0);
   RUN(&app, end(commands));
}

static void
run_pass(struct target *target)
{
   VkCommandBuffer commands = begin(&app, ONCE);

   begin_pass(target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(target, commands);
   vkCmdEndRenderPass(commands);
   barrier(commands);
   RUN(&app, end(commands));
}

static void
cleared_inline_and_linked(void)
{
   start(
      &(VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT){
         TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), NULL, true},
      "VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library");
   run_way(1);

   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "old");
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "");
   run_way(2);

   use_pipeline(compute_info(VK_NULL_HANDLE, &counter_code), VK_NULL_HANDLE);
   run_way(3);

   const VkDebugUtilsObjectNameInfoEXT named = {TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
                                                &counter_code, VK_OBJECT_TYPE_SHADER_MODULE, 0,
                                                "blur"};
   use_pipeline(compute_info(VK_NULL_HANDLE, &named), VK_NULL_HANDLE);
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "old");
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "");
   run_way(4);

   const char *const fragment_names[] = {NULL, "", "water"};
   for (unsigned i = 0; i < COUNT(fragment_names); i++) {
      struct target target;

      target_init(&target, &app, true, 0);
      if (fragment_names[i])
         target_link_libraries(&target, &app, fragment_names[i]);
      run_pass(&target);
      target_finish(&target, &app);
   }
   app_finish(&app);
}

static void
use_identifier(const VkShaderModuleIdentifierEXT *identifier, VkPipelineCache cache)
{
   const VkPipelineShaderStageModuleIdentifierCreateInfoEXT stage = {
      TYPE(PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT), NULL,
      identifier->identifierSize, identifier->identifier};
   VkComputePipelineCreateInfo info = compute_info(VK_NULL_HANDLE, &stage);

   info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
   use_pipeline(info, cache);
}

static void
module_identifiers(void)
{
   VkShaderModuleIdentifierEXT identifier = {TYPE(SHADER_MODULE_IDENTIFIER_EXT)};
   VkPipelineCache cache;

   start(
      &(VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT){
         TYPE(PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT), NULL, true},
      "VK_EXT_shader_module_identifier", NULL);
   OK(vkCreatePipelineCache(
      app.device, &(VkPipelineCacheCreateInfo){TYPE(PIPELINE_CACHE_CREATE_INFO)}, NULL, &cache));

   VkShaderModule module = app_shader(&app, counter_code.pCode, counter_code.codeSize);
   use_pipeline(compute_info(module, NULL), cache);
   run_way(1);

   FUNCTION(&app, vkGetShaderModuleCreateInfoIdentifierEXT)(app.device, &counter_code, &identifier);
   use_identifier(&identifier, cache);
   run_way(2);

   FUNCTION(&app, vkGetShaderModuleIdentifierEXT)(app.device, module, &identifier);
   app_name(&app, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "blur");
   vkDestroyShaderModule(app.device, module, NULL);
   use_identifier(&identifier, cache);
   run_way(3);

   vkDestroyPipelineCache(app.device, cache, NULL);
   app_finish(&app);
}

#ifdef VK_KHR_pipeline_binary
#define MAX_BINARIES 4

struct saved_pipeline {
   uint32_t count;
   VkPipelineBinaryKeyKHR keys[MAX_BINARIES];
   size_t sizes[MAX_BINARIES];
   char data[MAX_BINARIES][1 << 16];
};

static void
save_pipeline(struct saved_pipeline *saved, const uint32_t *own_width)
{
   const VkPipelineCreateFlags2CreateInfoKHR capture = {
      TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR), NULL,
      VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
   const VkSpecializationInfo own = {1, &width_entry, sizeof(*own_width), own_width};
   VkComputePipelineCreateInfo info = compute_info(VK_NULL_HANDLE, &counter_code);
   VkPipelineBinaryKHR binaries[MAX_BINARIES];
   VkPipelineBinaryHandlesInfoKHR made = {TYPE(PIPELINE_BINARY_HANDLES_INFO_KHR), NULL,
                                          MAX_BINARIES, binaries};

   info.pNext = &capture;
   info.stage.pSpecializationInfo = &own;
   use_pipeline(info, VK_NULL_HANDLE);
   OK(FUNCTION(&app, vkCreatePipelineBinariesKHR)(
      app.device,
      &(VkPipelineBinaryCreateInfoKHR){TYPE(PIPELINE_BINARY_CREATE_INFO_KHR),
                                       .pipeline = app.pipeline},
      NULL, &made));

   for (saved->count = 0; saved->count < made.pipelineBinaryCount; saved->count++) {
      const uint32_t i = saved->count;
      const VkPipelineBinaryDataInfoKHR which = {TYPE(PIPELINE_BINARY_DATA_INFO_KHR), NULL,
                                                 binaries[i]};

      saved->keys[i] = (VkPipelineBinaryKeyKHR){TYPE(PIPELINE_BINARY_KEY_KHR)};
      saved->sizes[i] = sizeof(saved->data[i]);
      OK(FUNCTION(&app, vkGetPipelineBinaryDataKHR)(app.device, &which, &saved->keys[i],
                                                    &saved->sizes[i], saved->data[i]));
      FUNCTION(&app, vkDestroyPipelineBinaryKHR)(app.device, binaries[i], NULL);
   }
}

static void
load_pipeline(struct saved_pipeline *saved)
{
   VkPipelineBinaryDataKHR data[MAX_BINARIES];
   VkPipelineBinaryKHR binaries[MAX_BINARIES];
   VkPipelineBinaryHandlesInfoKHR made = {TYPE(PIPELINE_BINARY_HANDLES_INFO_KHR), NULL,
                                          saved->count, binaries};
   const VkPipelineBinaryKeysAndDataKHR stored = {saved->count, saved->keys, data};
   const VkPipelineBinaryInfoKHR from = {TYPE(PIPELINE_BINARY_INFO_KHR), NULL, saved->count,
                                         binaries};
   VkComputePipelineCreateInfo info = compute_info(VK_NULL_HANDLE, NULL);

   for (uint32_t i = 0; i < saved->count; i++)
      data[i] = (VkPipelineBinaryDataKHR){saved->sizes[i], saved->data[i]};
   OK(FUNCTION(&app, vkCreatePipelineBinariesKHR)(
      app.device,
      &(VkPipelineBinaryCreateInfoKHR){TYPE(PIPELINE_BINARY_CREATE_INFO_KHR), NULL, &stored}, NULL,
      &made));

   info.pNext = &from;
   use_pipeline(info, VK_NULL_HANDLE);
   for (uint32_t i = 0; i < saved->count; i++)
      FUNCTION(&app, vkDestroyPipelineBinaryKHR)(app.device, binaries[i], NULL);
}

/* The second device knows the binaries only as a later run would, from a file. */
static void
pipeline_binaries(void)
{
   static struct saved_pipeline saved[2];

   for (uint32_t device = 0; device < 2; device++) {
      start(
         &(VkPhysicalDevicePipelineBinaryFeaturesKHR){
            TYPE(PHYSICAL_DEVICE_PIPELINE_BINARY_FEATURES_KHR), NULL, true},
         "VK_KHR_pipeline_binary", "VK_KHR_maintenance5");
      if (!device) {
         run_way(1);
         save_pipeline(&saved[0], &width);
         save_pipeline(&saved[1], &(uint32_t){8});
      }
      for (uint32_t i = 0; i < COUNT(saved); i++) {
         load_pipeline(&saved[i]);
         run_way(2 + 2 * device + i);
      }
      app_finish(&app);
   }
}
#endif

#ifdef VK_EXT_shader_object
static VkShaderEXT
shader_object(VkShaderStageFlagBits stage, VkShaderCodeTypeEXT type, const void *bytes, size_t size)
{
   const VkShaderCreateInfoEXT info = {
      TYPE(SHADER_CREATE_INFO_EXT),
      NULL,
      0,
      stage,
      stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_SHADER_STAGE_FRAGMENT_BIT : 0,
      type,
      size,
      bytes,
      "main",
      1,
      &app.set_layout,
      1,
      &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4},
      stage == VK_SHADER_STAGE_COMPUTE_BIT ? &specialization : NULL};
   VkShaderEXT shader;

   OK(FUNCTION(&app, vkCreateShadersEXT)(app.device, 1, &info, NULL, &shader));
   return shader;
}

static void
bind_shader(VkCommandBuffer commands, VkShaderStageFlagBits stage, VkShaderEXT shader)
{
   FUNCTION(&app, vkCmdBindShadersEXT)(commands, 1, &stage, &shader);
}

static void
draw_with_shader_objects(VkCommandBuffer commands, VkShaderEXT vertex, VkShaderEXT fragment)
{
   struct target target;

   target_init(&target, &app, false, 0);
   vkCmdSetViewportWithCount(commands, 1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1});
   vkCmdSetScissorWithCount(commands, 1, &(VkRect2D){.extent = {SIDE, SIDE}});
   vkCmdSetRasterizerDiscardEnable(commands, true);
   vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
   vkCmdSetPrimitiveRestartEnable(commands, false);
   FUNCTION(&app, vkCmdSetVertexInputEXT)(commands, 0, NULL, 0, NULL);

   begin_rendering(&target, commands, 0);
   bind_shader(commands, VK_SHADER_STAGE_FRAGMENT_BIT, fragment);
   bind_shader(commands, VK_SHADER_STAGE_VERTEX_BIT, vertex);
   vkCmdDraw(commands, 3, 1, 0, 0);
   bind_shader(commands, VK_SHADER_STAGE_FRAGMENT_BIT, VK_NULL_HANDLE);
   vkCmdDraw(commands, 3, 1, 0, 0);
   vkCmdEndRendering(commands);
   RUN(&app, end(commands));
   target_finish(&target, &app);
}

static void
shader_objects(void)
{
   static _Alignas(16) char binary[1 << 18];
   const VkShaderCodeTypeEXT spirv = VK_SHADER_CODE_TYPE_SPIRV_EXT;
   size_t size = sizeof(binary);

   start(
      &(VkPhysicalDeviceShaderObjectFeaturesEXT){TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT),
                                                 NULL, true},
      "VK_EXT_shader_object", NULL);
   VkShaderEXT shaders[4] = {
      shader_object(VK_SHADER_STAGE_VERTEX_BIT, spirv, vertex_code.pCode, vertex_code.codeSize),
      shader_object(VK_SHADER_STAGE_FRAGMENT_BIT, spirv, fragment_code.pCode,
                    fragment_code.codeSize),
      shader_object(VK_SHADER_STAGE_COMPUTE_BIT, spirv, counter_code.pCode, counter_code.codeSize),
   };
   OK(FUNCTION(&app, vkGetShaderBinaryDataEXT)(app.device, shaders[2], &size, binary));
   shaders[3] =
      shader_object(VK_SHADER_STAGE_COMPUTE_BIT, VK_SHADER_CODE_TYPE_BINARY_EXT, binary, size);
   app_name(&app, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[0], "terrain");
   app_name(&app, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[1], "water");

   VkCommandBuffer commands = begin(&app, ONCE);
   dispatch(&app, commands, 1, 0);
   for (uint32_t way = 2; way < COUNT(shaders); way++) {
      bind_shader(commands, VK_SHADER_STAGE_COMPUTE_BIT, shaders[way]);
      vkCmdDispatch(commands, way, 1, 1);
      barrier(commands);
   }
   draw_with_shader_objects(commands, shaders[0], shaders[1]);

   for (unsigned i = 0; i < COUNT(shaders); i++)
      FUNCTION(&app, vkDestroyShaderEXT)(app.device, shaders[i], NULL);
   app_finish(&app);
}
#endif

const struct test_case vk_name_cases[] = {
   CASE(cleared_inline_and_linked),
   CASE(module_identifiers),
#ifdef VK_KHR_pipeline_binary
   CASE(pipeline_binaries),
#endif
#ifdef VK_EXT_shader_object
   CASE(shader_objects),
#endif
   {0},
};
