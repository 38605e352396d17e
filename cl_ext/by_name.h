/* SPDX-License-Identifier: MIT */

/*
 * Functions that a program fetches by name. They are not in the dispatch table,
 * so calls to them would go round the layer, and each platform has its own.
 */
#pragma once

#include "layer.h"

struct named_function {
   const char *name;
   void *hook;

   /* What the platforms have answered so far. Most programs only ever ask one. */
   _Atomic(void *) first;
   atomic_bool differs;
};

/* What the program gets in place of `real`. Notes a function whose work will be missing. */
void *by_name_wrap(const char *name, void *real);

/* The platform's own. For an invalid handle it is any platform's, which can turn the call down. */
void *by_name_for_device(const struct named_function *function, cl_device_id device);
void *by_name_for_queue(const struct named_function *function, cl_command_queue queue);

/* Each list ends with NULL. */
extern struct named_function *const command_buffer_functions[], *const extension_enqueues[],
                                                                   *const queue_functions[];

/* The hook of a clEnqueue function in the dispatch table, or NULL. */
void *enqueue_find_hook(const char *name);
