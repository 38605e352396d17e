/* SPDX-License-Identifier: MIT */

/* Asks the driver about a batch that takes long: its timestamps so far, and its semaphores. */
#pragma once

#include "timing/queue.h"

/* How old a batch must be, and how often it is looked at. A kernel may reset within a second. */
#define GLIMPSE_AFTER (50 * GT_MS)
#define GLIMPSE_INTERVAL (30 * GT_MS)

/* Renews queue->glimpse if it is due. The collector's thread only, with no lock held. */
void queue_glimpse(struct vulkan_queue *queue);

/* "the semaphore NAME", or its handle. `object` may be NULL. */
void name_sync_object(char *out, size_t size, const char *kind, const struct object *object,
                      uint64_t handle);
