/* SPDX-License-Identifier: MIT */
#include "trace/thread.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/collector.h"
#include "trace/writer.h"
#include "util/fifo.h"

#define MAX_BACKLOG (1u << 20)
#define ID_BLOCK 1024u

/* After so many idle calls with no work submitted, those that follow closely become one. */
#define IDLE_CALLS_SHOWN 32
#define POLLING_GAP (2 * GT_MS)

enum record_kind {
   RECORD_CALL,
   RECORD_FRAME,
   RECORD_COUNTER,
   RECORD_NOTE,
};

struct record {
   enum record_kind kind;
   union {
      struct gt_call call;
      struct {
         struct gt_name *name;
         uint64_t begin, end, value;
      };
   };
};

struct thread {
   struct gt_link link;
   struct gt_fifo records;
   uint64_t next_id, ids_left;
   atomic_bool exited;

   char name[16];
   struct gt_thread_track track;

   /* The collector's. */
   unsigned idle_calls;
   struct gt_call polling;
   uint64_t polls;
};

static struct {
   atomic_bool active;
   pthread_key_t key;
   struct gt_stack arrived;
   struct gt_link *known;
   _Atomic uint64_t next_id;
} threads;

static _Thread_local struct thread *self;

static void
thread_exited(void *data)
{
   self = NULL;
   ((struct thread *)data)->exited = true;
}

void
gt_threads_init(uint32_t part)
{
   threads.arrived.top = NULL;
   threads.known = NULL;
   threads.next_id = ((uint64_t)part << GT_ID_BITS) + 1;
   threads.active = pthread_key_create(&threads.key, thread_exited) == 0;
}

void
gt_threads_abandon(void)
{
   if (threads.active)
      pthread_key_delete(threads.key);
   threads.active = false;
   self = NULL;
}

static GT_COLD struct thread *
create_thread(void)
{
   struct thread *thread = threads.active ? calloc(1, sizeof(*thread)) : NULL;
   if (!thread || !gt_fifo_init(&thread->records, sizeof(struct record), MAX_BACKLOG)) {
      free(thread);
      return NULL;
   }

   prctl(PR_GET_NAME, thread->name);
   thread->track = (struct gt_thread_track){.tid = gettid(), .name = thread->name};
   pthread_setspecific(threads.key, thread);
   gt_stack_push(&threads.arrived, &thread->link);
   return self = thread;
}

static struct thread *
this_thread(void)
{
   struct thread *thread = self;
   return likely(thread) ? thread : create_thread();
}

uint64_t
gt_trace_reserve_ids(uint32_t count)
{
   struct thread *thread = this_thread();
   if (!thread || count > ID_BLOCK)
      return atomic_fetch_add(&threads.next_id, count);

   if (thread->ids_left < count) {
      thread->next_id = atomic_fetch_add(&threads.next_id, ID_BLOCK);
      thread->ids_left = ID_BLOCK;
   }
   thread->ids_left -= count;
   thread->next_id += count;
   return thread->next_id - count;
}

/* Room for a record of this thread, or NULL after counting the loss. */
static GT_INLINE struct record *
reserve(struct thread **thread)
{
   *thread = this_thread();

   struct record *room = *thread ? gt_fifo_reserve(&(*thread)->records) : NULL;
   if (unlikely(!room))
      gt_record_loss(*thread ? GT_LOSS_BACKLOG : GT_LOSS_MEMORY, 1);
   return room;
}

static GT_INLINE void
commit(struct thread *thread)
{
   gt_fifo_commit(&thread->records);
   gt_collector_flush_if_absent();
}

static void
leave(const struct record *record)
{
   struct thread *thread;
   struct record *room = reserve(&thread);

   if (room) {
      *room = *record;
      commit(thread);
   }
}

void
gt_record_call(const struct gt_call *call)
{
   struct thread *thread;
   struct record *record = gt_window_is_open(call->begin) ? reserve(&thread) : NULL;

   /* Filled in place, because every submit and enqueue comes here. */
   if (record) {
      record->kind = RECORD_CALL;
      record->call = *call;
      commit(thread);
   }
}

void
gt_record_frame(uint64_t frame, uint64_t begin, uint64_t end)
{
   leave(&(struct record){.kind = RECORD_FRAME, .begin = begin, .end = end, .value = frame});
}

void
gt_record_counter(struct gt_name *track, uint64_t bytes)
{
   const uint64_t now = gt_now();
   if (track && gt_window_is_open(now))
      leave(&(struct record){.kind = RECORD_COUNTER, .name = track, .begin = now, .value = bytes});
}

void
gt_record_named_note(struct gt_name *note)
{
   leave(&(struct record){.kind = RECORD_NOTE, .name = note, .begin = gt_now()});
}

void
gt_record_note(const char *format, ...)
{
   char text[512];
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(text, sizeof(text), format, arguments);
   va_end(arguments);

   struct gt_name *name = gt_name_get(text);
   if (name)
      gt_record_named_note(name);
}

static void
end_polling(struct thread *thread)
{
   if (thread->polls == 1)
      gt_write_call(&thread->track, &thread->polling);
   else if (thread->polls)
      gt_write_polling(&thread->track, &thread->polling, thread->polls);
   thread->polls = 0;
}

static GT_INLINE void
write_call(struct thread *thread, const struct gt_call *call)
{
   if (unlikely(thread->polls) &&
       (!call->is_idle || call->begin - thread->polling.end > POLLING_GAP))
      end_polling(thread);

   if (call->is_idle && thread->idle_calls == IDLE_CALLS_SHOWN) {
      if (!thread->polls++)
         thread->polling = *call;
      thread->polling.end = call->end;
      return;
   }

   thread->idle_calls =
      call->caused_count || call->submission ? 0 : thread->idle_calls + call->is_idle;
   gt_write_call(&thread->track, call);
}

static GT_INLINE void
write_record(struct thread *thread, const struct record *record)
{
   switch (record->kind) {
   case RECORD_CALL:
      write_call(thread, &record->call);
      break;
   case RECORD_FRAME:
      gt_write_frame(record->value, record->begin, record->end);
      break;
   case RECORD_COUNTER:
      gt_write_counter(record->name, record->begin, record->value);
      break;
   case RECORD_NOTE:
      gt_write_note(record->name, record->begin);
      break;
   }
}

/* Bounded, so that one busy thread cannot keep the collector to itself. */
static void
write_records(struct thread *thread)
{
   const struct record *record;

   for (unsigned i = 0; i < MAX_BACKLOG && (record = gt_fifo_pop(&thread->records)); i++)
      write_record(thread, record);
   end_polling(thread);
}

void
gt_threads_collect_own(void)
{
   if (self)
      write_records(self);
}

void
gt_threads_collect(void)
{
   struct gt_link **end = &threads.known;
   while (*end)
      end = &(*end)->next;
   *end = gt_stack_take(&threads.arrived);

   for (struct gt_link **link = &threads.known; *link;) {
      struct thread *thread = container_of(*link, struct thread, link);
      const bool exited = thread->exited;

      write_records(thread);
      if (exited) {
         *link = thread->link.next;
         gt_fifo_finish(&thread->records);
         free(thread);
      } else {
         link = &thread->link.next;
      }
   }
}
