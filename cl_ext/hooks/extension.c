/* SPDX-License-Identifier: MIT */

/* cl_gputap_device_clock, and the timer queries under GPUTAP_CL_PROFILING=host. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "hooks/hooks.h"
#include "timing/queue.h"

#define EXTENSION CL_GPUTAP_DEVICE_CLOCK_EXTENSION_NAME

static cl_int CL_API_CALL
push_label(cl_command_queue handle, const char *text)
{
   struct opencl_queue *queue = queue_of(handle);
   return !queue  ? CL_INVALID_COMMAND_QUEUE
          : !text ? CL_INVALID_VALUE
                  : queue_push_label(queue, text);
}

static cl_int CL_API_CALL
pop_label(cl_command_queue handle)
{
   struct opencl_queue *queue = queue_of(handle);
   return queue ? queue_pop_label(queue) : CL_INVALID_COMMAND_QUEUE;
}

static struct named_function *
find_named(const char *name)
{
   struct named_function *const *const lists[] = {command_buffer_functions, extension_enqueues,
                                                  memory_functions, queue_functions};

   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
      for (struct named_function *const *function = lists[i]; *function; function++) {
         if (strcmp((*function)->name, name) == 0)
            return *function;
      }
   }
   return NULL;
}

static void *
choose_function(const char *name, void *real)
{
   if (name && strcmp(name, "clPushLabelGPUTAP") == 0)
      return push_label;
   if (name && strcmp(name, "clPopLabelGPUTAP") == 0)
      return pop_label;
   if (!name || !real)
      return real;

   struct named_function *function = find_named(name);
   void *hook = function ? by_name_wrap(function, real) : enqueue_find_hook(name);
   if (hook)
      return hook;

   if (fnmatch("clEnqueue*", name, 0) == 0)
      gt_record_note("%.200s is not traced: its commands, if any, have no slices", name);
   else if (fnmatch("clCreate*CommandQueue*", name, 0) == 0)
      gt_record_note("%.200s is not traced: commands on its queues, if any, have no slices", name);
   return real;
}

static void *CL_API_CALL
get_function(const char *name)
{
   return choose_function(name, below.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL
get_platform_function(cl_platform_id platform, const char *name)
{
   return choose_function(name, below.clGetExtensionFunctionAddressForPlatform(platform, name));
}

/* The runtime's list of extensions, in either form, with ours at the end. */
static cl_int
answer_extensions(cl_device_id device, cl_device_info name, size_t room, void *value,
                  size_t *size_out)
{
   static const cl_name_version ours = {CL_MAKE_VERSION(1, 0, 0), EXTENSION};
   size_t size = 0;

   cl_int error = below.clGetDeviceInfo(device, name, 0, NULL, &size);
   char *list = error ? NULL : calloc(1, size + sizeof(ours));
   if (!list)
      return below.clGetDeviceInfo(device, name, room, value, size_out);

   error = size ? below.clGetDeviceInfo(device, name, size, list, NULL) : CL_SUCCESS;
   if (name == CL_DEVICE_EXTENSIONS) {
      const size_t length = strlen(list);
      const bool needs_space = length && list[length - 1] != ' ';
      size = stpcpy(list + length, needs_space ? " " EXTENSION : EXTENSION) + 1 - list;
   } else {
      memcpy(list + size, &ours, sizeof(ours));
      size += sizeof(ours);
   }

   if (!error)
      error = answer(list, size, room, value, size_out);
   free(list);
   return error;
}

static struct opencl_device *
valid_device(cl_device_id handle)
{
   cl_device_type type;
   return below.clGetDeviceInfo(handle, CL_DEVICE_TYPE, sizeof(type), &type, NULL) == CL_SUCCESS
             ? device_get(handle, NULL)
             : NULL;
}

static cl_int
answer_clock(cl_device_id handle, size_t room, void *value, size_t *size_out)
{
   struct opencl_device *device = valid_device(handle);
   if (!device)
      return CL_INVALID_DEVICE;

   cl_device_clock_gputap clock = {
      .rate_hz = device->clock.hz,
      .error_ns = opencl_clock_error(&device->clock),
      .width_bits = device->clock.bits,
   };
   snprintf(clock.reader, sizeof(clock.reader), "%s", device->clock.name);
   return answer(&clock, sizeof(clock), room, value, size_out);
}

static cl_int CL_API_CALL
get_device_info(cl_device_id device, cl_device_info name, size_t room, void *value,
                size_t *size_out)
{
   switch (name) {
   case CL_DEVICE_EXTENSIONS:
   case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return answer_extensions(device, name, room, value, size_out);
   case CL_DEVICE_CLOCK_GPUTAP:
      return answer_clock(device, room, value, size_out);
   default:
      return below.clGetDeviceInfo(device, name, room, value, size_out);
   }
}

/* Profiling times must share a time base with the device half, so both change or neither. */
static bool
gives_host_times(cl_device_id handle)
{
   const struct opencl_device *device = valid_device(handle);
   return device && device->clock.hz;
}

static cl_int CL_API_CALL
get_device_and_host_timer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
   if (!gives_host_times(device))
      return below.clGetDeviceAndHostTimer(device, device_time, host_time);
   if (!device_time || !host_time)
      return CL_INVALID_VALUE;

   *device_time = *host_time = gt_now();
   return CL_SUCCESS;
}

static cl_int CL_API_CALL
get_host_timer(cl_device_id device, cl_ulong *host_time)
{
   return gives_host_times(device) ? get_device_and_host_timer(device, host_time, host_time)
                                   : below.clGetHostTimer(device, host_time);
}

void
extension_install(cl_icd_dispatch *hooks)
{
   hooks->clGetExtensionFunctionAddress = get_function;
   hooks->clGetExtensionFunctionAddressForPlatform = get_platform_function;
   hooks->clGetDeviceInfo = get_device_info;

   if (gt_trace_options()->cl_host_times) {
      hooks->clGetDeviceAndHostTimer = get_device_and_host_timer;
      hooks->clGetHostTimer = get_host_timer;
   }
}
