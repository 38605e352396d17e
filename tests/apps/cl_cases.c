/* SPDX-License-Identifier: MIT */

/* OpenCL cases. What they print must be the same traced as untraced, unless they say otherwise. */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cl_app.h"

#include <CL/cl_gputap.h>

#define NO_EVENTS 0, NULL, NULL
#define FUNCTION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(app.platform, #name))

static struct cl_app app;
static char host[BUFFER_SIZE];

static uint64_t
now(void)
{
   struct timespec time;
   clock_gettime(CLOCK_MONOTONIC, &time);
   return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void
bump_times(cl_command_queue queue, unsigned count)
{
   for (unsigned i = 1; i <= count; i++) {
      bump(&app, queue, NULL, NULL);
      if (i % 250 == 0 || i == count)
         OK(clFinish(queue));
   }
}

static void
few(void)
{
   cl_app_init(&app, 0);
   bump_times(app.queue, 5);
   cl_app_finish(&app);
}

static void
many(void)
{
   cl_app_init(&app, 0);
   bump_times(app.queue, 20000);
   cl_app_finish(&app);
}

static void CL_CALLBACK
do_nothing(void *arguments)
{
}

static void
enqueue_on_buffers(cl_command_queue queue, cl_mem a, cl_mem b)
{
   const size_t origin[3] = {0}, region[3] = {4, 3, 2};
   cl_int error;

   OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 100, host, NO_EVENTS));
   OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 200, NO_EVENTS));
   OK(clEnqueueFillBuffer(queue, a, host, 4, 0, 300, NO_EVENTS));
   OK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host,
                               NO_EVENTS));
   OK(clEnqueueCopyBufferRect(queue, a, b, origin, origin, region, 0, 0, 0, 0, NO_EVENTS));
   OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host,
                              NO_EVENTS));
   OK(clEnqueueMigrateMemObjects(queue, 1, &a, 0, NO_EVENTS));

   void *mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ, 0, 400, NO_EVENTS, NULL);
   OK(clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
   EXPECT(!clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ, 0, 1 << 30, NO_EVENTS, &error));
   printf("errors %d %d %d\n", error, clEnqueueMarker(queue, NULL),
          clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, NULL, 0, 0, 0, 0, host,
                                  NO_EVENTS));
}

static void
enqueue_on_images(cl_command_queue queue, cl_mem buffer)
{
   const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
   const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
   const size_t origin[3] = {0}, region[3] = {4, 2, 1};
   cl_mem a = clCreateImage(app.context, 0, &format, &shape, NULL, NULL);
   cl_mem b = clCreateImage(app.context, 0, &format, &shape, NULL, NULL);
   size_t row;

   OK(clEnqueueWriteImage(queue, a, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
   OK(clEnqueueFillImage(queue, a, (cl_uint[4]){0}, origin, region, NO_EVENTS));
   OK(clEnqueueCopyImage(queue, a, b, origin, origin, region, NO_EVENTS));
   OK(clEnqueueCopyImageToBuffer(queue, a, buffer, origin, region, 0, NO_EVENTS));
   OK(clEnqueueCopyBufferToImage(queue, buffer, a, 0, origin, region, NO_EVENTS));
   void *mapped = clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, origin, region, &row, NULL,
                                    NO_EVENTS, NULL);
   OK(clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
   OK(clEnqueueReadImage(queue, b, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
   OK(clReleaseMemObject(a));
   OK(clReleaseMemObject(b));
}

static void
enqueue_on_shared_memory(cl_command_queue queue)
{
   void *memory = clSVMAlloc(app.context, CL_MEM_READ_WRITE, BUFFER_SIZE, 0);

   OK(clEnqueueSVMMemFill(queue, memory, host, 4, 500, NO_EVENTS));
   OK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, memory, 600, NO_EVENTS));
   OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, memory, 700, NO_EVENTS));
   OK(clEnqueueSVMUnmap(queue, memory, NO_EVENTS));
   OK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){memory}, NULL, 0, NO_EVENTS));
   OK(clEnqueueSVMFree(queue, 1, &memory, NULL, NULL, NO_EVENTS));
}

