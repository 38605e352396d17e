/* SPDX-License-Identifier: MIT */

/*
 * Mapped memory that a queue copies query results into. Slices come out of a
 * few large buffers, because drivers limit the number of allocations and the
 * program needs them. Synchronised with the queue.
 */
#pragma once

#include "core/resources.h"
#include "recording/recording.h"

struct readback_slice {
   VkBuffer buffer;
   VkDeviceSize offset; /* in raw memory: a GPU address, with no buffer */
   uint64_t *words;     /* NULL for no slice */
   unsigned size_log2;
};

struct readback {
   /* Optional: raw memory instead, which lasts as long as the device. NULL on failure. */
   void *(*allocate_raw)(struct vulkan_device *device, uint64_t size, uint64_t *address);

   GT_ARRAY(struct mapped_buffer) buffers;
   struct readback_slice next; /* where the newest one's free words begin */
   uint32_t left;
   uint64_t total;
   GT_ARRAY(struct readback_slice) spare[32]; /* by size */
};

void readback_finish(struct readback *readback, struct vulkan_device *device);

/* Swaps the slice for a larger one if it has fewer words. False when memory is short. */
bool readback_fit(struct readback *readback, struct vulkan_device *device,
                  struct readback_slice *slice, uint32_t words);

/* Hands the slice back, if there is one. */
void readback_release(struct readback *readback, struct readback_slice *slice);
