/* SPDX-License-Identifier: MIT */

/*
 * How far the device has come in an execution that is not complete.
 *
 * An execution is a row of steps: the entries of its recordings in the order in which
 * they run, and the end of each primary. A step that a timestamp or a hang mark follows
 * is known to be passed or not. What runs lies after the last that is passed, up to and
 * including the next that is not.
 *
 * Collector only, with the queue's harvest lock and the clock's.
 */
#pragma once

#include "timing/queue.h"

struct execution_step {
   uint32_t number;
   const struct run *primary, *run;
   const struct entry *entry; /* NULL at the end of the primary */
};

void execution_walk(const struct execution *execution,
                    void (*visit)(void *data, const struct execution_step *step), void *data);

struct batch_progress {
   uint32_t passed, limit; /* what runs is in the steps from the first to before the second */
   enum progress_source {
      PROGRESS_UNKNOWN,
      PROGRESS_NO_STAMP_YET, /* they can be read, and none is there */
      PROGRESS_BY_STAMPS,
      PROGRESS_BY_MARKS,
   } source;

   bool is_closed; /* by its marks; for a reusable recording that may be an earlier execution */
};

struct batch_progress execution_progress(struct vulkan_queue *queue,
                                         const struct execution *execution);
