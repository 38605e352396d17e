/* SPDX-License-Identifier: MIT */
#include "trace/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "clock/host.h"

#define MAX_BACKLOG (1u << 20)

/* After so many idle calls with no work submitted, those that follow closely become one. */
#define IDLE_CALLS_SHOWN 32
#define POLLING_GAP (2 * GT_MS)

static struct {
   atomic_bool active;
   pthread_key_t key;
   struct gt_stack arrived;
   struct gt_link *known;
   _Atomic uint64_t cpu_time_of_exited;
} threads;

_Thread_local struct host_thread *gt_this_thread;

static void
thread_exited(void *data)
{
   gt_this_thread = NULL;
   ((struct host_thread *)data)->exited = true;
   threads.cpu_time_of_exited += gt_host_clock(CLOCK_THREAD_CPUTIME_ID);
}

void
gt_threads_init(void)
{
   threads.arrived.top = NULL;
   threads.known = NULL;
   threads.cpu_time_of_exited = 0;
   threads.active = pthread_key_create(&threads.key, thread_exited) == 0;
}

void
gt_threads_abandon(void)
{
   if (threads.active)
      pthread_key_delete(threads.key);
   threads.active = false;
   gt_this_thread = NULL;
}

GT_COLD struct host_thread *
gt_thread_create(void)
{
   struct host_thread *thread = threads.active ? calloc(1, sizeof(*thread)) : NULL;
   if (!thread || !gt_fifo_init(&thread->records, sizeof(struct host_record), MAX_BACKLOG)) {
      free(thread);
      return NULL;
   }

   prctl(PR_GET_NAME, thread->name);
   thread->track = (struct gt_thread_track){.tid = gettid(), .name = thread->name};
   pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
   pthread_setspecific(threads.key, thread);
   gt_stack_push(&threads.arrived, &thread->link);
   return gt_this_thread = thread;
}

static void
end_polling(struct host_thread *thread)
{
   if (thread->polls == 1)
      gt_write_call(&thread->track, &thread->polling);
   else if (thread->polls)
      gt_write_polling(&thread->track, &thread->polling, thread->polls);
   thread->polls = 0;
}

static GT_INLINE void
write_call(struct host_thread *thread, const struct gt_call *call)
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
write_record(struct host_thread *thread, const struct host_record *record)
{
   switch (record->kind) {
   case RECORD_CALL:
      write_call(thread, &record->call);
      break;
   case RECORD_FRAME:
      gt_write_frame(&record->frame);
      break;
   case RECORD_COUNTER:
      gt_write_counter(record->name, record->time, record->value);
      break;
   case RECORD_NOTE:
      gt_write_note(record->name, record->time);
      break;
   }
}

/* Bounded, so that one busy thread cannot keep the collector to itself. */
static void
write_records(struct host_thread *thread)
{
   const void *items;

   for (uint32_t left = MAX_BACKLOG, count; (count = gt_fifo_pop(&thread->records, left, &items));
        left -= count) {
      for (const struct host_record *record = items, *end = record + count; record < end; record++)
         write_record(thread, record);
   }
   end_polling(thread);
}

void
gt_threads_collect_own(void)
{
   if (gt_this_thread)
      write_records(gt_this_thread);
}

void
gt_threads_collect(void)
{
   struct gt_link **end = &threads.known;
   while (*end)
      end = &(*end)->next;
   *end = gt_stack_take(&threads.arrived);

   for (struct gt_link **link = &threads.known; *link;) {
      struct host_thread *thread = container_of(*link, struct host_thread, link);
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

uint64_t
gt_threads_cpu_time(void)
{
   uint64_t sum = threads.cpu_time_of_exited;

   for (struct gt_link *link = threads.known; link; link = link->next) {
      const struct host_thread *thread = container_of(link, struct host_thread, link);
      struct timespec time;

      /* Unlike those of gt_host_clock(), this clock goes with its thread at any moment. */
      if (!thread->exited && clock_gettime(thread->cpu_clock, &time) == 0)
         sum += (uint64_t)time.tv_sec * GT_SECOND + time.tv_nsec;
   }
   return sum;
}
