/* SPDX-License-Identifier: MIT */

/* `slow CASE` is slow for one reason, or for none. */
#include <unistd.h>

#include "cl_app.h"
#include "vk_window.h"

#define MIB ((size_t)1 << 20)

static struct app vulkan;
static struct cl_app opencl;

static void
start_vulkan(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3});
}

/* A few milliseconds of work. */
static void
run_heavy_dispatches(unsigned count)
{
   VkCommandBuffer commands = begin(&vulkan, ONCE);

   while (count--)
      dispatch(&vulkan, commands, 16, 20000);
   RUN(&vulkan, end(commands));
}

static void
healthy(void)
{
   start_vulkan();
   for (unsigned i = 0; i < 4; i++)
      run_heavy_dispatches(20);
   app_finish(&vulkan);
}

/* No cache has these programs. */
static void
compiling(void)
{
   cl_app_init(&opencl, 0);
   for (unsigned i = 0; i < 2; i++) {
      char text[128];
      const char *source = text;

      snprintf(text, sizeof(text), "kernel void k(global int *x) { *x = %d + %u; }", getpid(), i);
      cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
      OK(clBuildProgram(program, 1, &opencl.device, "", NULL, NULL));
      OK(clReleaseProgram(program));
      bump(&opencl, opencl.queue, NULL, NULL);
   }
   cl_app_finish(&opencl);
}

static void
not_submitting(void)
{
   start_vulkan();
   for (unsigned i = 0; i < 10; i++) {
      run_one_dispatch(&vulkan, 0);
      usleep(30000);
   }
   app_finish(&vulkan);
}

static void
round_trips(void)
{
   cl_app_init(&opencl, 0);
   for (unsigned i = 0; i < 8000; i++) {
      bump(&opencl, opencl.queue, NULL, NULL);
      OK(clFinish(opencl.queue));
   }
   cl_app_finish(&opencl);
}

static void
tiny_launches(void)
{
   cl_app_init(&opencl, 0);
   for (unsigned i = 0; i < 50000; i++)
      bump(&opencl, opencl.queue, NULL, NULL);
   cl_app_finish(&opencl);
}

static void
transfers(void)
{
   static char data[32 * MIB];

   cl_app_init(&opencl, 0);
   cl_mem buffer = clCreateBuffer(opencl.context, 0, sizeof(data), NULL, NULL);
   for (unsigned i = 0; i < 40; i++) {
      OK(clEnqueueWriteBuffer(opencl.queue, buffer, CL_FALSE, 0, sizeof(data), data, 0, NULL,
                              NULL));
      bump(&opencl, opencl.queue, NULL, NULL);
   }
   OK(clReleaseMemObject(buffer));
   cl_app_finish(&opencl);
}

static void
stutter(void)
{
   app_init(&vulkan, (struct app_options){.minor = 1,
                                          .has_windows = true,
                                          .extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
   const struct window window =
      open_window(&vulkan, xcb_connect(NULL, NULL), VK_PRESENT_MODE_IMMEDIATE_KHR);

   for (unsigned frame = 1; frame <= 40; frame++) {
      if (frame == 25)
         usleep(400000);
      run_heavy_dispatches(1);

      const VkPresentInfoKHR info = {TYPE(PRESENT_INFO_KHR), .swapchainCount = 1,
                                     .pSwapchains = &window.swapchain,
                                     .pImageIndices = (uint32_t[]){acquire(&vulkan, &window)}};
      OK(vkQueuePresentKHR(vulkan.queue, &info));
   }
   OK(vkDeviceWaitIdle(vulkan.device));
}

static void
memory_growth(void)
{
   start_vulkan();
   for (unsigned i = 0; i < 50; i++) {
      VkDeviceMemory memory = app_memory(&vulkan, (VkMemoryRequirements){4 * MIB, 1, ~0u}, 0);

      app_name(&vulkan, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "scratch");
      run_heavy_dispatches(2);
   }
   app_finish(&vulkan);
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(healthy),     CASE(compiling),     CASE(not_submitting),
      CASE(round_trips), CASE(tiny_launches), CASE(transfers),
      CASE(stutter),     CASE(memory_growth), {0},
   };

   EXPECT(argc == 2 && run_case(cases, argv[1]));
   return 0;
}
