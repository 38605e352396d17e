/* SPDX-License-Identifier: MIT */

/*
 * The workloads of bench/diff_noise.py: `steady gravity|cloth PERCENT`. The kernel of that name
 * does this many percent of its usual work.
 */
#include "cl_app.h"
#include "vk_app.h"

#define STEPS 50
#define BODIES 8192

static unsigned percent;

static cl_kernel
create_kernel(cl_program program, const char *name, cl_mem bodies, cl_uint rounds)
{
   cl_kernel kernel;

   EXPECT(kernel = clCreateKernel(program, name, NULL));
   OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &bodies));
   OK(clSetKernelArg(kernel, 1, sizeof(rounds), &rounds));
   return kernel;
}

/* OpenCL: an upload, two kernels and a read in each step. */
static void
gravity(void)
{
   const char *source = "kernel void gravity(global float *bodies, uint neighbours) {"
                        "   const size_t i = get_global_id(0), n = get_global_size(0);"
                        "   float pull = 0;"
                        "   for (uint k = 1; k <= neighbours; k++) {"
                        "      const float distance = bodies[i ^ k] - bodies[i];"
                        "      pull += distance / sqrt(distance * distance + 1);"
                        "   }"
                        "   bodies[n + i] = pull;"
                        "}"
                        "kernel void settle(global float *bodies, uint rounds) {"
                        "   global float *body = bodies + get_global_size(0) + get_global_id(0);"
                        "   for (uint k = 0; k < rounds; k++) *body = 1 / (*body * *body + 2);"
                        "}";
   static float places[BODIES];
   struct cl_app app;
   cl_program program;
   cl_mem bodies;

   cl_app_init(&app, 0);
   EXPECT(program = clCreateProgramWithSource(app.context, 1, &source, NULL, NULL));
   OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
   EXPECT(bodies = clCreateBuffer(app.context, 0, 2 * sizeof(places), NULL, NULL));
   const cl_kernel kernels[] = {create_kernel(program, "gravity", bodies, percent / 2),
                                create_kernel(program, "settle", bodies, 30)};

   for (unsigned step = 0; step < STEPS; step++) {
      OK(clEnqueueWriteBuffer(app.queue, bodies, CL_FALSE, 0, sizeof(places), places, 0, NULL,
                              NULL));
      for (unsigned i = 0; i < COUNT(kernels); i++)
         OK(clEnqueueNDRangeKernel(app.queue, kernels[i], 1, NULL, &(size_t){BODIES},
                                   &(size_t){128}, 0, NULL, NULL));
      OK(clEnqueueReadBuffer(app.queue, bodies, CL_TRUE, sizeof(places), sizeof(places), places, 0,
                             NULL, NULL));
   }
}

/* Vulkan: a fill and three dispatches under a label in each step. The last has one workgroup. */
static void
cloth(void)
{
   const struct {
      const char *name;
      uint32_t groups, spins;
   } work[] = {{"cloth", 16, 80 * percent}, {"collide", 12, 3000}, {"reduce", 1, 6000}};
   VkPipeline pipelines[COUNT(work)];
   struct app app;

   app_init(&app, (struct app_options){.minor = 0});
   for (unsigned i = 0; i < COUNT(work); i++) {
      pipelines[i] = app_pipeline(&app, 8 + 8 * i);
      app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[i], work[i].name);
   }

   for (unsigned step = 0; step < STEPS; step++) {
      VkCommandBuffer commands = begin(&app, ONCE);

      push_label(&app, commands, "step");
      vkCmdFillBuffer(commands, app.buffer, 64, 256, step);
      for (unsigned i = 0; i < COUNT(work); i++) {
         app.pipeline = pipelines[i];
         dispatch(&app, commands, work[i].groups, work[i].spins);
      }
      pop_label(&app, commands);
      RUN(&app, end(commands));
   }
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {CASE(gravity), CASE(cloth), {0}};

   EXPECT(argc == 3);
   percent = strtoul(argv[2], NULL, 10);
   EXPECT(run_case(cases, argv[1]));
   return 0;
}