static void
every_command(void)
{
   cl_event marker;

   cl_app_init(&app, 0);
   cl_mem a = clCreateBuffer(app.context, 0, BUFFER_SIZE, NULL, NULL);
   cl_mem b = clCreateBuffer(app.context, 0, BUFFER_SIZE, NULL, NULL);

   enqueue_on_buffers(app.queue, a, b);
   enqueue_on_images(app.queue, b);
   enqueue_on_shared_memory(app.queue);

   OK(clEnqueueNDRangeKernel(app.queue, app.kernel, 2, NULL, (size_t[]){8, 6}, (size_t[]){4, 2},
                             NO_EVENTS));
   OK(clEnqueueNDRangeKernel(app.queue, app.kernel, 1, NULL, (size_t[]){10}, NULL, NO_EVENTS));
   OK(clEnqueueTask(app.queue, app.kernel, NO_EVENTS));
   OK(clEnqueueNativeKernel(app.queue, do_nothing, host, 4, 0, NULL, NULL, NO_EVENTS));
   OK(clEnqueueMarkerWithWaitList(app.queue, NO_EVENTS));
   OK(clEnqueueBarrierWithWaitList(app.queue, NO_EVENTS));
   OK(clEnqueueMarker(app.queue, &marker));
   OK(clEnqueueBarrier(app.queue));

   OK(clWaitForEvents(1, &marker));
   OK(clReleaseEvent(marker));
   OK(clReleaseMemObject(a));
   OK(clReleaseMemObject(b));
   cl_app_finish(&app);
}

/* Through void pointers, because the extension's prototypes have changed between releases. */
static void
command_buffer(void)
{
   cl_app_init(&app, 0);
   void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *) =
      clGetExtensionFunctionAddressForPlatform(app.platform, "clCreateCommandBufferKHR");
   cl_int (*add_kernel)(void *, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *,
                        cl_uint, void *, void *, void *) =
      clGetExtensionFunctionAddressForPlatform(app.platform, "clCommandNDRangeKernelKHR");
   cl_int (*finalize)(void *) =
      clGetExtensionFunctionAddressForPlatform(app.platform, "clFinalizeCommandBufferKHR");
   cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, void *, void *) =
      clGetExtensionFunctionAddressForPlatform(app.platform, "clEnqueueCommandBufferKHR");
   cl_int (*release)(void *) =
      clGetExtensionFunctionAddressForPlatform(app.platform, "clReleaseCommandBufferKHR");

   void *buffer = create(1, &app.queue, NULL, NULL);
   OK(add_kernel(buffer, NULL, NULL, app.kernel, 1, NULL, &(size_t){3}, NULL, 0, NULL, NULL, NULL));
   OK(finalize(buffer));
   OK(enqueue(0, NULL, buffer, NO_EVENTS));
   OK(clFinish(app.queue));
   OK(release(buffer));
   cl_app_finish(&app);
}

static void
print_properties(cl_command_queue queue)
{
   cl_command_queue_properties flags;
   cl_queue_properties list[8];
   size_t size = 0;

   OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(flags), &flags, NULL));
   printf("flags %" PRIu64 ", list %d", flags,
          clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof(list), list, &size));
   for (size_t i = 0; i < size / sizeof(*list); i++)
      printf(" %" PRIu64, list[i]);
   printf("\n");
}

/* The runtime's own threads let go of things a moment after a wait returns. */
static void
print_references(cl_command_queue queue, cl_event event)
{
   cl_uint of_event, of_queue, of_context;

   usleep(100000);
   OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(cl_uint), &of_event, NULL));
   OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof(cl_uint), &of_queue, NULL));
   OK(clGetContextInfo(app.context, CL_CONTEXT_REFERENCE_COUNT, sizeof(cl_uint), &of_context,
                       NULL));
   printf("references %u %u %u\n", of_event, of_queue, of_context);
}

static void
queries(void)
{
   const cl_queue_properties *const lists[] = {
      NULL,
      (cl_queue_properties[]){0},
      (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
      (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0},
   };

   cl_app_init(&app, 0);
   print_properties(app.queue);

   for (unsigned i = 0; i < COUNT(lists); i++) {
      cl_command_queue queue =
         clCreateCommandQueueWithProperties(app.context, app.device, lists[i], NULL);
      cl_event gate = clCreateUserEvent(app.context, NULL), event;
      cl_ulong time;

      print_properties(queue);
      bump(&app, queue, gate, &event);
      print_references(queue, event);
      OK(clSetUserEventStatus(gate, CL_COMPLETE));
      bump(&app, queue, NULL, NULL);
      OK(clFinish(queue));
      print_references(queue, event);
      printf("profiling %d\n",
             clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(time), &time, NULL));

      OK(clReleaseEvent(event));
      OK(clReleaseEvent(gate));
      OK(clReleaseCommandQueue(queue));
   }
   cl_app_finish(&app);
}

