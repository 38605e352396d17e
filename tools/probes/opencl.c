/* SPDX-License-Identifier: MIT */

/* One small transfer on an OpenCL device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "probe.h"
#include "util/macros.h"

static bool
exercise(cl_device_id device)
{
   cl_uint word = 0;
   cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
   cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
   cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(word), NULL, NULL);
   const cl_int error =
      clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(word), &word, 0, NULL, NULL);

   clFinish(queue);
   clReleaseMemObject(buffer);
   clReleaseCommandQueue(queue);
   clReleaseContext(context);
   return error == CL_SUCCESS;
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

   if (argc != 3)
      return PROBE_FAILED;

   unsigned long number = strtoul(argv[1], NULL, 10);
   clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &platform_count);
   for (cl_uint p = 0; p < MIN2(platform_count, ARRAY_SIZE(platforms)); p++) {
      cl_device_id devices[64];
      cl_uint count = 0;

      clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, ARRAY_SIZE(devices), devices, &count);
      count = MIN2(count, ARRAY_SIZE(devices));
      if (number < count)
         return describe(devices[number], argv[2]) && exercise(devices[number]) ? EXIT_SUCCESS
                                                                                : PROBE_FAILED;
      number -= count;
   }
   return PROBE_NO_DEVICE;
}
