/* SPDX-License-Identifier: MIT */

/* The cl_gputap_device_clock extension. docs/cl_gputap_device_clock.md is its specification. */
#ifndef OPENCL_CL_GPUTAP_H_
#define OPENCL_CL_GPUTAP_H_

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_gputap_device_clock 1
#define CL_GPUTAP_DEVICE_CLOCK_EXTENSION_NAME "cl_gputap_device_clock"

/* cl_profiling_info: a cl_ulong, in nanoseconds of CLOCK_MONOTONIC */
#define CL_PROFILING_COMMAND_QUEUED_HOST_GPUTAP 0x6770
#define CL_PROFILING_COMMAND_SUBMIT_HOST_GPUTAP 0x6771
#define CL_PROFILING_COMMAND_START_HOST_GPUTAP 0x6772
#define CL_PROFILING_COMMAND_END_HOST_GPUTAP 0x6773

/* cl_device_info: a cl_device_clock_gputap */
#define CL_DEVICE_CLOCK_GPUTAP 0x6774

typedef struct _cl_device_clock_gputap {
   char reader[64];   /* the method, or the kernel reader that it uses */
   cl_ulong rate_hz;  /* 0 if the runtime gives no usable times */
   cl_ulong error_ns; /* how far a converted time may be from the truth, at present */
   cl_uint width_bits;
   cl_uint reserved;
} cl_device_clock_gputap;

/* Get these from clGetExtensionFunctionAddressForPlatform(). */
typedef cl_int(CL_API_CALL *clPushLabelGPUTAP_fn)(cl_command_queue queue, const char *label);
typedef cl_int(CL_API_CALL *clPopLabelGPUTAP_fn)(cl_command_queue queue);

#ifdef __cplusplus
}
#endif

#endif
