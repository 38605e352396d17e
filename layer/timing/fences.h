/* SPDX-License-Identifier: MIT */

/* The layer's own fences on a queue. Synchronised with the queue. */
#pragma once

#include "timing/queue.h"

/*
 * Our command buffers may only be recorded anew once a fence has shown them complete,
 * and the program's fences are not ours to read. A deep backlog needs one too, to
 * tell whether its results will ever come. Returns a fence for the next
 * submit to signal if one is due, and VK_NULL_HANDLE otherwise.
 */
VkFence queue_take_due_fence(struct vulkan_queue *queue);
void queue_return_fence(struct vulkan_queue *queue, VkFence unsubmitted);

/* Whether a fence has shown that execution complete. Asking brings the next one on. */
bool queue_has_completed(struct vulkan_queue *queue, uint64_t serial);
