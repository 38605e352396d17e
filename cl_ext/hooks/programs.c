/* SPDX-License-Identifier: MIT */

/* Times builds, and learns the names of kernels. */
#include "core/kernels.h"
#include "hooks/hooks.h"

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *data);

static cl_kernel CL_API_CALL
create_kernel(cl_program program, const char *name, cl_int *error)
{
   return kernel_learn(below.clCreateKernel(program, name, error), program);
}

static cl_kernel CL_API_CALL
clone_kernel(cl_kernel kernel, cl_int *error)
{
   return kernel_learn_clone(below.clCloneKernel(kernel, error), kernel);
}

static cl_int CL_API_CALL
create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count_out)
{
   cl_uint own_count = 0, *count = count_out || !kernels ? count_out : &own_count;
   const cl_int error = below.clCreateKernelsInProgram(program, room, kernels, count);

   for (cl_uint i = 0; !error && kernels && i < MIN2(*count, room); i++)
      kernel_learn(kernels[i], program);
   return error;
}

/* A runtime's compiler registers exit handlers when it first runs. */
static void
end_build(struct gt_call *call, cl_program built, struct program_build build)
{
   call_end(call);
   build.duration = call->end - call->begin;
   program_learn_build(built, &build);
   GT_OUTLIVE_DRIVER_ONCE();
}

static cl_int CL_API_CALL
build_program(cl_program program, cl_uint device_count, const cl_device_id *devices,
              const char *options, build_callback notify, void *data)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clBuildProgram"));
   const cl_int error = below.clBuildProgram(program, device_count, devices, options, notify, data);
   end_build(&call, error ? NULL : program,
             (struct program_build){options, .caller = __builtin_return_address(0)});
   return error;
}

static cl_int CL_API_CALL
compile_program(cl_program program, cl_uint device_count, const cl_device_id *devices,
                const char *options, cl_uint header_count, const cl_program *headers,
                const char **header_names, build_callback notify, void *data)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clCompileProgram"));
   const cl_int error = below.clCompileProgram(program, device_count, devices, options,
                                               header_count, headers, header_names, notify, data);
   end_build(&call, error ? NULL : program,
             (struct program_build){options, .caller = __builtin_return_address(0)});
   return error;
}

static cl_program CL_API_CALL
link_program(cl_context context, cl_uint device_count, const cl_device_id *devices,
             const char *options, cl_uint input_count, const cl_program *inputs,
             build_callback notify, void *data, cl_int *error)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clLinkProgram"));
   cl_program program = below.clLinkProgram(context, device_count, devices, options, input_count,
                                            inputs, notify, data, error);
   end_build(&call, program,
             (struct program_build){options, 0, __builtin_return_address(0), inputs, input_count});
   return program;
}

void
programs_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateKernel = create_kernel;
   hooks->clCloneKernel = clone_kernel;
   hooks->clCreateKernelsInProgram = create_kernels;
   hooks->clBuildProgram = build_program;
   hooks->clCompileProgram = compile_program;
   hooks->clLinkProgram = link_program;
}
