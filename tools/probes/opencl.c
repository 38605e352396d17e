/* SPDX-License-Identifier: MIT */

/* For doctor: one small transfer on every OpenCL device. Exits with 3 if there is none. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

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

int
main(void)
{
   cl_platform_id platforms[16];
   cl_uint platform_count = 0, total = 0;
   bool worked = true;

   clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &platform_count);
   for (cl_uint p = 0; p < MIN2(platform_count, ARRAY_SIZE(platforms)); p++) {
      cl_device_id devices[16];
      cl_uint count = 0;

      clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, ARRAY_SIZE(devices), devices, &count);
      for (cl_uint d = 0; d < MIN2(count, ARRAY_SIZE(devices)); d++, total++)
         worked &= exercise(devices[d]);
   }
   return !total ? 3 : !worked;
}
