/* SPDX-License-Identifier: MIT */

/*
 * What each kernel is called, and what it was built from. Releases are not intercepted,
 * so an entry stays until its handle is given out again. Thread safe.
 */
#pragma once

#include "core/layer.h"

struct program_build {
   const char *options; /* or NULL */
   uint64_t duration;
   const void *caller;

   /* Of a link. */
   const cl_program *inputs;
   cl_uint input_count;
};

/* After a build, a compile or a link. Accepts a null program. */
void program_learn_build(cl_program program, const struct program_build *build);

/* For a new kernel, which these return. It may be NULL. */
cl_kernel kernel_learn(cl_kernel kernel, cl_program program);
cl_kernel kernel_learn_clone(cl_kernel kernel, cl_kernel original);

/* NULL if it is not known. */
struct gt_name *kernel_name(cl_kernel kernel);
