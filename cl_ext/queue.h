/* SPDX-License-Identifier: MIT */

/* A command queue, and the commands on their way from it to the trace. */
#pragma once

#include "device.h"
#include "util/array.h"
#include "util/fifo.h"

/* The part of a queue that its commands still need after its handle has been reused. */
struct track {
   struct track *older; /* of the same handle, until its commands are written */
   struct device *device;
   struct gt_queue output;
   uint64_t id_base; /* the bits that all ids of this process share */
   bool in_order;
   struct host_times previous; /* the collector's */
};

/* Spans the commands that were enqueued while it was open. */
struct label {
   struct label *parent;
   atomic_uint references; /* its commands, its children, and being open */
   bool is_abandoned;      /* set before its last reference goes */

   /* The collector's. */
   uint64_t start, end;
   char text[];
};

enum outcome {
   OUTCOME_TIMED,
   OUTCOME_NO_TIMES,
   OUTCOME_FAILED,
   OUTCOME_UNFINISHED,
   OUTCOME_LABEL_POPPED, /* not a command at all */
};

#define INLINE_WAITS 2

/* Zeroes where they do not apply, or the runtime chooses. */
struct command_size {
   uint64_t bytes, global[3];
   uint32_t local[3];
};

struct command {
   cl_event event; /* we hold a reference until the harvest */
   struct track *track;
   struct label *label;
   struct gt_name *name;
   uint64_t id;
   uint8_t stage, outcome;
   bool is_harvested; /* in `pending`, where it has left a hole */

   uint32_t wait_count;
   union {
      uint64_t ids[INLINE_WAITS];
      uint64_t *allocated;
   } waits;

   struct command_size size;
   struct raw_times times;
};

typedef GT_ARRAY(struct command) command_array;

#define MAX_PROPERTIES 32

/*
 * Its buffers are freed once the program has released it and all is written. The rest stays,
 * because events may outlive it, until a new queue with the same handle takes it over.
 */
struct queue {
   atomic_uint references; /* the program's */

   /* Set at creation. */
   struct track *track;
   bool has_profiling, out_of_order;
   atomic_bool program_profiles;
   bool properties_differ; /* the runtime was given others than these */
   unsigned property_count;
   cl_queue_properties properties[MAX_PROPERTIES];

   /* Only threads that share this queue meet here. */
   atomic_bool enqueue_lock;
   bool has_buffers;  /* and with them a hold on the trace */
   uint32_t position; /* 1 + its place among the busy queues, or 0 */
   atomic_bool is_busy;
   struct gt_fifo enqueued;
   _Atomic(struct label *) label;
   uint64_t next_id, end_id; /* a block, to spare each command a call into the trace */
   _Atomic uint64_t last_id;
   atomic_bool has_dependencies;
   atomic_uint backlog, unharvested;

   /* Never held across a call to the runtime, which may call the program back from any. */
   pthread_mutex_t harvest_lock;
   command_array pending, harvested;
   uint32_t first_pending, holes;
   uint32_t credit; /* for looking past running commands */

   /* While a thread asks about pending commands, none moves and no event is released. */
   atomic_uint readers;
   GT_ARRAY(cl_event) spent;
   atomic_bool has_spent;
   atomic_uint releasing; /* threads that hold events of harvested commands */

   /* The collector's. */
   command_array writing;
};

/* NULL for a queue that is not traced. */
struct queue *queue_of(cl_command_queue handle);
struct queue *queue_of_event(cl_event event);

/* All queues, as one source of the trace. */
extern struct gt_source queue_source;

/* Makes sure that each queue can be listed. False if memory is short. */
bool busy_queues_reserve(void);

/* Those with commands that are not yet written, or open labels. Both need the enqueue lock. */
void busy_queues_add(struct queue *queue);
void busy_queues_remove(struct queue *queue);

/* Start with *cursor at UINT32_MAX. A queue may come twice; NULL ends them. */
struct queue *busy_queues_next(uint32_t *cursor);

/* Takes a queue with nothing to write off the list, and frees what it no longer needs. */
void queue_rest(struct queue *queue);

/* Hands a command to the harvest, under the queue's open label. Returns its id; 0 if no room. */
uint64_t queue_add(struct queue *queue, const struct command *command);

cl_int queue_push_label(struct queue *queue, const char *text);
cl_int queue_pop_label(struct queue *queue);

/* Names the labels that are still open, and ends them without a slice. */
void queue_abandon_labels(struct queue *queue);

/* On the program's thread, after it has learnt that something is complete: `known`, unless NULL. */
void queue_harvest(struct queue *queue, cl_event known);

/* Around a callback of the program's, during which nobody waits for another thread's harvest. */
void harvest_note_callback(int change);

/* The event's reference count, less the one that we may hold. */
cl_int queue_count_references(struct queue *queue, cl_event event, cl_uint *count);

/* The queue's part in `queue_source`. */
void queue_gather(struct queue *queue);
void queue_write(struct queue *queue, enum gt_poll mode);

static inline void
command_finish(struct command *command)
{
   if (command->wait_count > INLINE_WAITS)
      free(command->waits.allocated);
}

/* Collector only. Consumes the commands. */
void commands_write(command_array *commands);

/* The id of the command behind an event that the program holds, or 0. */
uint64_t event_find_id(cl_event event, const struct track *any_track);
void event_set_id(cl_event event, uint64_t id);

/* One enqueue in progress. */
struct enqueue {
   struct queue *queue;
   struct gt_call call;
   struct command command;
   cl_event *event; /* what the runtime is given */
   bool in_window, is_timed, is_blocking;
};

void enqueue_begin(struct enqueue *enqueue, cl_command_queue queue, struct gt_name *function,
                   enum gt_stage stage, cl_uint wait_count, const cl_event *waits,
                   cl_event *program_event);
cl_int enqueue_end(struct enqueue *enqueue, cl_int error);

void command_describe_kernel(struct command *command, cl_kernel kernel, cl_uint dimensions,
                             const size_t *global, const size_t *local);

/* The hook of clEnqueueNDRangeKernel. */
cl_int CL_API_CALL enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event);
