/* SPDX-License-Identifier: MIT */

/* Cases about functions that are fetched by name. */
#include "cl_app.h"

#define NO_EVENTS 0, NULL, NULL
#define FETCH(app, name) clGetExtensionFunctionAddressForPlatform((app)->platform, name)
#define FUNCTION(app, name) ((name##_fn)FETCH(app, #name))

static struct cl_app app;

static void
unified_memory(void)
{
   char back[300];

   cl_app_init(&app, 0);
   char *shared =
      FUNCTION(&app, clSharedMemAllocINTEL)(app.context, app.device, NULL, 4096, 0, NULL);
   EXPECT(shared);

   OK(FUNCTION(&app, clEnqueueMemsetINTEL)(app.queue, shared, 1, 400, NO_EVENTS));
   OK(FUNCTION(&app, clEnqueueMemFillINTEL)(app.queue, shared, "\2", 1, 200, NO_EVENTS));
   OK(FUNCTION(&app, clEnqueueMigrateMemINTEL)(app.queue, shared, 100, CL_MIGRATE_MEM_OBJECT_HOST,
                                               NO_EVENTS));
   OK(FUNCTION(&app, clEnqueueMemcpyINTEL)(app.queue, CL_TRUE, back, shared, sizeof(back),
                                           NO_EVENTS));
   printf("%d %d\n", back[0], back[sizeof(back) - 1]);
   printf("%d\n", FUNCTION(&app, clEnqueueMemcpyINTEL)(NULL, CL_TRUE, back, shared, 1, NO_EVENTS));

   OK(FUNCTION(&app, clMemBlockingFreeINTEL)(app.context, shared));
   cl_app_finish(&app);
}

/* The same function from every platform, each used on its own. */
static void
every_platform(void)
{
   cl_platform_id platforms[4];
   clEnqueueMemcpyINTEL_fn copies[COUNT(platforms)];
   cl_uint count;

   OK(clGetPlatformIDs(COUNT(platforms), platforms, &count));
   for (cl_uint i = 0; i < count; i++)
      EXPECT(copies[i] = FUNCTION(&(struct cl_app){platforms[i]}, clEnqueueMemcpyINTEL));

   for (cl_uint i = 0; i < count; i++) {
      cl_uint from = 7 + i, to = 0;

      OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &app.device, NULL));
      EXPECT(app.context = clCreateContext(NULL, 1, &app.device, NULL, NULL, NULL));
      EXPECT(app.queue = clCreateCommandQueue(app.context, app.device, 0, NULL));
      OK(copies[i](app.queue, CL_TRUE, &to, &from, sizeof(to), NO_EVENTS));
      printf("%u\n", to);
   }
}

static void
fetched_functions(void)
{
   __typeof__(clEnqueueNDRangeKernel) *by_groups;
   cl_event event;

   cl_app_init(&app, 0);
   cl_command_queue queue =
      FUNCTION(&app, clCreateCommandQueueWithPropertiesKHR)(app.context, app.device, NULL, NULL);

   bump(&app, queue, NULL, &event);
   EXPECT(by_groups = FETCH(&app, "clEnqueueNDCountKernelINTEL"));
   OK(by_groups(queue, app.kernel, 2, NULL, (size_t[]){3, 5}, (size_t[]){4, 2}, NO_EVENTS));
   OK(clFinish(queue));
   EXPECT(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &(cl_ulong){0},
                                  NULL) == CL_PROFILING_INFO_NOT_AVAILABLE);

   EXPECT(FETCH(&app, "clEnqueueFrobnicateFAKE") && FETCH(&app, "clCreateOddCommandQueueFAKE"));
   EXPECT(FETCH(&app, "clGetHarmlessFAKE") && !FETCH(&app, "clEnqueueMemFillINTEL"));
   OK(clReleaseEvent(event));
   OK(clReleaseCommandQueue(queue));
   cl_app_finish(&app);
}

const struct test_case cl_extension_cases[] = {
   CASE(unified_memory),
   CASE(every_platform),
   CASE(fetched_functions),
   {0},
};
