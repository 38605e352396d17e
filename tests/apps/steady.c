/* SPDX-License-Identifier: MIT */

/*
 * The workloads of bench/diff_noise.py: `steady heat|particles PERCENT`. The kernel of that name
 * does this many percent of its usual work.
 */
#include "cl_app.h"
#include "vk_app.h"

#define STEPS 60
#define CELLS 4096

static unsigned percent;

static cl_kernel
create_kernel(cl_program program, const char *name, cl_mem cells, cl_uint rounds)
{
   cl_kernel kernel;

   EXPECT(kernel = clCreateKernel(program, name, NULL));
   OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &cells));
   OK(clSetKernelArg(kernel, 1, sizeof(rounds), &rounds));
   return kernel;
}

/* OpenCL: an upload, two kernels and a read in each step. */
static void
heat(void)
{
   const char *source = "kernel void heat(global float *cells, uint reach) {"
                        "   const size_t i = get_global_id(0), n = get_global_size(0);"
                        "   float sum = 0;"
                        "   for (uint k = 0; k < reach; k++) sum = sum * 0.5f + cells[(i + k) % n];"
                        "   cells[n + i] = sum;"
                        "}"
                        "kernel void shade(global float *cells, uint rounds) {"
                        "   global float *cell = cells + get_global_size(0) + get_global_id(0);"
                        "   for (uint k = 0; k < rounds; k++) *cell = sqrt(*cell + 1);"
                        "}";
   static float field[CELLS];
   struct cl_app app;
   cl_program program;
   cl_mem cells;

   cl_app_init(&app, 0);
   EXPECT(program = clCreateProgramWithSource(app.context, 1, &source, NULL, NULL));
   OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
   EXPECT(cells = clCreateBuffer(app.context, 0, 2 * sizeof(field), NULL, NULL));
   const cl_kernel kernels[] = {create_kernel(program, "heat", cells, percent),
                                create_kernel(program, "shade", cells, 12)};

   for (unsigned step = 0; step < STEPS; step++) {
      OK(clEnqueueWriteBuffer(app.queue, cells, CL_FALSE, 0, sizeof(field), field, 0, NULL, NULL));
      for (unsigned i = 0; i < COUNT(kernels); i++)
         OK(clEnqueueNDRangeKernel(app.queue, kernels[i], 1, NULL, &(size_t){CELLS}, &(size_t){64},
                                   0, NULL, NULL));
      OK(clEnqueueReadBuffer(app.queue, cells, CL_TRUE, sizeof(field), sizeof(field), field, 0,
                             NULL, NULL));
   }
}

/* Vulkan: a fill and two dispatches under a label in each step. */
static void
particles(void)
{
   struct app app;

   app_init(&app, (struct app_options){.minor = 0});
   const VkPipeline pipelines[] = {app_pipeline(&app, 8), app_pipeline(&app, 16)};
   const uint32_t spins[] = {100 * percent, 2000};

   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[0], "particles");
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[1], "forces");

   for (unsigned step = 0; step < STEPS; step++) {
      VkCommandBuffer commands = begin(&app, ONCE);

      push_label(&app, commands, "step");
      vkCmdFillBuffer(commands, app.buffer, 64, 256, step);
      for (unsigned i = 0; i < COUNT(pipelines); i++) {
         app.pipeline = pipelines[i];
         dispatch(&app, commands, 8, spins[i]);
      }
      pop_label(&app, commands);
      RUN(&app, end(commands));
   }
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {CASE(heat), CASE(particles), {0}};

   EXPECT(argc == 3);
   percent = strtoul(argv[2], NULL, 10);
   EXPECT(run_case(cases, argv[1]));
   return 0;
}
