/* SPDX-License-Identifier: MIT */

/* What the program's threads leave for the collector: calls, frames, counters and notes. */
#include "trace/records.h"

#include "clock/host.h"
#include "trace/collector.h"
#include "trace/thread.h"
#include "trace/window.h"

static struct host_thread *
this_thread(void)
{
   struct host_thread *thread = gt_this_thread;
   return likely(thread) ? thread : gt_thread_create();
}

/* Room for a record of this thread, or NULL after counting the loss. */
static GT_INLINE struct host_record *
reserve(struct host_thread **thread)
{
   *thread = this_thread();

   struct host_record *room = *thread ? gt_fifo_reserve(&(*thread)->records) : NULL;
   if (unlikely(!room))
      gt_record_loss(*thread ? GT_LOSS_BACKLOG : GT_LOSS_MEMORY, 1);
   return room;
}

static GT_INLINE void
commit(struct host_thread *thread)
{
   gt_fifo_commit(&thread->records);
   gt_collector_flush_if_absent();
}

static void
leave(const struct host_record *record)
{
   struct host_thread *thread;
   struct host_record *room = reserve(&thread);

   if (room) {
      *room = *record;
      commit(thread);
   }
}

void
gt_record_call(const struct gt_call *call)
{
   struct host_thread *thread;
   struct host_record *record = gt_window_is_open(call->begin) ? reserve(&thread) : NULL;

   /* Filled in place, because every submit and enqueue comes here. */
   if (record) {
      record->kind = RECORD_CALL;
      record->call = *call;
      commit(thread);
   }
}

void
gt_frame_end(struct gt_display *display, const char *present_mode, uint64_t now)
{
   struct host_record record = {RECORD_FRAME, .frame = {display, present_mode, .end = now}};

   if (gt_window_end_frame(display, now, &record.frame.number, &record.frame.begin))
      leave(&record);
}

void
gt_record_counter(struct gt_name *track, uint64_t time, uint64_t value)
{
   if (gt_window_is_open(time))
      leave(&(struct host_record){RECORD_COUNTER, .name = track, .time = time, .value = value});
}

void
gt_record_named_note(struct gt_name *note)
{
   leave(&(struct host_record){.kind = RECORD_NOTE, .name = note, .time = gt_now()});
}
