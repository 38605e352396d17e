/* SPDX-License-Identifier: MIT */

/*
 * An OpenCL runtime for the real ICD loader, whose only skill is telling the
 * time as the runtimes of real GPUs do.
 *
 * FAKE_CL is a clock:
 *   beignet    32 bits of the counter, times 80; rebased if they wrap in a command
 *   counter    the counter in true nanoseconds, with no timer query
 *   neo        the same, with clGetDeviceAndHostTimer
 *   iris       the same, cut to 36 bits, and both halves of the timer are the GPU's
 *   rocm       QUEUED and SUBMIT on CLOCK_MONOTONIC, START and END on CLOCK_REALTIME
 *   wall       CLOCK_REALTIME at first, and then FAKE_CL_PPM fast; with `split`, as rocm
 *   constants  0, 1, 2, 3
 * followed by any of these, which strike the 50th kernel:
 *   reversed, early-start, far-future, step-back, fails
 * or by no-profiling, which refuses the flag; or by eager-start, with which a
 * command's START does not wait for the one before.
 *
 * As in Intel's runtime, an event's callback is run by whichever thread first
 * finds it complete, inside clGetEventInfo.
 *
 * FAKE_CL_LOG gets the true start and end of each kernel. Once the runtime's
 * exit handler has run, any call ends the process with 99.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "counter.h"

#define EXPORT __attribute__((visibility("default")))
#define STRUCK_KERNEL 50
#define KERNEL_NS 3000000

/* Every kind of object. */
struct object {
   const cl_icd_dispatch *dispatch;
   atomic_uint references;
   cl_bitfield flags;
   uint64_t done_at; /* the true time */
   struct object *queue;
   cl_int status;
   cl_ulong times[4];
   void (*callback)(struct object *event, cl_int status, void *data);
   void *callback_data;
};

static cl_icd_dispatch dispatch;
static struct object platform = {&dispatch}, device = {&dispatch};
static atomic_bool shut_down;
static atomic_uint kernels;
static pthread_mutex_t callback_lock = PTHREAD_MUTEX_INITIALIZER;

static void
check_alive(void)
{
   if (shut_down) {
      fputs("fake runtime: called after it has shut down\n", stderr);
      _exit(99);
   }
}

static bool
has(const char *word)
{
   const char *setting = getenv("FAKE_CL");

   check_alive();
   return setting && strstr(setting, word);
}

static void
shut_down_at_exit(void)
{
   shut_down = true;

   /* Long enough for any thread that still polls to do so. */
   if (kernels < STRUCK_KERNEL)
      usleep(200000);
}

static cl_int
answer(const void *data, size_t size, size_t room, void *value, size_t *size_out)
{
   if (size_out)
      *size_out = size;
   if (value && room >= size)
      memcpy(value, data, size);
   return value && room < size ? CL_INVALID_VALUE : CL_SUCCESS;
}

#define INFO size_t room, void *value, size_t *size_out
#define TEXT(text) answer(text, strlen(text) + 1, room, value, size_out)
#define VALUE(type, content) answer(&(type){content}, sizeof(type), room, value, size_out)

static void *
create(cl_int *error)
{
   struct object *object = calloc(1, sizeof(*object));

   object->dispatch = &dispatch;
   object->references = 1;
   if (error)
      *error = CL_SUCCESS;
   return object;
}

static cl_int
retain(struct object *object)
{
   object->references++;
   return CL_SUCCESS;
}

static cl_int
release(struct object *object)
{
   check_alive();
   if (--object->references == 0)
      free(object);
   return CL_SUCCESS;
}

static cl_int
succeed(void)
{
   return CL_SUCCESS;
}

/* Time */

static cl_ulong
wall_time(uint64_t ns)
{
   static uint64_t set_at, offset;
   const char *ppm = getenv("FAKE_CL_PPM");

   if (!set_at) {
      set_at = clock_ns(CLOCK_MONOTONIC);
      offset = clock_ns(CLOCK_REALTIME) - set_at;
   }

   /* Not before the first kernel, so that nothing can find the drift out in advance. */
   if (!kernels || !ppm)
      set_at = ns;
   return ns + offset + (int64_t)(ns - set_at) * (ppm ? strtol(ppm, NULL, 10) : 0) / 1000000;
}

