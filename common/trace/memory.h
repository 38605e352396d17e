/* SPDX-License-Identifier: MIT */

/*
 * The program's GPU memory: a counter for each heap, and from time to time a list of the
 * largest allocations that are live. Thread safe, for different allocations.
 */
#pragma once

#include "trace/trace.h"

/* Both live as long as the process. NULL when memory is short, which the others accept. */
struct gt_heap;

/* Its bytes count in `total` too, unless that is NULL. */
GT_EXPORT struct gt_heap *gt_heap_create(const char *name, struct gt_heap *total);

/* For a total whose device is gone: its counter drops to 0. Those of its heaps keep what leaked. */
GT_EXPORT void gt_heap_close(struct gt_heap *total);

/* All zeroes is none. */
struct gt_allocation {
   struct memory_group *group;
   uint64_t bytes;
};

GT_EXPORT void gt_allocation_init(struct gt_allocation *allocation, struct gt_heap *heap,
                                  uint64_t bytes);
GT_EXPORT void gt_allocation_finish(struct gt_allocation *allocation);

/* NULL takes the name away. */
GT_EXPORT void gt_allocation_rename(struct gt_allocation *allocation, const struct gt_name *name);