/* The first kernel is held back while later ones run. The last waits for all, on another queue. */
static void
out_of_order(void)
{
   cl_app_init(&app, 0);
   cl_command_queue queue =
      clCreateCommandQueue(app.context, app.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
   cl_event gate = clCreateUserEvent(app.context, NULL), events[4];

   for (unsigned i = 0; i < COUNT(events); i++)
      bump(&app, queue, i ? NULL : gate, &events[i]);
   OK(clWaitForEvents(3, &events[1]));
   OK(clSetUserEventStatus(gate, CL_COMPLETE));

   OK(clEnqueueMarkerWithWaitList(app.queue, COUNT(events), events, NULL));
   OK(clFinish(app.queue));

   for (unsigned i = 0; i < COUNT(events); i++)
      OK(clReleaseEvent(events[i]));
   OK(clReleaseEvent(gate));
   OK(clReleaseCommandQueue(queue));
}

/* Held to the end, so that the leak checker does not take them for lost. */
static cl_event held[50];

/* Never waits, and never releases anything. */
static void
polling(void)
{
   cl_app_init(&app, 0);
   for (unsigned i = 0; i < COUNT(held); i++) {
      cl_int status = CL_QUEUED;

      bump(&app, app.queue, NULL, &held[i]);
      OK(clFlush(app.queue));
      while (status != CL_COMPLETE)
         OK(clGetEventInfo(held[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                           NULL));
   }
}

static void CL_CALLBACK
post(cl_event event, cl_int status, void *semaphore)
{
   sem_post(semaphore);
}

static void
callbacks(void)
{
   static sem_t done;

   sem_init(&done, 0, 0);
   cl_app_init(&app, 0);
   for (unsigned i = 0; i < COUNT(held); i++) {
      bump(&app, app.queue, NULL, &held[i]);
      OK(clSetEventCallback(held[i], CL_COMPLETE, post, &done));
      OK(clFlush(app.queue));
      OK(sem_wait(&done));
   }
}

/* Gives no sign that anything is complete, and dies without warning. */
static void
silent(void)
{
   cl_app_init(&app, 0);
   bump_times(app.queue, 1);
   for (unsigned i = 0; i < 49; i++)
      bump(&app, app.queue, NULL, NULL);
   OK(clFlush(app.queue));
   usleep(800000);
   _exit(0);
}

static void
never_runs(void)
{
   cl_app_init(&app, 0);
   bump_times(app.queue, 1);
   bump(&app, app.queue, clCreateUserEvent(app.context, NULL), NULL);
}

static void
leaves_work_running(void)
{
   cl_app_init(&app, 0);
   for (unsigned i = 0; i < 40; i++)
      bump(&app, app.queue, NULL, NULL);
}

static void *
bump_on(void *shared)
{
   cl_command_queue queue =
      shared ? shared : clCreateCommandQueue(app.context, app.device, 0, NULL);

   bump_times(queue, 500);
   if (!shared)
      OK(clReleaseCommandQueue(queue));
   return NULL;
}

static void
threads(void)
{
   pthread_t workers[8];

   cl_app_init(&app, 0);
   for (unsigned i = 0; i < COUNT(workers); i++)
      OK(pthread_create(&workers[i], NULL, bump_on, i % 2 ? app.queue : NULL));
   for (unsigned i = 0; i < COUNT(workers); i++)
      OK(pthread_join(workers[i], NULL));
   cl_app_finish(&app);
}

static void
children(void)
{
   cl_app_init(&app, 0);
   bump_times(app.queue, 3);

   OK(system("true"));
   const pid_t child = fork();
   if (!child)
      exit(0);
   EXPECT(waitpid(child, NULL, 0) == child);

   bump_times(app.queue, 2);
   cl_app_finish(&app);
}

/* These two use the layer on purpose, and print times for the test to compare with the trace. */

static void
print_times(cl_event event, cl_profiling_info first)
{
   for (cl_profiling_info name = first; name < first + 4; name++) {
      cl_ulong time;
      OK(clGetEventProfilingInfo(event, name, sizeof(time), &time, NULL));
      printf("%" PRIu64 "%c", time, name == first + 3 ? '\n' : ' ');
   }
}

static void
extension(void)
{
   static char text[16384];
   static cl_name_version list[256];
   cl_device_clock_gputap clock;
   cl_event event;
   size_t size;

   cl_app_init(&app, 0);
   OK(clGetDeviceInfo(app.device, CL_DEVICE_EXTENSIONS, sizeof(text), text, &size));
   EXPECT(size == strlen(text) + 1 && strstr(text, " " CL_GPUTAP_DEVICE_CLOCK_EXTENSION_NAME));
   EXPECT(clGetDeviceInfo(app.device, CL_DEVICE_EXTENSIONS, size - 1, text, NULL) ==
          CL_INVALID_VALUE);
   OK(clGetDeviceInfo(app.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof(list), list, &size));
   OK(strcmp(list[size / sizeof(*list) - 1].name, CL_GPUTAP_DEVICE_CLOCK_EXTENSION_NAME));

   OK(clGetDeviceInfo(app.device, CL_DEVICE_CLOCK_GPUTAP, sizeof(clock), &clock, NULL));
   printf("%s, %" PRIu64 " Hz, %u bits\n", clock.reader, clock.rate_hz, clock.width_bits);

   EXPECT(FUNCTION(clPopLabelGPUTAP)(app.queue) == CL_INVALID_OPERATION);
   EXPECT(FUNCTION(clPushLabelGPUTAP)(app.queue, NULL) == CL_INVALID_VALUE);
   EXPECT(FUNCTION(clPushLabelGPUTAP)(NULL, "nowhere") == CL_INVALID_COMMAND_QUEUE);
   OK(FUNCTION(clPushLabelGPUTAP)(app.queue, "outer"));
   bump(&app, app.queue, NULL, &event);
   OK(FUNCTION(clPushLabelGPUTAP)(app.queue, "inner"));
   bump_times(app.queue, 2);
   OK(FUNCTION(clPopLabelGPUTAP)(app.queue));
   OK(FUNCTION(clPopLabelGPUTAP)(app.queue));

   print_times(event, CL_PROFILING_COMMAND_QUEUED_HOST_GPUTAP);
   OK(clReleaseEvent(event));
   cl_app_finish(&app);
}

/* Needs the layer. */
static void
leaked_labels(void)
{
   cl_app_init(&app, 0);
   for (unsigned i = 0; i < 1000; i++) {
      OK(FUNCTION(clPushLabelGPUTAP)(app.queue, "leaked"));
      OK(FUNCTION(clPushLabelGPUTAP)(app.queue, "good"));
      bump(&app, app.queue, NULL, NULL);
      OK(FUNCTION(clPopLabelGPUTAP)(app.queue));
   }
   cl_app_finish(&app);
}

/* Kernels with pauses between them. Prints their profiling times. */
static void
steady(void)
{
   cl_ulong device_time, host_time;

   cl_app_init(&app, getenv("NO_PROFILING") ? 0 : CL_QUEUE_PROFILING_ENABLE);
   for (unsigned i = 0; i < 120; i++) {
      cl_event event;

      bump(&app, app.queue, NULL, &event);
      OK(clWaitForEvents(1, &event));
      if (!getenv("NO_PROFILING"))
         print_times(event, CL_PROFILING_COMMAND_QUEUED);
      OK(clReleaseEvent(event));
      usleep(1000);
   }

   const uint64_t before = now();
   if (getenv("ASK_TIMER")) {
      OK(clGetDeviceAndHostTimer(app.device, &device_time, &host_time));
      EXPECT(before <= device_time && device_time == host_time && host_time <= now());
   }
}

static pthread_mutex_t program_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void CL_CALLBACK
take_program_lock(cl_event event, cl_int status, void *data)
{
   pthread_mutex_lock(&program_lock);
   pthread_mutex_unlock(&program_lock);
}

/* Counts the waits, for work that is long done, that still take 90 ms. */
static void
locking_callbacks(void)
{
   unsigned stalls = 0;

   cl_app_init(&app, 0);
   for (unsigned i = 0; i < 40; i++) {
      cl_event event;

      pthread_mutex_lock(&program_lock);
      bump(&app, app.queue, NULL, &event);
      OK(clSetEventCallback(event, CL_COMPLETE, take_program_lock, NULL));
      usleep(60000);

      const uint64_t before = now();
      OK(clFinish(app.queue));
      stalls += now() - before > 90000000;
      pthread_mutex_unlock(&program_lock);
      OK(clReleaseEvent(event));
   }
   printf("stalls %u\n", stalls);
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(few),
      CASE(many),
      CASE(every_command),
      CASE(command_buffer),
      CASE(queries),
      CASE(out_of_order),
      CASE(polling),
      CASE(callbacks),
      CASE(silent),
      CASE(never_runs),
      CASE(leaves_work_running),
      CASE(threads),
      CASE(children),
      CASE(extension),
      CASE(leaked_labels),
      CASE(steady),
      CASE(locking_callbacks),
      {0},
   };

   EXPECT(argc == 2 && (run_case(cases, argv[1]) || run_case(cl_extension_cases, argv[1])));
   return 0;
}
