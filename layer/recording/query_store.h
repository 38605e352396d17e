/* SPDX-License-Identifier: MIT */

/*
 * A device's queries, lent to recordings in blocks.
 *
 * Blocks are cut from a few large query pools, because each pool is a buffer
 * object to the driver. Those last as long as the device, since scripts refer to
 * them: so the store grows to the most that was ever in use at once. Thread safe.
 */
#pragma once

#include <pthread.h>

#include "core/dispatch.h"
#include "util/stack.h"

enum query_class {
   QUERIES_FEW_STAMPS,
   QUERIES_MORE_STAMPS,
   QUERIES_MOST_STAMPS,

   QUERIES_COMPUTE,   /* shader invocations */
   QUERIES_FRAGMENTS, /* likewise */
   QUERIES_VERTICES_AND_FRAGMENTS,
   QUERY_CLASS_COUNT,
};

struct vulkan_device;

struct query_block {
   struct gt_link link;
   VkQueryPool pool;
   uint32_t first, end;
   uint32_t next; /* those before it are used */
   enum query_class kind;
};

struct query_store {
   /* Only threads that record meet here, and never across a driver's call. */
   pthread_mutex_t lock;
   struct gt_link *free[QUERY_CLASS_COUNT];

   struct gt_stack returned[QUERY_CLASS_COUNT], slabs;
};

/* Of at least `least` queries, and larger for each block that the recording `has`. */
enum query_class query_class_for_stamps(uint32_t has, uint32_t least);

/* NULL on failure. */
struct query_block *query_store_lend(struct vulkan_device *device, enum query_class kind);

void query_store_take_back(struct vulkan_device *device, struct query_block *block);

/* All blocks must be back. */
void query_store_finish(struct vulkan_device *device);
