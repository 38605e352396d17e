/* SPDX-License-Identifier: MIT */
/* The queues in which the program's threads leave records, and the collector's end of them. */

#pragma once

#include "trace/writer.h"
#include "util/fifo.h"

enum record_kind {
   RECORD_CALL,
   RECORD_FRAME,
   RECORD_COUNTER,
   RECORD_NOTE,
};

struct host_record {
   enum record_kind kind;
   union {
      struct gt_call call;
      struct gt_frame frame;
      struct {
         struct gt_name *name;
         uint64_t time, value;
      };
   };
};

struct host_thread {
   struct gt_link link;
   struct gt_fifo records;
   atomic_bool exited;

   char name[16];
   clockid_t cpu_clock;
   struct gt_thread_track track;

   /* The collector's. */
   unsigned idle_calls;
   struct gt_call polling;
   uint64_t polls;
};

/* NULL until the thread has recorded something. */
extern _Thread_local struct host_thread *gt_this_thread __attribute__((visibility("hidden")));

/* Sets the above. NULL if memory is short, or there is no trace. */
struct host_thread *gt_thread_create(void);

/* Forgets all threads. */
void gt_threads_init(void);

/* In a forked child: records nothing until the next gt_threads_init(). */
void gt_threads_abandon(void);

/* Writes all records. Collector only. */
void gt_threads_collect(void);

/* The same for this thread's. */
void gt_threads_collect_own(void);

/* Of the threads that gt_threads_collect() has met, exited ones too. Collector only. */
uint64_t gt_threads_cpu_time(void);
