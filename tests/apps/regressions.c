/* SPDX-License-Identifier: MIT */

/* `regressions CASE before|after`: ways to get slower that hide from a comparison by name. */
#include "cl_app.h"
#include "vk_app.h"

#define STEPS 40
#define GROUP 64
#define LABELS 60000
#define LABELS_IN_BUFFER 2000

static bool is_after;
static struct cl_app opencl;

static cl_kernel
build(const char *name, unsigned weight)
{
   const char *source = "kernel void NAME(global uint *out, uint rounds) {"
                        "   uint x = get_global_id(0) + 1;"
                        "   for (uint i = 0; i < WEIGHT * rounds; i++)"
                        "      x ^= x << 13, x ^= x >> 17, x ^= x << 5;"
                        "   out[get_local_id(0)] = x;"
                        "}";
   char options[64];
   cl_program program;
   cl_kernel kernel;

   if (!opencl.context)
      cl_app_init(&opencl, 0);
   snprintf(options, sizeof(options), "-DNAME=%s -DWEIGHT=%u", name, weight);
   EXPECT(program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL));
   OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
   EXPECT(kernel = clCreateKernel(program, name, NULL));
   OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &opencl.buffer));
   OK(clReleaseProgram(program));
   return kernel;
}

static void
launch(cl_kernel kernel, size_t groups, cl_uint rounds)
{
   OK(clSetKernelArg(kernel, 1, sizeof(rounds), &rounds));
   OK(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &(size_t){groups * GROUP},
                             &(size_t){GROUP}, 0, NULL, NULL));
   OK(clFinish(opencl.queue));
}

static void
small_and_large(size_t large_groups, cl_uint large_rounds)
{
   cl_kernel kernel = build("relax", 1);

   for (unsigned i = 0; i < 5 * STEPS; i++) {
      if (i % 5 == 4)
         launch(kernel, large_groups, is_after ? 5 * large_rounds : large_rounds);
      else
         launch(kernel, 1, 100);
   }
   OK(clReleaseKernel(kernel));
}

static void
large_launch(void)
{
   small_and_large(16, 200);
}

/* Only an argument tells the large launch from the small ones. */
static void
large_input(void)
{
   small_and_large(1, 3200);
}

static void
costly_build(void)
{
   cl_kernel cheap = build("solve", 1), costly = build("solve", is_after ? 90 : 30);

   for (unsigned i = 0; i < 4 * STEPS; i++)
      launch(i % 4 == 3 ? costly : cheap, 1, 100);
   OK(clReleaseKernel(cheap));
   OK(clReleaseKernel(costly));
}

static void
more_launches(void)
{
   cl_kernel kernel = build("relax", 1);

   for (unsigned i = 0; i < (is_after ? 3 * STEPS : STEPS); i++)
      launch(kernel, 1, 2000);
   OK(clReleaseKernel(kernel));
}

static void
fallback(void)
{
   cl_kernel common = build("relax", 1);
   cl_kernel chosen = is_after ? build("fallback", 20) : build("fast", 1);

   for (unsigned i = 0; i < STEPS; i++) {
      launch(common, 1, 1000);
      launch(chosen, 1, 200);
   }
   OK(clReleaseKernel(common));
   OK(clReleaseKernel(chosen));
}

static void
after_many_labels(void)
{
   struct app app;
   char text[32];

   app_init(&app, (struct app_options){.minor = 0});
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "late");

   for (unsigned frame = 0; frame < LABELS;) {
      VkCommandBuffer commands = begin(&app, ONCE);

      do {
         snprintf(text, sizeof(text), "frame %u", frame);
         push_label(&app, commands, text);
         vkCmdFillBuffer(commands, app.buffer, 64, 4, frame);
         pop_label(&app, commands);
      } while (++frame % LABELS_IN_BUFFER);
      RUN(&app, end(commands));
      vkFreeCommandBuffers(app.device, app.pool, 1, &commands);
   }

   for (unsigned i = 0; i < STEPS; i++)
      run_one_dispatch(&app, is_after ? 60000 : 20000);
   app_finish(&app);
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(large_launch),
      CASE(large_input),
      CASE(costly_build),
      CASE(more_launches),
      CASE(fallback),
      CASE(after_many_labels),
      {0},
   };

   EXPECT(argc == 3);
   is_after = strcmp(argv[2], "after") == 0;
   EXPECT(run_case(cases, argv[1]));
   if (opencl.context)
      cl_app_finish(&opencl);
   return 0;
}
