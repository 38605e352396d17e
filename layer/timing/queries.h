/* SPDX-License-Identifier: MIT */

/* Has a batch's queries reset before it runs, and read afterwards; see execution.h. */
#pragma once

#include "timing/queue.h"

/* Adds our command buffers, so that `placed` is the batch to submit. Synchronised with the queue.
 */
bool execution_plan_queries(struct execution *execution, struct vulkan_queue *queue);
