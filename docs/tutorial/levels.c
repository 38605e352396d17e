/* SPDX-License-Identifier: MIT */

/* Evens out the brightness of an image's rows, with the kernels in the file that it is given. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define SIDE 256
#define IMAGES 50

static void
check(cl_int status, const char *what)
{
   if (status != CL_SUCCESS) {
      fprintf(stderr, "%s failed: %d\n", what, status);
      exit(EXIT_FAILURE);
   }
}

static cl_program
build(cl_context context, const char *path)
{
   static char text[4096];
   FILE *file = fopen(path, "r");

   if (!file) {
      perror(path);
      exit(EXIT_FAILURE);
   }
   const size_t length = fread(text, 1, sizeof(text), file);
   fclose(file);

   cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, &length, NULL);
   check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the kernels");
   return program;
}

static void
launch(cl_command_queue queue, cl_program program, const char *name, size_t items, cl_mem in,
       cl_mem out)
{
   cl_kernel kernel = clCreateKernel(program, name, NULL);

   clSetKernelArg(kernel, 0, sizeof(in), &in);
   clSetKernelArg(kernel, 1, sizeof(out), &out);
   check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), name);
   clReleaseKernel(kernel);
}

int
main(int argc, char **argv)
{
   static cl_uint pixels[SIDE * SIDE];
   const size_t count = sizeof(pixels) / sizeof(*pixels);
   cl_platform_id platform;
   cl_device_id device;
   cl_uint checksum = 0;

   if (argc != 2) {
      fputs("usage: levels KERNELS.cl\n", stderr);
      return EXIT_FAILURE;
   }
   check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
   check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");

   cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
   cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
   cl_program program = build(context, argv[1]);
   cl_mem a = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(pixels), NULL, NULL);
   cl_mem b = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(pixels), NULL, NULL);

   for (cl_uint image = 0; image < IMAGES; image++) {
      for (cl_uint i = 0; i < count; i++)
         pixels[i] = (i * i / SIDE + image) % 256;

      check(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, sizeof(pixels), pixels, 0, NULL, NULL),
            "writing");
      launch(queue, program, "darken", count, a, b);
      launch(queue, program, "level_rows", SIDE, b, a);
      check(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, sizeof(pixels), pixels, 0, NULL, NULL),
            "reading");

      for (cl_uint i = 0; i < count; i++)
         checksum = checksum * 31 + pixels[i];
   }
   printf("checksum %08x\n", checksum);

   clReleaseMemObject(a);
   clReleaseMemObject(b);
   clReleaseProgram(program);
   clReleaseCommandQueue(queue);
   clReleaseContext(context);
   return EXIT_SUCCESS;
}
