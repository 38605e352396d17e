/* SPDX-License-Identifier: MIT */

/* Each of the program's references to a context holds the trace, and with it our threads. */
#include "hooks/hooks.h"

typedef void(CL_CALLBACK *context_callback)(const char *, const void *, size_t, void *);

static cl_context
hold_for(cl_context context)
{
   /* Again, because a forked child may use its parent's loader. */
   if (context && gt_trace_start())
      gt_trace_hold();
   return context;
}

static cl_context CL_API_CALL
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
               context_callback notify, void *data, cl_int *error)
{
   return hold_for(below.clCreateContext(properties, count, devices, notify, data, error));
}

static cl_context CL_API_CALL
create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                         context_callback notify, void *data, cl_int *error)
{
   return hold_for(below.clCreateContextFromType(properties, type, notify, data, error));
}

static cl_int CL_API_CALL
retain_context(cl_context context)
{
   const cl_int error = below.clRetainContext(context);
   if (!error)
      gt_trace_hold();
   return error;
}

static cl_int CL_API_CALL
release_context(cl_context context)
{
   const cl_int error = below.clReleaseContext(context);
   if (!error)
      gt_trace_let_go();
   return error;
}

void
contexts_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateContext = create_context;
   hooks->clCreateContextFromType = create_context_from_type;
   hooks->clRetainContext = retain_context;
   hooks->clReleaseContext = release_context;
}
