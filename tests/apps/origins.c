/* SPDX-License-Identifier: MIT */

/* Work whose shaders, callers, invocations and memory the tests know: `origins CASE`. */
#include <alloca.h>

#include "cl_app.h"
#include "count_debug.h"
#include "vk_app.h"

#define MIB (1u << 20)

/* After the call, so that it is no tail call. */
#define STAY_ON_THE_STACK() __asm__ volatile("")

static struct app vulkan;
static struct cl_app opencl;

static inline __attribute__((always_inline)) void
launch(VkCommandBuffer commands, uint32_t groups)
{
   vkCmdDispatch(commands, groups, 1, 1); /* inlined dispatch */
   barrier(commands);
}

static __attribute__((noinline)) void
simulate(VkCommandBuffer commands)
{
   vkCmdDispatch(commands, 2, 1, 1); /* direct dispatch */
   barrier(commands);
   vkCmdFillBuffer(commands, vulkan.buffer, 64, 64, 0); /* fill */
   STAY_ON_THE_STACK();
}

static __attribute__((noinline)) void
illuminate(VkCommandBuffer commands)
{
   launch(commands, 3); /* call of launch */
   STAY_ON_THE_STACK();
}

static void
vk_callers(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3});
   VkCommandBuffer commands = begin(&vulkan, 0);

   bind_counter(&vulkan, commands, 0);
   simulate(commands);
   illuminate(commands);
   end(commands);
   RUN(&vulkan, commands);
   RUN(&vulkan, commands);
   app_finish(&vulkan);
}

/* The same innermost frames, at the same places, under different outer ones. */

static __attribute__((noinline)) void
with_scratch(VkCommandBuffer commands, size_t size)
{
   volatile char *scratch = alloca(size);

   scratch[0] = 0;
   illuminate(commands);
   STAY_ON_THE_STACK();
}

static __attribute__((noinline)) void
by_day(VkCommandBuffer commands, size_t size)
{
   with_scratch(commands, size); /* by day */
   STAY_ON_THE_STACK();
}

static __attribute__((noinline)) void
by_night(VkCommandBuffer commands, size_t size)
{
   with_scratch(commands, size + 1); /* by night */
   STAY_ON_THE_STACK();
}

static void
vk_ways(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3});
   VkCommandBuffer commands = begin(&vulkan, ONCE);

   bind_counter(&vulkan, commands, 0);
   for (unsigned i = 0; i < 60; i++)
      (i % 3 ? by_day : by_night)(commands, 1 + i % 5 * 48);
   RUN(&vulkan, end(commands));
   app_finish(&vulkan);
}

static __attribute__((noinline)) VkPipeline
build_from_heap(const uint32_t *code, size_t size, bool changes_body)
{
   const uint32_t op_function = 5 << 16 | 54, dont_inline = 2;
   uint32_t *copy = memcpy(malloc(size), code, size);
   VkPipeline pipeline;

   /* Another generator's number, and so another hash. */
   copy[2]++;
   for (uint32_t *at = copy + 5; changes_body && at < copy + size / 4; at += *at >> 16) {
      if (*at == op_function)
         at[3] = dont_inline;
   }

   const VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = vulkan.layout,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = app_shader(&vulkan, copy, size), .pName = "main"}};
   OK(vkCreateComputePipelines(vulkan.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
   vkDestroyShaderModule(vulkan.device, info.stage.module, NULL);
   free(copy);
   return pipeline;
}

static void
vk_shaders(void)
{
   struct target target;

   app_init(&vulkan, (struct app_options){.minor = 3});
   target_init(&target, &vulkan, true, 0);
   const VkPipeline pipelines[] = {
      app_pipeline(&vulkan, 16), /* never run */
      app_pipeline(&vulkan, 8),
      app_pipeline(&vulkan, 32),
      build_from_heap(count_debug, sizeof(count_debug), false),
      build_from_heap(counter_code.pCode, counter_code.codeSize, false),
      build_from_heap(counter_code.pCode, counter_code.codeSize, true),
   };
   app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[2], "../wide/blur");

   VkCommandBuffer commands = begin(&vulkan, ONCE);
   dispatch(&vulkan, commands, 5, 0);
   for (unsigned i = 1; i < COUNT(pipelines); i++) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i]);
      launch(commands, 5);
   }
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(&target, commands);
   draw(&target, commands);
   vkCmdEndRenderPass(commands);
   RUN(&vulkan, end(commands));

   for (unsigned i = 0; i < COUNT(pipelines); i++)
      vkDestroyPipeline(vulkan.device, pipelines[i], NULL);
   target_finish(&target, &vulkan);
   app_finish(&vulkan);
}