static cl_ulong
device_time(uint64_t ns, bool is_run)
{
   if (has("wall") && (is_run || !has("split")))
      return wall_time(ns);
   if (has("rocm") || has("split"))
      return ns + (is_run ? clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC) : 0);
   if (has("beignet"))
      return (uint32_t)counter_at(ns) * 80ull;

   const uint64_t hz = counter_setting(0);
   if (!hz)
      abort();

   const uint64_t ticks = counter_at(ns);
   const cl_ulong time = ticks / hz * 1000000000 + ticks % hz * 1000000000 / hz -
                         (has("step-back") && kernels >= STRUCK_KERNEL ? 5000000000 : 0);
   return has("iris") ? time % (1ull << 36) : time;
}

static void
strike(struct object *event)
{
   cl_ulong *times = event->times;

   if (has("reversed"))
      times[3] = times[2] - 1000;
   if (has("early-start"))
      times[1] = times[2] + 1000;
   if (has("far-future"))
      times[2] = times[3] = 1ull << 63;
   if (has("fails"))
      event->status = CL_OUT_OF_RESOURCES;
}

static cl_int
run(struct object *queue, bool is_kernel, struct object **event_out)
{
   const unsigned number = is_kernel ? ++kernels : 0;
   const uint64_t queued = clock_ns(CLOCK_MONOTONIC);
   struct object *event = create(NULL);

   /* The enqueue returns at once, and the command is complete when its time has come. */
   const uint64_t start = (queue->done_at > queued ? queue->done_at : queued) + 20000;
   const uint64_t truth[4] = {queued, queued + 10000, start,
                              start + (is_kernel ? KERNEL_NS : 5000)};
   queue->done_at = event->done_at = truth[3];
   event->queue = queue;

   for (unsigned i = 0; i < 4; i++)
      event->times[i] = has("constants") ? i : device_time(truth[i], i >= 2);
   if (has("eager-start"))
      event->times[2] = device_time(queued + 20000, true);
   if (has("beignet") && event->times[3] < event->times[0]) {
      for (unsigned i = 4; i-- > 0;)
         event->times[i] = (event->times[i] + (80ull << 32) - event->times[0]) % (80ull << 32);
   }
   if (number == STRUCK_KERNEL)
      strike(event);

   /* As a real runtime does when its compiler first runs. */
   if (number == 1)
      atexit(shut_down_at_exit);

   const char *log_path = getenv("FAKE_CL_LOG");
   FILE *log = is_kernel && log_path ? fopen(log_path, "a") : NULL;
   if (log) {
      fprintf(log, "%" PRIu64 " %" PRIu64 " %d\n", truth[2], truth[3], event->times[0] == 0);
      fclose(log);
   }

   if (event_out)
      *event_out = event;
   else
      release(event);
   return CL_SUCCESS;
}

