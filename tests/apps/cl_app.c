/* SPDX-License-Identifier: MIT */
#include "cl_app.h"

void
cl_app_init(struct cl_app *app, cl_command_queue_properties flags)
{
   static cl_uint zeroes[BUFFER_SIZE / sizeof(cl_uint)];
   const char *source = "kernel void bump(global uint *count) { atomic_inc(count); }";

   OK(clGetPlatformIDs(1, &app->platform, NULL));
   OK(clGetDeviceIDs(app->platform, CL_DEVICE_TYPE_ALL, 1, &app->device, NULL));
   EXPECT(app->context = clCreateContext(NULL, 1, &app->device, NULL, NULL, NULL));
   EXPECT(app->queue = clCreateCommandQueue(app->context, app->device, flags, NULL));
   EXPECT(app->program = clCreateProgramWithSource(app->context, 1, &source, NULL, NULL));
   OK(clBuildProgram(app->program, 1, &app->device, "", NULL, NULL));
   EXPECT(app->kernel = clCreateKernel(app->program, "bump", NULL));
   EXPECT(app->buffer =
             clCreateBuffer(app->context, CL_MEM_COPY_HOST_PTR, BUFFER_SIZE, zeroes, NULL));
   OK(clSetKernelArg(app->kernel, 0, sizeof(cl_mem), &app->buffer));
}

void
cl_app_finish(struct cl_app *app)
{
   cl_uint count = 0;

   OK(clFinish(app->queue));
   OK(clEnqueueReadBuffer(app->queue, app->buffer, CL_TRUE, 0, sizeof(count), &count, 0, NULL,
                          NULL));
   printf("counter %u\n", count);

   OK(clReleaseMemObject(app->buffer));
   OK(clReleaseKernel(app->kernel));
   OK(clReleaseProgram(app->program));
   OK(clReleaseCommandQueue(app->queue));
   OK(clReleaseContext(app->context));
}

void
bump(struct cl_app *app, cl_command_queue queue, cl_event after, cl_event *event)
{
   const size_t one = 1;
   OK(clEnqueueNDRangeKernel(queue, app->kernel, 1, NULL, &one, &one, after != NULL,
                             after ? &after : NULL, event));
}
