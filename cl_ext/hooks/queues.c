/* SPDX-License-Identifier: MIT */

/* Gives every queue profiling, and shows the program the properties that it asked for. */
#include <string.h>

#include "hooks/hooks.h"
#include "timing/harvest.h"

#define MAX_PROPERTIES 32

static struct opencl_queue *
track_queue(cl_command_queue handle, cl_context context, cl_device_id device,
            cl_command_queue_properties asked, bool added_profiling)
{
   /* Again, because a forked child may create a queue under its parent's loader. */
   gt_trace_start();
   gt_source_add(&queue_source);
   return queue_track(handle, context, device, asked, added_profiling);
}

/* For a queue to which we added profiling. If it cannot be traced it goes, or that would show. */
static struct opencl_queue *
track_profiled_queue(cl_command_queue handle, cl_context context, cl_device_id device,
                     cl_command_queue_properties asked)
{
   struct opencl_queue *queue = handle ? track_queue(handle, context, device, asked, true) : NULL;
   if (handle && !queue)
      below.clReleaseCommandQueue(handle);
   return queue;
}

static cl_command_queue CL_API_CALL
create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
             cl_int *error)
{
   cl_command_queue handle =
      below.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
   if (flags & CL_QUEUE_PROFILING_ENABLE) {
      if (handle)
         track_queue(handle, context, device, flags, false);
      return handle;
   }
   if (track_profiled_queue(handle, context, device, flags))
      return handle;

   /* A runtime may refuse the flag. That must not cost the program its queue. */
   handle = below.clCreateCommandQueue(context, device, flags, error);
   if (handle)
      track_queue(handle, context, device, flags, false);
   return handle;
}

static cl_command_queue
create_through(__typeof__(below.clCreateCommandQueueWithProperties) create, cl_context context,
               cl_device_id device, const cl_queue_properties *asked, cl_int *error)
{
   cl_queue_properties given[MAX_PROPERTIES + 2] = {0};
   cl_command_queue_properties flags = 0;
   unsigned count = 0, flags_at = UINT32_MAX;

   for (; asked && asked[count]; count += 2) {
      if (asked[count] == CL_QUEUE_PROPERTIES) {
         flags = asked[count + 1];
         flags_at = count;
      }
   }

   /* The host cannot enqueue on a device's own queue. */
   cl_command_queue handle = NULL;
   cl_queue_properties *copy = asked ? calloc(count + 1, sizeof(*copy)) : NULL;
   if (count < MAX_PROPERTIES && (copy || !asked) &&
       !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))) {
      for (unsigned i = 0; i < count; i++)
         given[i] = copy[i] = asked[i];
      given[MIN2(flags_at, count)] = CL_QUEUE_PROPERTIES;
      given[MIN2(flags_at, count) + 1] = flags | CL_QUEUE_PROFILING_ENABLE;
      handle = create(context, device, given, error);
   }

   struct opencl_queue *queue = track_profiled_queue(handle, context, device, flags);
   if (queue) {
      queue->properties_differ = true;
      queue->property_count = asked ? count + 1 : 0;
      free(queue->properties);
      queue->properties = copy;
      return handle;
   }

   free(copy);
   handle = create(context, device, asked, error);
   if (handle)
      track_queue(handle, context, device, flags, false);
   return handle;
}

static cl_command_queue CL_API_CALL
create_queue_with_properties(cl_context context, cl_device_id device,
                             const cl_queue_properties *asked, cl_int *error)
{
   return create_through(below.clCreateCommandQueueWithProperties, context, device, asked, error);
}

static struct named_function khr_creation;

/* cl_khr_create_command_queue, for runtimes whose dispatch table may end before the above. */
static cl_command_queue CL_API_CALL
create_queue_khr(cl_context context, cl_device_id device, const cl_queue_properties *asked,
                 cl_int *error)
{
   return create_through(by_name_for_device(&khr_creation, device), context, device, asked, error);
}

static struct named_function khr_creation = {"clCreateCommandQueueWithPropertiesKHR",
                                             create_queue_khr};

struct named_function *const queue_functions[] = {&khr_creation, NULL};

/* What the program sees */

static void
hide_profiling(const struct opencl_queue *queue, void *flags)
{
   cl_command_queue_properties value;

   if (queue && flags && !queue->program_profiles) {
      memcpy(&value, flags, sizeof(value));
      value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
      memcpy(flags, &value, sizeof(value));
   }
}

static cl_int CL_API_CALL
get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void *value,
               size_t *size_out)
{
   const struct opencl_queue *queue = queue_of(handle);
   size_t size;

   if (name == CL_QUEUE_PROPERTIES_ARRAY && queue && queue->properties_differ &&
       below.clGetCommandQueueInfo(handle, name, 0, NULL, &size) == CL_SUCCESS)
      return answer(queue->properties, queue->property_count * sizeof(*queue->properties), room,
                    value, size_out);

   const cl_int error = below.clGetCommandQueueInfo(handle, name, room, value, size_out);
   if (!error && name == CL_QUEUE_PROPERTIES)
      hide_profiling(queue, value);
   return error;
}

static cl_int CL_API_CALL
set_queue_property(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                   cl_command_queue_properties *old)
{
   struct opencl_queue *queue = queue_of(handle);
   const cl_command_queue_properties kept = queue && !enable ? CL_QUEUE_PROFILING_ENABLE : 0;
   const cl_int error = below.clSetCommandQueueProperty(handle, flags & ~kept, enable, old);

   if (!error && queue) {
      hide_profiling(queue, old);
      if (flags & CL_QUEUE_PROFILING_ENABLE)
         queue->program_profiles = enable;
   }
   return error;
}

/* Waits */

static cl_int CL_API_CALL
finish(cl_command_queue handle)
{
   struct opencl_queue *queue = queue_of(handle);
   struct gt_call call = call_begin(GT_STATIC_NAME("clFinish"));

   call.waited_for = queue ? queue->last_id : 0;
   const cl_int error = below.clFinish(handle);
   call_end_wait(&call, gt_now());

   queue_harvest(queue, NULL);
   gt_source_keep_waited(&queue_source);
   return error;
}

static cl_int CL_API_CALL
flush(cl_command_queue handle)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clFlush"));
   const cl_int error = below.clFlush(handle);

   call_end_wait(&call, gt_now());
   return error;
}

static cl_int CL_API_CALL
retain_queue(cl_command_queue handle)
{
   struct opencl_queue *queue = queue_of(handle);

   if (queue)
      queue->references++;
   return below.clRetainCommandQueue(handle);
}

/* Our events hold the queue. Those that can go must not delay its destruction. */
static cl_int CL_API_CALL
release_queue(cl_command_queue handle)
{
   struct opencl_queue *queue = queue_of(handle);

   queue_harvest(queue, NULL);
   if (queue && queue->references && !--queue->references) {
      queue_released(queue);

      /* Now, so that our threads can go with the context. If not, the collector will see to it. */
      gt_source_write(&queue_source);
   }
   return below.clReleaseCommandQueue(handle);
}

void
queues_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateCommandQueue = create_queue;
   hooks->clCreateCommandQueueWithProperties = create_queue_with_properties;
   hooks->clGetCommandQueueInfo = get_queue_info;
   hooks->clSetCommandQueueProperty = set_queue_property;
   hooks->clFinish = finish;
   hooks->clFlush = flush;
   hooks->clRetainCommandQueue = retain_queue;
   hooks->clReleaseCommandQueue = release_queue;
}