/* Its queries lie around a dispatch, and in the first of two passes. It prints their answers. */
static void
vk_own_statistics(void)
{
   const VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2),
                                               .features.pipelineStatisticsQuery = true};
   const VkQueryPoolCreateInfo info = {
      TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 2,
      .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                            VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
   struct target target;
   VkQueryPool pool;
   uint32_t answers[4];

   app_init(&vulkan, (struct app_options){.minor = 1, .device_chain = &features});
   target_init(&target, &vulkan, true, 0);
   OK(vkCreateQueryPool(vulkan.device, &info, NULL, &pool));

   VkCommandBuffer commands = begin(&vulkan, ONCE);
   vkCmdResetQueryPool(commands, pool, 0, 2);
   vkCmdBeginQuery(commands, pool, 0, 0);
   dispatch(&vulkan, commands, 3, 0);
   vkCmdEndQuery(commands, pool, 0);
   dispatch(&vulkan, commands, 5, 0);

   for (unsigned pass = 0; pass < 2; pass++) {
      begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
      draw(&target, commands);
      if (!pass) {
         vkCmdBeginQuery(commands, pool, 1, 0);
         draw(&target, commands);
         vkCmdEndQuery(commands, pool, 1);
      }
      vkCmdEndRenderPass(commands);
      barrier(commands);
   }
   RUN(&vulkan, end(commands));

   OK(vkGetQueryPoolResults(vulkan.device, pool, 0, 2, sizeof(answers), answers, 8,
                            VK_QUERY_RESULT_WAIT_BIT));
   printf("answers %u %u\n", answers[1], answers[2]);
   vkDestroyQueryPool(vulkan.device, pool, NULL);
   target_finish(&target, &vulkan);
   app_finish(&vulkan);
}

static VkDeviceMemory
allocate(unsigned mib)
{
   return app_memory(&vulkan, (VkMemoryRequirements){(uint64_t)mib * MIB, 1, ~0u}, 0);
}

static void
bind_named_buffer(VkDeviceMemory memory, VkDeviceSize offset, const char *name, bool names_first)
{
   const VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = 256,
                                    .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
   VkBuffer buffer;

   OK(vkCreateBuffer(vulkan.device, &info, NULL, &buffer));
   if (names_first)
      app_name(&vulkan, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
   OK(vkBindBufferMemory(vulkan.device, buffer, memory, offset));
   if (!names_first)
      app_name(&vulkan, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
   vkDestroyBuffer(vulkan.device, buffer, NULL);
}

/* 66 MiB at the peak, of which 26 are never freed. */
static void
vk_memory(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3});
   VkDeviceMemory scratch = allocate(40), shared = allocate(5);

   app_name(&vulkan, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)allocate(8), "arena");
   bind_named_buffer(allocate(7), 0, "vertices", true);
   for (unsigned i = 0; i < 3; i++)
      bind_named_buffer(allocate(2), 0, "staging", false);
   bind_named_buffer(shared, 0, "one of two", true);
   bind_named_buffer(shared, 4096, "the other", false);

   run_one_dispatch(&vulkan, 0);
   vkFreeMemory(vulkan.device, scratch, NULL);
   app_finish(&vulkan);
}

/* OpenCL */

static __attribute__((noinline)) void
enqueue_one(cl_kernel kernel)
{
   OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &opencl.buffer));
   OK(clEnqueueTask(opencl.queue, kernel, 0, NULL, NULL)); /* enqueue */
   OK(clReleaseKernel(kernel));
}

static void
cl_builds(void)
{
   const char *source = "kernel void add(global uint *n) { *n += STEP; } kernel void idle() {}";

   cl_app_init(&opencl, 0);
   for (unsigned i = 0; i < 3; i++) {
      cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
      const char *options = i == 1 ? "-DSTEP=10" : "-DSTEP=1";

      OK(clBuildProgram(program, 0, NULL, options, NULL, NULL)); /* build */
      OK(clReleaseKernel(clCreateKernel(program, "idle", NULL)));
      enqueue_one(clCreateKernel(program, "add", NULL));
      OK(clFinish(opencl.queue));
      OK(clReleaseProgram(program));
   }
   cl_app_finish(&opencl);
}

/* 31 MiB at the peak, of which 9 are never released. */
static void
cl_memory(void)
{
   cl_app_init(&opencl, 0);
   cl_mem scratch = clCreateBuffer(opencl.context, 0, 20 * (size_t)MIB, NULL, NULL);
   void *shared = clSVMAlloc(opencl.context, CL_MEM_READ_WRITE, 2 * (size_t)MIB, 0);
   cl_mem kept = clCreateBuffer(opencl.context, 0, 8 * (size_t)MIB, NULL, NULL);

   EXPECT(clCreateImage2D(opencl.context, CL_MEM_READ_WRITE,
                          &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 512, 512, 0, NULL, NULL));
   OK(clReleaseMemObject(clCreateSubBuffer(kept, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                           &(cl_buffer_region){0, 4096}, NULL)));
   OK(clRetainMemObject(kept));
   OK(clReleaseMemObject(kept));

   bump(&opencl, opencl.queue, NULL, NULL);
   OK(clReleaseMemObject(scratch));
   clSVMFree(opencl.context, shared);
   cl_app_finish(&opencl);
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(vk_callers), CASE(vk_ways),   CASE(vk_shaders), CASE(vk_own_statistics),
      CASE(vk_memory),  CASE(cl_builds), CASE(cl_memory),  {0},
   };
   return argc > 1 && run_case(cases, argv[1]) ? 0 : 2;
}
