/* SPDX-License-Identifier: MIT */
/* A command of the program's, from its enqueue until it is written. */

#pragma once

#include "timing/device.h"
#include "util/array.h"

/* The part of a queue that its commands still need after its handle has been reused. */
struct queue_track {
   struct queue_track *older; /* of the same handle, until its commands are written */
   struct opencl_device *device;
   struct gt_queue output;
   uint64_t id_base; /* the bits that all ids of this process share */
   bool in_order;
   struct host_times previous; /* the collector's */
};

/* Spans the commands that were enqueued while it was open. */
struct queue_label {
   struct queue_label *parent;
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

struct opencl_command {
   cl_event event; /* we hold a reference until the harvest */
   struct queue_track *track;
   struct queue_label *label;
   struct gt_name *name;
   struct gt_callstack *callstack;
   uint64_t id;
   uint8_t stage, outcome;
   bool is_harvested; /* in `pending`, where it has left a hole */
   int8_t status;     /* as last seen, since `times.seen_done` */

   uint32_t wait_count; /* user events come last */
   union {
      uint64_t ids[INLINE_WAITS];
      uint64_t *allocated;
   } waits;

   struct command_size size;
   struct raw_times times;
};

typedef GT_ARRAY(struct opencl_command) command_array;

static inline const uint64_t *
command_waits(const struct opencl_command *command)
{
   return command->wait_count > INLINE_WAITS ? command->waits.allocated : command->waits.ids;
}

static inline void
command_finish(struct opencl_command *command)
{
   if (command->wait_count > INLINE_WAITS)
      free(command->waits.allocated);
}
