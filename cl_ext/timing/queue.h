/* SPDX-License-Identifier: MIT */

/* A command queue, and the commands on their way from it to the trace. */
#pragma once

#include "timing/command.h"
#include "util/fifo.h"

/*
 * Its buffers are freed once the program has released it and all is written. The rest stays,
 * because events may outlive it, until a new queue with the same handle takes it over.
 */
struct opencl_queue {
   atomic_uint references; /* the program's */

   /* Set at creation. */
   struct queue_track *track;
   bool has_profiling, out_of_order;
   atomic_bool program_profiles;
   bool properties_differ; /* the runtime was given others than these */
   unsigned property_count;
   cl_queue_properties *properties;

   /* Only threads that share this queue meet here. */
   atomic_bool enqueue_lock;
   bool has_buffers;  /* and with them a hold on the trace */
   uint32_t position; /* 1 + its place among the busy queues, or 0 */
   atomic_bool is_busy;
   struct gt_fifo enqueued;
   _Atomic(struct queue_label *) label;
   uint64_t next_id, end_id; /* a block, to spare each command a call into the trace */
   _Atomic uint64_t last_id;
   atomic_bool has_dependencies;
   atomic_uint backlog, unharvested;

   /* Never held across a call to the runtime, which may call the program back from any. */
   pthread_mutex_t harvest_lock;
   command_array pending, harvested;
   uint32_t first_pending, holes;
   uint32_t credit; /* for looking past running commands */
   uint64_t last_done;
   _Atomic(cl_event) asked_about; /* while the collector waits for its status */

   /* While a thread asks about pending commands, none moves and no event is released. */
   atomic_uint readers;
   GT_ARRAY(cl_event) spent;
   atomic_bool has_spent;
   atomic_uint releasing; /* threads that hold events of harvested commands */

   /* The collector's. */
   command_array writing;
   struct {
      uint64_t id, since;        /* of the oldest pending command */
      bool has_moved;            /* since the list was written */
      struct queue_track *track; /* NULL unless a list of what is in flight is in the trace */
   } stall;
};

/* NULL for a queue that is not traced. */
struct opencl_queue *queue_of(cl_command_queue handle);
struct opencl_queue *queue_of_event(cl_event event);

/* Starts tracing a new queue. `asked` are the program's flags. NULL if it cannot be traced. */
struct opencl_queue *queue_track(cl_command_queue handle, cl_context context, cl_device_id device,
                                 cl_command_queue_properties asked, bool added_profiling);

/* The program has let go of it. Lists it as busy, so that the next write frees its buffers. */
void queue_released(struct opencl_queue *queue);

/* Takes a queue with nothing to write off the list, and frees what it no longer needs. */
void queue_rest(struct opencl_queue *queue);

/* Hands a command to the harvest, under the queue's open label. Returns its id; 0 if no room. */
uint64_t queue_add(struct opencl_queue *queue, const struct opencl_command *command);

cl_int queue_push_label(struct opencl_queue *queue, const char *text);
cl_int queue_pop_label(struct opencl_queue *queue);

/* Names the labels that are still open, and ends them without a slice. */
void queue_abandon_labels(struct opencl_queue *queue);
