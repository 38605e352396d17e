/* SPDX-License-Identifier: MIT */
/* The queues that need looking after, so that those which are idle or gone cost nothing. */

#pragma once

#include "timing/queue.h"

/* Makes sure that each queue can be listed. False if memory is short. */
bool busy_queues_reserve(void);

/* Those with commands that are not yet written, or open labels. Both need the enqueue lock. */
void busy_queues_add(struct opencl_queue *queue);
void busy_queues_remove(struct opencl_queue *queue);

/* Start with *cursor at UINT32_MAX. A queue may come twice; NULL ends them. */
struct opencl_queue *busy_queues_next(uint32_t *cursor);
