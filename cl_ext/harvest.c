/* SPDX-License-Identifier: MIT */

/* Reads the times of commands that are complete, and lets go of their events. */
#include <sched.h>
#include <string.h>

#include "queue.h"

#define RELEASE_BATCH 256

/* How many running commands of an out-of-order queue the program's thread looks past. */
#define PROGRAM_MISSES 64

/*
 * A runtime may hold a lock of its own while it calls the program back, and
 * the collector may be waiting for that lock. So the program never waits long.
 */
#define PATIENCE (100 * GT_MS)

static bool
lock_patiently(struct queue *queue)
{
   if (pthread_mutex_trylock(&queue->harvest_lock) == 0)
      return true;

   const struct timespec deadline = gt_timespec(gt_host_clock(CLOCK_REALTIME) + PATIENCE);
   return pthread_mutex_timedlock(&queue->harvest_lock, &deadline) == 0;
}

static void
wait_for_releases(const struct queue *queue)
{
   for (uint64_t deadline = 0; queue->releasing && (!deadline || gt_now() < deadline);) {
      deadline = deadline ? deadline : gt_now() + PATIENCE;
      sched_yield();
   }
}

/* These need the harvest lock. */

static void
take_enqueued(struct queue *queue)
{
   command_array *pending = &queue->pending;

   if (queue->first_pending > pending->count / 2) {
      pending->count -= queue->first_pending;
      memmove(pending->items, pending->items + queue->first_pending,
              pending->count * sizeof(*pending->items));
      queue->first_pending = 0;
   }

   for (const struct command *command;
        gt_array_reserve(pending, 1) && (command = gt_fifo_pop(&queue->enqueued));)
      pending->items[pending->count++] = *command;
}

static cl_int
status_of(cl_event event)
{
   cl_int status = CL_QUEUED;
   const cl_int error =
      below.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
   return error ? error : status;
}

/* In order, the newest command answers for all. */
static bool
is_caught_up(const struct queue *queue, enum gt_poll mode)
{
   if (mode != GT_POLL_RUNNING || queue->out_of_order ||
       queue->pending.count - queue->first_pending < 2)
      return false;

   cl_event newest = gt_array_last(&queue->pending)->event;
   return newest && status_of(newest) == CL_COMPLETE;
}

/* Whether the command is over. If so, fills in how it went. */
static GT_INLINE bool
settle(struct command *command, enum gt_poll mode, bool is_overtaken)
{
   if (!command->event)
      return true;

   if (mode != GT_POLL_RUNNING) {
      if (mode == GT_POLL_LAST)
         command->outcome = OUTCOME_UNFINISHED;
      return mode == GT_POLL_LAST;
   }

   /* A command that failed has no times, nor has one that two threads left out of turn. */
   const bool has_times = is_overtaken && event_read_times(command->event, &command->times);
   const cl_int status = has_times ? CL_COMPLETE : status_of(command->event);
   if (status > CL_COMPLETE)
      return false;

   /* Some runtimes compile on a thread of their own, when a kernel first runs. */
   if (command->stage == GT_STAGE_KERNEL)
      GT_OUTLIVE_DRIVER_ONCE();

   if (status < 0) {
      command->outcome = OUTCOME_FAILED;
   } else if (has_times || event_read_times(command->event, &command->times)) {
      command->outcome = OUTCOME_TIMED;
      device_clock_note_event(&command->track->device->clock, command->event, &command->times);
   } else {
      command->outcome = OUTCOME_NO_TIMES;
   }
   return true;
}

