/* SPDX-License-Identifier: MIT */

/*
 * What we know of the program's events and kernels. Their releases are not
 * intercepted, so an entry stays until its handle is given out again. Thread safe.
 */
#pragma once

#include "core/layer.h"

/* The id of the command behind an event, or 0. `id_base` is what all ids of this process share. */
uint64_t event_find_id(cl_event event, uint64_t id_base);
void event_set_id(cl_event event, uint64_t id);

/* NULL if it is not known. */
struct gt_name *kernel_name(cl_kernel kernel);

/* For a new kernel, which it returns. */
cl_kernel kernel_learn_name(cl_kernel kernel);
