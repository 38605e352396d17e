/* SPDX-License-Identifier: MIT */

/*
 * How the OpenCL layer times a program.
 *
 * Every queue is created with profiling, and every command with an event. The
 * program is told of neither (queues.c, events.c).
 *
 * An enqueue leaves a command in its queue (enqueue.c). Once the event is
 * complete, its times are read and the event is released: that is the harvest.
 * The collector does it, and so does the program's thread when it returns from
 * a wait, because by exit the runtime may be gone (harvest.c).
 *
 * The collector converts the times (clock.c) and writes the slices (slices.c).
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

/* Each file puts its own hooks into the table. */
void contexts_install(cl_icd_dispatch *hooks);
void enqueue_install(cl_icd_dispatch *hooks);
void events_install(cl_icd_dispatch *hooks);
void extension_install(cl_icd_dispatch *hooks);
void programs_install(cl_icd_dispatch *hooks);
void queues_install(cl_icd_dispatch *hooks);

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

/* NULL if it is not known. */
struct gt_name *kernel_name(cl_kernel kernel);
