/* SPDX-License-Identifier: MIT */

/*
 * Places in the program. Only addresses are taken here, each as an offset in a file with a
 * build id; the command finds the names. Thread safe. All of it lives as long as the process.
 */
#pragma once

#include "trace/trace.h"

struct gt_module {
   const char *path;
   char build_id[41]; /* in hex, or "" */
   uintptr_t base;
   struct gt_module *next;

   uint32_t id;
   uint32_t segment; /* the writer's */
};

struct gt_callstack {
   uint32_t id;
   uint32_t segment; /* the writer's */

   uint32_t depth;
   struct gt_place {
      struct gt_module *module; /* NULL for code that is in no file */
      uintptr_t offset;         /* of a return address, in the file's own addresses */
   } places[];                  /* the innermost first */
};

/* Both return NULL when there is no room for more. */

/* This thread's stack. It costs microseconds the first time that the thread comes this way. */
GT_EXPORT struct gt_callstack *gt_callstack_take(void);

/* The same under --stacks, and otherwise just this return address. */
GT_EXPORT struct gt_callstack *gt_callstack_of_caller(const void *return_address);

void gt_callstacks_init(const struct gt_options *options);
