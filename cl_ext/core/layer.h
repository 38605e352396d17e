/* SPDX-License-Identifier: MIT */

/*
 * How the OpenCL layer times a program.
 *
 * Every queue is created with profiling, and every command with an event. The
 * program is told of neither (hooks/queues.c, hooks/events.c).
 *
 * An enqueue leaves a command in its queue (timing/queue.c). Once the event is
 * complete, its times are read and the event is released: that is the harvest.
 * The collector does it, and so does the program's thread when it returns from
 * a wait, because by exit the runtime may be gone (timing/harvest.c).
 *
 * The collector converts the times (timing/clock.c) and writes the slices
 * (timing/slices.c).
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_gputap.h>
#include <CL/cl_layer.h>

#include "clock/host.h"
#include "trace/trace.h"

/* The next layer, or the runtime. Immutable once the loader has set it. */
extern cl_icd_dispatch below;

/* --stacks, kept here because every enqueue asks. */
extern bool takes_callstacks;

/* Answers a clGet*Info query. */
cl_int answer(const void *data, size_t size, size_t room, void *value, size_t *size_out);

static inline struct gt_call
call_begin(struct gt_name *name)
{
   return (struct gt_call){.name = name, .begin = gt_now()};
}

static inline void
call_end(struct gt_call *call)
{
   call->end = gt_now();
   gt_record_call(call);
}

/* For a wait or a flush, which a program may repeat by the million. */
static inline void
call_end_wait(struct gt_call *call, uint64_t end)
{
   call->end = end;
   call->is_idle = end - call->begin < GT_IDLE_CALL_NS;
   gt_record_call(call);
}
