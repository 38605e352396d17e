/* SPDX-License-Identifier: MIT */

/* Says what a queue is stuck in; see trace/flight.h. Calls no driver. Collector only. */
#pragma once

#include "timing/queue.h"

/* With the clock's lock, once all that was harvested has been replayed. */
void stall_watch(struct vulkan_queue *queue, enum gt_poll mode);

/* For the execution that `queue->stall` is about, as it is replayed. */
void stall_end(struct vulkan_queue *queue, const struct execution *execution);
