/* SPDX-License-Identifier: MIT */

/*
 * A device's timestamp queries, lent to recordings in blocks of three sizes.
 *
 * Blocks are cut from a few large query pools, because each pool is a buffer
 * object to the driver. Those last as long as the device, since scripts refer to
 * them: so the store grows to the most that was ever in use at once. Thread safe.
 */
#pragma once

#include <pthread.h>

#include "core/dispatch.h"
#include "util/stack.h"

#define QUERY_BLOCK_SIZES 3

struct vulkan_device;

struct query_block {
   struct gt_link link;
   VkQueryPool pool;
   uint32_t first, end;
   uint32_t next; /* those before it are used */
   unsigned size_index;
};

struct query_store {
   /* Only threads that record meet here, and never across a driver's call. */
   pthread_mutex_t lock;
   struct gt_link *free[QUERY_BLOCK_SIZES];

   struct gt_stack returned[QUERY_BLOCK_SIZES], slabs;
};

/* At least `least` queries, and more for each block that the recording `has`. NULL on failure. */
struct query_block *query_store_lend(struct vulkan_device *device, uint32_t has, uint32_t least);

void query_store_take_back(struct vulkan_device *device, struct query_block *block);

/* All blocks must be back. */
void query_store_finish(struct vulkan_device *device);
