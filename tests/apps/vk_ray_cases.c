/* SPDX-License-Identifier: MIT */

/* Builds an empty scene, and launches rays that do nothing. */
#include "vk_app.h"

#include "empty.rgen.h"
#include "empty.rmiss.h"

#define PART ((VkDeviceSize)1 << 18)

static struct app app;

/* Three parts: the shader binding table, the scene, and scratch for its build. */
static struct {
   VkBuffer buffer;
   VkDeviceMemory memory;
   VkDeviceAddress address;
   void *mapped;
} store;

static void
create_store(void)
{
   const VkBufferCreateInfo buffer = {
      TYPE(BUFFER_CREATE_INFO), .size = 3 * PART,
      .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
               VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR};
   const VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO), NULL,
                                            VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};

   OK(vkCreateBuffer(app.device, &buffer, NULL, &store.buffer));
   OK(vkAllocateMemory(app.device,
                       &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), &flags, buffer.size},
                       NULL, &store.memory));
   OK(vkBindBufferMemory(app.device, store.buffer, store.memory, 0));
   OK(vkMapMemory(app.device, store.memory, 0, VK_WHOLE_SIZE, 0, &store.mapped));
   store.address = vkGetBufferDeviceAddress(
      app.device,
      &(VkBufferDeviceAddressInfo){TYPE(BUFFER_DEVICE_ADDRESS_INFO), NULL, store.buffer});
}

static VkAccelerationStructureKHR
build_scene(VkCommandBuffer commands)
{
   const VkAccelerationStructureCreateInfoKHR scene = {TYPE(ACCELERATION_STRUCTURE_CREATE_INFO_KHR),
                                                       .buffer = store.buffer, .offset = PART,
                                                       .size = PART};
   const VkAccelerationStructureGeometryKHR nothing = {
      TYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR), .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
      .geometry.instances = {TYPE(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR)}};
   VkAccelerationStructureBuildGeometryInfoKHR build = {
      TYPE(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR), .geometryCount = 1,
      .pGeometries = &nothing, .scratchData.deviceAddress = store.address + 2 * PART};
   const VkAccelerationStructureBuildRangeInfoKHR *range =
      &(VkAccelerationStructureBuildRangeInfoKHR){0};

   OK(FUNCTION(&app, vkCreateAccelerationStructureKHR)(app.device, &scene, NULL,
                                                       &build.dstAccelerationStructure));
   FUNCTION(&app, vkCmdBuildAccelerationStructuresKHR)(commands, 1, &build, &range);
   barrier(commands);
   return build.dstAccelerationStructure;
}

static VkPipeline
create_pipeline(void)
{
   const uint32_t unused = VK_SHADER_UNUSED_KHR;
   const VkPipelineShaderStageCreateInfo stages[] = {
      {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), NULL, 0, VK_SHADER_STAGE_RAYGEN_BIT_KHR,
       app_shader(&app, empty_rgen, sizeof(empty_rgen)), "main"},
      {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), NULL, 0, VK_SHADER_STAGE_MISS_BIT_KHR,
       app_shader(&app, empty_rmiss, sizeof(empty_rmiss)), "main"},
   };
   const VkRayTracingShaderGroupCreateInfoKHR groups[] = {
      {TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), .generalShader = 0, unused, unused, unused},
      {TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), .generalShader = 1, unused, unused, unused},
   };
   const VkRayTracingPipelineCreateInfoKHR info = {TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                                   NULL,
                                                   0,
                                                   COUNT(stages),
                                                   stages,
                                                   COUNT(groups),
                                                   groups,
                                                   1,
                                                   .layout = app.layout};
   VkPipeline pipeline;

   app_name(&app, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)stages[0].module, "shadow rays");
   OK(FUNCTION(&app, vkCreateRayTracingPipelinesKHR)(app.device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                     &info, NULL, &pipeline));
   for (unsigned i = 0; i < COUNT(stages); i++)
      vkDestroyShaderModule(app.device, stages[i].module, NULL);
   return pipeline;
}

static void
ray_tracing(void)
{
   VkPhysicalDeviceVulkan12Features core = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                            .bufferDeviceAddress = true};
   VkPhysicalDeviceAccelerationStructureFeaturesKHR scenes = {
      TYPE(PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR), &core, true};
   VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
      TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), &scenes, true};

   app_init(&app, (struct app_options){.minor = 3,
                                       .device_chain = &rays,
                                       .extensions = {"VK_KHR_ray_tracing_pipeline",
                                                      "VK_KHR_acceleration_structure",
                                                      "VK_KHR_deferred_host_operations"}});
   create_store();

   VkPipeline pipeline = create_pipeline();
   const VkStridedDeviceAddressRegionKHR table = {store.address, 32, 32}, none = {0};
   OK(FUNCTION(&app, vkGetRayTracingShaderGroupHandlesKHR)(app.device, pipeline, 0, 1, table.size,
                                                           store.mapped));

   VkCommandBuffer commands = begin(&app, ONCE);
   VkAccelerationStructureKHR scene = build_scene(commands);
   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
   FUNCTION(&app, vkCmdTraceRaysKHR)(commands, &table, &none, &none, &none, 8, 8, 1);
   RUN(&app, end(commands));

   FUNCTION(&app, vkDestroyAccelerationStructureKHR)(app.device, scene, NULL);
   vkDestroyPipeline(app.device, pipeline, NULL);
   vkDestroyBuffer(app.device, store.buffer, NULL);
   vkFreeMemory(app.device, store.memory, NULL);
   app_finish(&app);
}

const struct test_case vk_ray_cases[] = {CASE(ray_tracing), {0}};