static void
sleep_until(uint64_t ns)
{
   const struct timespec until = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
   clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static cl_int
finish(struct object *queue)
{
   sleep_until(queue->done_at);
   return CL_SUCCESS;
}

static cl_int
wait_for_events(cl_uint count, struct object **events)
{
   for (cl_uint i = 0; i < count; i++)
      sleep_until(events[i]->done_at);
   return CL_SUCCESS;
}

static cl_int
enqueue_kernel(struct object *queue, void *kernel, cl_uint dimensions, void *offset, void *global,
               void *local, cl_uint wait_count, void *waits, struct object **event)
{
   return run(queue, true, event);
}

static cl_int
enqueue_transfer(struct object *queue, void *buffer, cl_bool blocking, size_t offset, size_t size,
                 void *data, cl_uint wait_count, void *waits, struct object **event)
{
   run(queue, false, event);
   return blocking ? finish(queue) : CL_SUCCESS;
}

static cl_int
event_info(struct object *event, cl_event_info name, INFO)
{
   check_alive();
   if (name == CL_EVENT_COMMAND_QUEUE)
      return VALUE(void *, event->queue);
   if (clock_ns(CLOCK_MONOTONIC) < event->done_at)
      return VALUE(cl_int, CL_RUNNING);

   pthread_mutex_lock(&callback_lock);
   void (*callback)(struct object *, cl_int, void *) = event->callback;
   event->callback = NULL;
   pthread_mutex_unlock(&callback_lock);

   if (callback)
      callback(event, event->status, event->callback_data);
   return VALUE(cl_int, event->status);
}

static cl_int
set_callback(struct object *event, cl_int when, void (*callback)(struct object *, cl_int, void *),
             void *data)
{
   pthread_mutex_lock(&callback_lock);
   if (when != CL_COMPLETE || event->callback)
      abort();

   event->callback_data = data;
   event->callback = callback;
   pthread_mutex_unlock(&callback_lock);
   return CL_SUCCESS;
}

static cl_int
profiling_info(struct object *event, cl_profiling_info name, INFO)
{
   if (has("no-profiling") || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE))
      return CL_PROFILING_INFO_NOT_AVAILABLE;
   return VALUE(cl_ulong, event->times[(name - CL_PROFILING_COMMAND_QUEUED) % 4]);
}

static cl_int
read_timer(void *handle, cl_ulong *device_half, cl_ulong *host_half)
{
   if (!has("neo") && !has("iris")) {
      fputs("fake runtime: its dispatch table has no clGetDeviceAndHostTimer\n", stderr);
      _exit(99);
   }

   *device_half = device_time(clock_ns(CLOCK_MONOTONIC), true);
   *host_half = has("iris") ? *device_half : clock_ns(CLOCK_MONOTONIC_RAW);
   return CL_SUCCESS;
}

/* Objects */

static cl_int
platform_info(void *handle, cl_platform_info name, INFO)
{
   return name == CL_PLATFORM_EXTENSIONS            ? TEXT("cl_khr_icd")
          : name == CL_PLATFORM_VERSION             ? TEXT("OpenCL 1.2 fake")
          : name == CL_PLATFORM_NAME && has("iris") ? TEXT("rusticl")
                                                    : TEXT("fake");
}

static cl_int
device_ids(void *handle, cl_device_type type, cl_uint room, void **devices, cl_uint *count)
{
   if (devices)
      devices[0] = &device;
   if (count)
      *count = 1;
   return CL_SUCCESS;
}

static cl_int
device_info(void *handle, cl_device_info name, INFO)
{
   switch (name) {
   case CL_DEVICE_VERSION:
      return has("neo") || has("iris") ? TEXT("OpenCL 3.0 fake") : TEXT("OpenCL 1.2 fake");
   case CL_DEVICE_NAME:
   case CL_DRIVER_VERSION:
      return TEXT("fake");
   case CL_DEVICE_VENDOR_ID:
      return VALUE(cl_uint, 0x8086);
   case CL_DEVICE_TYPE:
      return VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
   case CL_DEVICE_PLATFORM:
      return VALUE(void *, &platform);
   case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return VALUE(size_t, 80);
   case 0x4008: /* NVIDIA's bus, and its device and function in one */
      return VALUE(cl_uint, 0x2b);
   case 0x4009:
      return VALUE(cl_uint, 3 << 3 | 1);
   default:
      return CL_INVALID_VALUE;
   }
}

static void *
create_context(void *properties, cl_uint count, void *devices, void *notify, void *data,
               cl_int *error)
{
   return create(error);
}

static void *
create_queue(void *context, void *handle, cl_bitfield flags, cl_int *error)
{
   if ((flags & CL_QUEUE_PROFILING_ENABLE) && has("no-profiling")) {
      if (error)
         *error = CL_INVALID_QUEUE_PROPERTIES;
      return NULL;
   }

   struct object *queue = create(error);
   queue->flags = flags;
   return queue;
}

static void *
create_queue_khr(void *context, void *handle, const cl_bitfield *properties, cl_int *error)
{
   return create_queue(context, handle, properties && *properties ? properties[1] : 0, error);
}

