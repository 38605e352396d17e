/* SPDX-License-Identifier: MIT */

/*
 * Functions that a program fetches by name. They are not in the dispatch table,
 * so calls to them would go round the layer, and each platform has its own.
 */
#pragma once

#include "core/layer.h"

struct named_function {
   const char *name;
   void *hook;

   /* What the platforms have answered so far. Most programs only ever ask one. */
   _Atomic(void *) first;
   atomic_bool differs;
};

/* Remembers a platform's own function, and returns the hook that the program gets instead. */
void *by_name_wrap(struct named_function *function, void *real);

/* The platform's own. For an invalid handle it is any platform's, which can turn the call down. */
void *by_name_for_device(const struct named_function *function, cl_device_id device);
void *by_name_for_queue(const struct named_function *function, cl_command_queue queue);
