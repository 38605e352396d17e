/* SPDX-License-Identifier: MIT */

/* Just enough OpenCL for the cases to be a few lines each. Any failure ends the program. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "check.h"

#define BUFFER_SIZE 4096

struct cl_app {
   cl_platform_id platform;
   cl_device_id device;
   cl_context context;
   cl_command_queue queue;
   cl_program program;
   cl_kernel kernel; /* "bump": each work item adds 1 to the buffer's first word */
   cl_mem buffer;
};

void cl_app_init(struct cl_app *app, cl_command_queue_properties flags);

/* Prints the counter. */
void cl_app_finish(struct cl_app *app);

/* One work item, after `after` unless that is NULL. */
void bump(struct cl_app *app, cl_command_queue queue, cl_event after, cl_event *event);

extern const struct test_case cl_extension_cases[];
