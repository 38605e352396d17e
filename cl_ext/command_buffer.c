/* SPDX-License-Identifier: MIT */

/*
 * cl_khr_command_buffer. Its functions are not in the dispatch table, and each
 * platform has its own. A runtime reports one event for a whole buffer.
 */
#include <string.h>

#include "queue.h"
#include "util/map.h"

#define CREATE "clCreateCommandBufferKHR"
#define ENQUEUE "clEnqueueCommandBufferKHR"

/* The extension is provisional, so its types come and go in the headers. */
typedef void *(CL_API_CALL *create_function)(cl_uint, const cl_command_queue *, const void *,
                                             cl_int *);
typedef cl_int(CL_API_CALL *enqueue_function)(cl_uint, cl_command_queue *, void *, cl_uint,
                                              const cl_event *, cl_event *);

/* From a command buffer to the queue that it runs on by default. */
static struct gt_map default_queues;

/* For calls that name no valid queue, which any platform can turn down. */
static _Atomic(void *) any_create, any_enqueue;

static void *
function_for(cl_command_queue queue, const char *name, void *fallback)
{
   cl_device_id device = NULL;
   cl_platform_id platform = NULL;
   void *function = NULL;

   if (queue &&
       !below.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) &&
       !below.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
      function = below.clGetExtensionFunctionAddressForPlatform(platform, name);
   return function ? function : fallback;
}

static void *CL_API_CALL
create(cl_uint queue_count, const cl_command_queue *queues, const void *properties, cl_int *error)
{
   cl_command_queue queue = queue_count && queues ? queues[0] : NULL;
   create_function real = function_for(queue, CREATE, any_create);

   void *buffer = real(queue_count, queues, properties, error);
   if (buffer && queue)
      gt_map_put(&default_queues, (uintptr_t)buffer, queue);
   return buffer;
}

static cl_int CL_API_CALL
enqueue_buffer(cl_uint queue_count, cl_command_queue *queues, void *buffer, cl_uint wait_count,
               const cl_event *waits, cl_event *event)
{
   cl_command_queue queue =
      queue_count && queues ? queues[0] : gt_map_get(&default_queues, (uintptr_t)buffer);
   enqueue_function real = function_for(queue, ENQUEUE, any_enqueue);
   struct enqueue enqueue;

   enqueue_begin(&enqueue, queue, GT_STATIC_NAME(ENQUEUE), GT_STAGE_COMMAND_BUFFER, wait_count,
                 waits, event);
   return enqueue_end(&enqueue,
                      real(queue_count, queues, buffer, wait_count, waits, enqueue.event));
}

void *
command_buffer_wrap(const char *name, void *real)
{
   if (strcmp(name, CREATE) == 0) {
      any_create = real;
      return create;
   }
   if (strcmp(name, ENQUEUE) == 0) {
      any_enqueue = real;
      return enqueue_buffer;
   }
   return real;
}
