/* SPDX-License-Identifier: MIT */

/*
 * Says what a queue is stuck in, from the statuses that the harvest has last seen; see
 * trace/flight.h. It never calls the runtime, which may be stuck too. Collector only.
 */
#pragma once

#include "timing/queue.h"
#include "trace/flight.h"

/* Needs the harvest lock. Returns whether it has made a list, and filled in `stall`. */
bool stall_survey(struct opencl_queue *queue, enum gt_poll mode, struct gt_stall *stall);

/* Afterwards, without the lock. `stall` is NULL if there is no new list. */
void stall_write(struct opencl_queue *queue, const struct gt_stall *stall, enum gt_poll mode);
