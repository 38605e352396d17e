/* SPDX-License-Identifier: MIT */

/* What the hooks of clEnqueue functions are made of. Each has a `queue`, and ends with EVENTS. */
#pragma once

#include "queue.h"

#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

#define BEGIN(function, stage)                                                                     \
   struct enqueue enqueue;                                                                         \
   enqueue_begin(&enqueue, queue, GT_STATIC_NAME(#function), stage, wait_count, waits, event)

/* The size is worked out only after the runtime has accepted the arguments. */
#define END(error, blocking, length)                                                               \
   (enqueue.is_blocking = (blocking),                                                              \
    enqueue.command.size.bytes = !(error) && enqueue.is_timed ? (length) : 0,                      \
    enqueue_end(&enqueue, error))
