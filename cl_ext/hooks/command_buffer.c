/* SPDX-License-Identifier: MIT */

/* cl_khr_command_buffer. A runtime reports one event for a whole buffer. */
#include "hooks/enqueue.h"
#include "hooks/hooks.h"
#include "util/map.h"

static struct named_function creation, submission;

/* From a command buffer to the queue that it runs on by default. */
static struct gt_map default_queues;

/* The extension is provisional, so its types come and go in the headers. */
static void *CL_API_CALL
create(cl_uint queue_count, const cl_command_queue *queues, const void *properties, cl_int *error)
{
   cl_command_queue queue = queue_count && queues ? queues[0] : NULL;
   __typeof__(create) *real = by_name_for_queue(&creation, queue);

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
   __typeof__(enqueue_buffer) *real = by_name_for_queue(&submission, queue);
   struct enqueue enqueue;

   enqueue_begin(&enqueue, queue, GT_STATIC_NAME("clEnqueueCommandBufferKHR"),
                 GT_STAGE_COMMAND_BUFFER, wait_count, waits, event);
   return enqueue_end(&enqueue,
                      real(queue_count, queues, buffer, wait_count, waits, enqueue.event));
}

static struct named_function creation = {"clCreateCommandBufferKHR", create};
static struct named_function submission = {"clEnqueueCommandBufferKHR", enqueue_buffer};

struct named_function *const command_buffer_functions[] = {&creation, &submission, NULL};
