/* SPDX-License-Identifier: MIT */
/* Reads the times of commands that are complete, and lets go of their events. Thread safe. */

#pragma once

#include "timing/queue.h"

/* All queues, as one source of the trace. */
extern struct gt_source queue_source;

/* On the program's thread, after it has learnt that something is complete: `known`, unless NULL. */
void queue_harvest(struct opencl_queue *queue, cl_event known);

/* Around a callback of the program's, during which nobody waits for another thread's harvest. */
void harvest_note_callback(int change);

/* The event's reference count, less the one that we may hold. */
cl_int queue_count_references(struct opencl_queue *queue, cl_event event, cl_uint *count);
