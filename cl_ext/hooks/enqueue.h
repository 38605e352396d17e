/* SPDX-License-Identifier: MIT */

/* What the hooks of clEnqueue functions are made of. Each has a `queue`, and ends with EVENTS. */
#pragma once

#include "timing/queue.h"

/* One enqueue in progress. */
struct enqueue {
   struct opencl_queue *queue;
   struct gt_call call;
   struct opencl_command command;
   cl_event *event; /* what the runtime is given */
   bool in_window, is_timed, is_blocking;
};

void enqueue_begin(struct enqueue *enqueue, cl_command_queue queue, struct gt_name *function,
                   enum gt_stage stage, cl_uint wait_count, const cl_event *waits,
                   cl_event *program_event);
cl_int enqueue_end(struct enqueue *enqueue, cl_int error);

void command_describe_kernel(struct opencl_command *command, cl_kernel kernel, cl_uint dimensions,
                             const size_t *global, const size_t *local);

/* The hook of clEnqueueNDRangeKernel. */
cl_int CL_API_CALL enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event);

#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

#define BEGIN(function, stage)                                                                     \
   struct enqueue enqueue;                                                                         \
   enqueue_begin(&enqueue, queue, GT_STATIC_NAME(#function), stage, wait_count, waits, event)

/* The size is worked out only after the runtime has accepted the arguments. */
#define END(error, blocking, length)                                                               \
   (enqueue.is_blocking = (blocking),                                                              \
    enqueue.command.size.bytes = !(error) && enqueue.is_timed ? (length) : 0,                      \
    enqueue_end(&enqueue, error))
