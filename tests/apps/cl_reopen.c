/* SPDX-License-Identifier: MIT */

/* Twice: opens the OpenCL loader, fills a buffer without waiting, and closes the loader again. */
#include <dlfcn.h>
#include <unistd.h>

#include "cl_app.h"

#define CALL(function) ((__typeof__(&(function)))dlsym(loader, #function))

int
main(void)
{
   for (unsigned round = 0; round < 2; round++) {
      void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
      cl_platform_id platform;
      cl_device_id device;

      EXPECT(loader);
      OK(CALL(clGetPlatformIDs)(1, &platform, NULL));
      OK(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));

      cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
      cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
      cl_mem buffer = CALL(clCreateBuffer)(context, 0, 64, NULL, NULL);

      OK(CALL(clEnqueueFillBuffer)(queue, buffer, &round, 4, 0, 64, 0, NULL, NULL));
      OK(CALL(clFlush)(queue));
      OK(dlclose(loader));
      usleep(300000);
   }
   return 0;
}