/* Moves up to a batch of commands from `pending` to `harvested`, and returns their events. */
static unsigned
settle_batch(struct queue *queue, enum gt_poll mode, unsigned misses, cl_event *events)
{
   const uint32_t first_harvested = queue->harvested.count;
   unsigned count = 0;

   take_enqueued(queue);
   const bool caught_up = is_caught_up(queue, mode);

   for (uint32_t i = queue->first_pending;
        i < queue->pending.count && count < RELEASE_BATCH && gt_array_reserve(&queue->harvested, 1);
        i++) {
      struct command *command = &queue->pending.items[i];

      if (!settle(command, mode, caught_up)) {
         if (!queue->out_of_order || !misses--)
            break;
         continue;
      }

      events[count++] = command->event;
      queue->harvested.items[queue->harvested.count++] = *command;
      if (i != queue->first_pending)
         *command = queue->pending.items[queue->first_pending];
      queue->first_pending++;
   }

   const uint64_t now = count ? gt_now() : 0;
   for (uint32_t i = first_harvested; i < queue->harvested.count; i++)
      queue->harvested.items[i].times.seen_done = now;
   return count;
}

static void
harvest(struct queue *queue, enum gt_poll mode, unsigned misses)
{
   for (unsigned count = RELEASE_BATCH;
        count == RELEASE_BATCH && queue->unharvested && lock_patiently(queue);) {
      cl_event events[RELEASE_BATCH];

      count = settle_batch(queue, mode, misses, events);
      queue->releasing++;
      queue->unharvested -= count;
      pthread_mutex_unlock(&queue->harvest_lock);

      /* Outside the lock: a last reference runs the program's destructor callbacks. */
      for (unsigned i = 0; mode == GT_POLL_RUNNING && i < count; i++) {
         if (events[i])
            below.clReleaseEvent(events[i]);
      }
      queue->releasing--;
   }
}

void
queue_harvest(struct queue *queue)
{
   static _Thread_local bool harvesting;
   if (!queue || harvesting)
      return;

   harvesting = true;
   harvest(queue, GT_POLL_RUNNING, PROGRAM_MISSES);
   wait_for_releases(queue);

   /* What it depended on is complete too, and may be on any queue. */
   for (struct gt_link *link = queue_list(); link && queue->has_dependencies; link = link->next) {
      struct queue *other = container_of(link, struct queue, link);
      if (other != queue)
         harvest(other, GT_POLL_RUNNING, PROGRAM_MISSES);
   }
   harvesting = false;
}

cl_int
queue_count_references(struct queue *queue, cl_event event, cl_uint *count)
{
   const bool locked = lock_patiently(queue);

   wait_for_releases(queue);
   const cl_int error =
      below.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(*count), count, NULL);
   if (!locked)
      return error;

   take_enqueued(queue);
   for (uint32_t i = queue->pending.count; !error && i-- > queue->first_pending;) {
      if (queue->pending.items[i].event == event) {
         --*count;
         break;
      }
   }
   pthread_mutex_unlock(&queue->harvest_lock);
   return error;
}

/* What is left after the last harvest had no memory to move into. Needs the harvest lock. */
static void
count_the_rest(struct queue *queue)
{
   uint32_t count = queue->pending.count - queue->first_pending;

   queue->pending.count = queue->first_pending = 0;
   while (gt_fifo_pop(&queue->enqueued))
      count++;

   queue->unharvested -= count;
   queue->backlog -= count;
   gt_record_loss(GT_LOSS_MEMORY, count);
}

void
queue_poll(struct gt_source *source, enum gt_poll mode)
{
   struct queue *queue = container_of(source, struct queue, source);

   /* The lock may be this very thread's, if it is exiting from a signal handler. */
   if (mode == GT_POLL_LAST && !queue->enqueue_lock)
      queue_abandon_labels(queue);
   if (!queue->backlog)
      return;

   harvest(queue, mode, UINT32_MAX);
   if (!lock_patiently(queue))
      return;

   if (mode == GT_POLL_LAST)
      count_the_rest(queue);

   const command_array empty = queue->writing;
   queue->writing = queue->harvested;
   queue->harvested = empty;
   pthread_mutex_unlock(&queue->harvest_lock);

   queue->backlog -= queue->writing.count;
   commands_write(&queue->writing, mode);
}
