/* SPDX-License-Identifier: MIT */

/* A little work on an OpenCL device. */
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "probe.h"
#include "truth.h"
#include "util/macros.h"

struct opencl_spinner {
   cl_command_queue queue;
   cl_kernel kernel;
};

/* As spin.comp. */
static const char *source = "kernel void spin(global uint *result, uint spin) {"
                            "   uint x = get_global_id(0) + 1;"
                            "   for (uint i = 0; i < spin; i++) {"
                            "      x ^= x << 13; x ^= x >> 17; x ^= x << 5;"
                            "   }"
                            "   if (!x) *result = 1;"
                            "}";

static bool
run(void *data, const struct truth_launch *launches, unsigned count, bool has_barriers)
{
   const struct opencl_spinner *spinner = data;

   for (const struct truth_launch *launch = launches; launch < launches + count; launch++) {
      const size_t local[] = {TRUTH_GROUP_SIZE, 1};
      const size_t global[] = {launch->grid[0] * local[0], launch->grid[1]};

      if ((launch > launches && has_barriers && clEnqueueBarrier(spinner->queue)) ||
          clSetKernelArg(spinner->kernel, 1, sizeof(launch->spin), &launch->spin) ||
          clEnqueueNDRangeKernel(spinner->queue, spinner->kernel, 2, NULL, global, local, 0, NULL,
                                 NULL))
         return false;
   }
   return clFinish(spinner->queue) == CL_SUCCESS;
}

static bool
measure_truth(cl_device_id device, cl_context context, cl_command_queue queue, cl_mem buffer,
              const char *groups, const char *path)
{
   cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
   struct opencl_spinner spinner = {queue};

   if (clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS)
      spinner.kernel = clCreateKernel(program, "spin", NULL);

   const bool measured = spinner.kernel &&
                         !clSetKernelArg(spinner.kernel, 0, sizeof(cl_mem), &buffer) &&
                         truth_measure(run, &spinner, strtoul(groups, NULL, 10), path);

   clReleaseKernel(spinner.kernel);
   clReleaseProgram(program);
   return measured;
}

/* `truth_groups` is NULL for one small transfer. */
static bool
exercise(cl_device_id device, const char *truth_groups, const char *path)
{
   cl_uint word = 0;
   cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
   cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
   cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(word), NULL, NULL);
   const bool worked =
      truth_groups
         ? measure_truth(device, context, queue, buffer, truth_groups, path)
         : !clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(word), &word, 0, NULL, NULL);

   clFinish(queue);
   clReleaseMemObject(buffer);
   clReleaseCommandQueue(queue);
   clReleaseContext(context);
   return worked;
}

static bool
describe(cl_device_id device, const char *path)
{
   char name[1024] = "";
   cl_uint vendor = 0;
   size_t resolution = 0;
   FILE *file = fopen(path, "w");

   clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL);
   clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof(vendor), &vendor, NULL);
   clGetDeviceInfo(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof(resolution), &resolution,
                   NULL);
   return file && fprintf(file, "%x\n%s\nsteps of %zu ns\n", vendor, name, resolution) > 0 &&
          fclose(file) == 0;
}

int
main(int argc, char **argv)
{
   cl_platform_id platforms[16];
   cl_uint platform_count = 0;

   if (argc < 3)
      return PROBE_FAILED;

   unsigned long number = strtoul(argv[1], NULL, 10);
   clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &platform_count);
   for (cl_uint p = 0; p < MIN2(platform_count, ARRAY_SIZE(platforms)); p++) {
      cl_device_id devices[64];
      cl_uint count = 0;

      clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, ARRAY_SIZE(devices), devices, &count);
      count = MIN2(count, ARRAY_SIZE(devices));
      if (number < count)
         return describe(devices[number], argv[2]) &&
                      exercise(devices[number], argc == 5 ? argv[4] : NULL, argv[2])
                   ? EXIT_SUCCESS
                   : PROBE_FAILED;
      number -= count;
   }
   return PROBE_NO_DEVICE;
}