static cl_int
enqueue_copy(struct object *queue, cl_bool blocking, void *to, void *from, size_t size,
             cl_uint wait_count, void *waits, struct object **event)
{
   return enqueue_transfer(queue, NULL, blocking, 0, size, from, wait_count, waits, event);
}

/* Those with FAKE in their names exist, and must not be called. */
static void *
find_function(void *handle, const char *name)
{
   return !strcmp(name, "clCreateCommandQueueWithPropertiesKHR") ? (void *)create_queue_khr
          : !strcmp(name, "clEnqueueMemcpyINTEL")                ? (void *)enqueue_copy
          : !strcmp(name, "clEnqueueNDCountKernelINTEL")         ? (void *)enqueue_kernel
          : strstr(name, "FAKE")                                 ? (void *)abort
                                                                 : NULL;
}

/* Buffers and programs. */
static void *
create_from_data(void *context, cl_ulong kind, void *size, void *data, cl_int *error)
{
   return create(error);
}

static void *
create_kernel(void *program, const char *name, cl_int *error)
{
   return create(error);
}

static cl_int
kernel_info(void *kernel, cl_kernel_info name, INFO)
{
   return TEXT("bump");
}

static cl_int
context_info(void *context, cl_context_info name, INFO)
{
   void *only = &device;
   return name == CL_CONTEXT_DEVICES ? answer(&only, sizeof(only), room, value, size_out)
                                     : CL_INVALID_VALUE;
}

static cl_int
queue_info(struct object *queue, cl_command_queue_info name, INFO)
{
   return name == CL_QUEUE_PROPERTIES ? VALUE(cl_bitfield, queue->flags) : CL_INVALID_VALUE;
}

static cl_int
refuse(void)
{
   return CL_INVALID_VALUE;
}

#define SET(name, function) dispatch.name = (__typeof__(dispatch.name))(void (*)(void))(function)

static cl_int
platform_ids(cl_uint room, void **platforms, cl_uint *count)
{
   SET(clGetPlatformInfo, platform_info);
   SET(clGetDeviceIDs, device_ids);
   SET(clGetDeviceInfo, device_info);
   SET(clGetDeviceAndHostTimer, read_timer);
   SET(clCreateContext, create_context);
   SET(clCreateCommandQueue, create_queue);
   SET(clGetExtensionFunctionAddressForPlatform, find_function);
   SET(clGetCommandQueueInfo, queue_info);
   SET(clGetContextInfo, context_info);
   SET(clCreateBuffer, create_from_data);
   SET(clCreateProgramWithSource, create_from_data);
   SET(clGetProgramInfo, refuse);
   SET(clGetKernelWorkGroupInfo, refuse);
   SET(clCreateKernel, create_kernel);
   SET(clGetKernelInfo, kernel_info);
   SET(clBuildProgram, succeed);
   SET(clSetKernelArg, succeed);
   SET(clFlush, succeed);
   SET(clEnqueueNDRangeKernel, enqueue_kernel);
   SET(clEnqueueReadBuffer, enqueue_transfer);
   SET(clEnqueueWriteBuffer, enqueue_transfer);
   SET(clFinish, finish);
   SET(clWaitForEvents, wait_for_events);
   SET(clGetEventInfo, event_info);
   SET(clGetEventProfilingInfo, profiling_info);
   SET(clSetEventCallback, set_callback);
   SET(clRetainEvent, retain);
   SET(clReleaseEvent, release);
   SET(clReleaseMemObject, release);
   SET(clReleaseKernel, release);
   SET(clReleaseProgram, release);
   SET(clReleaseCommandQueue, release);
   SET(clReleaseContext, release);

   if (platforms)
      platforms[0] = &platform;
   if (count)
      *count = 1;
   return CL_SUCCESS;
}

EXPORT void *
clGetExtensionFunctionAddress(const char *name)
{
   return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)platform_ids
          : strcmp(name, "clGetPlatformInfo") == 0    ? (void *)platform_info
                                                      : NULL;
}
