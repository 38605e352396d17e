/* SPDX-License-Identifier: MIT */

/*
 * A thread copies a batch of pending commands, asks the runtime about them with no
 * lock held, and enters the answers. Two may ask about the same: the first one counts.
 */
#include "timing/harvest.h"

#include <string.h>

#include "timing/busy_queues.h"
#include "timing/slices.h"
#include "timing/stall.h"
#include "util/patience.h"

#define BATCH 64

/*
 * How many running commands of an out-of-order queue the program's thread looks past:
 * so many each time, and a few more for each that it has enqueued.
 */
#define PROGRAM_MISSES 64
#define CREDIT_PER_COMMAND 2

#define RELEASE_PATIENCE (100 * GT_MS)

static atomic_int callbacks_running;
static _Thread_local bool is_harvesting;

struct question {
   uint32_t index;
   cl_event event;
   uint8_t stage, outcome; /* OUTCOME_UNFINISHED while it runs */
   int8_t status;
   struct raw_times times;
};

/* One thread's way through the pending commands. */
struct harvest_pass {
   struct opencl_queue *queue;
   struct opencl_device *device;
   bool out_of_order, is_collector;
   uint32_t next, end, misses;
   bool has_answers;
};

static bool
lock(struct opencl_queue *queue)
{
   return gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE);
}

static void
unlock(struct opencl_queue *queue)
{
   pthread_mutex_unlock(&queue->harvest_lock);
}

/* These need the harvest lock. */

static void
close_holes(struct opencl_queue *queue)
{
   command_array *pending = &queue->pending;
   uint32_t kept = 0;

   assert(!queue->readers);
   for (uint32_t i = queue->first_pending; i < pending->count; i++) {
      if (!pending->items[i].is_harvested)
         pending->items[kept++] = pending->items[i];
   }
   pending->count = kept;
   queue->first_pending = queue->holes = 0;
   queue->credit = MIN2(queue->credit, CREDIT_PER_COMMAND * kept);
}

static void
take_enqueued(struct opencl_queue *queue)
{
   command_array *pending = &queue->pending;
   if (!queue->unharvested)
      return;

   if (!queue->readers && queue->holes > pending->count / 2)
      close_holes(queue);

   const uint32_t before = pending->count;
   const void *items;

   for (uint32_t count;
        gt_array_reserve(pending, 1) &&
        (count = gt_fifo_pop(&queue->enqueued, pending->capacity - pending->count, &items));
        pending->count += count)
      memcpy(pending->items + pending->count, items, count * sizeof(*pending->items));
   queue->credit += CREDIT_PER_COMMAND * (pending->count - before);
}

static GT_INLINE void
question_init(struct question *question, const struct opencl_queue *queue, uint32_t index)
{
   const struct opencl_command *command = &queue->pending.items[index];

   question->index = index;
   question->event = command->event;
   question->stage = command->stage;
   question->outcome = OUTCOME_UNFINISHED;
   question->status = CL_QUEUED;
   question->times.enqueue_began = command->times.enqueue_began;
}

/* The newest pending command with this event, or UINT32_MAX. */
static uint32_t
find_event(const struct opencl_queue *queue, cl_event event)
{
   for (uint32_t i = queue->pending.count; i-- > queue->first_pending;) {
      if (queue->pending.items[i].event == event && !queue->pending.items[i].is_harvested)
         return i;
   }
   return UINT32_MAX;
}

/* Moves a pending command to `harvested`, which has room. */
static GT_INLINE struct opencl_command *
move_out(struct opencl_queue *queue, uint32_t index)
{
   assert(!queue->pending.items[index].is_harvested);
   struct opencl_command *moved = &queue->harvested.items[queue->harvested.count++];

   *moved = queue->pending.items[index];
   queue->pending.items[index].is_harvested = true;
   return moved;
}

static void
count_moved(struct opencl_queue *queue, uint32_t count)
{
   while (queue->first_pending < queue->pending.count &&
          queue->pending.items[queue->first_pending].is_harvested)
      queue->first_pending++;

   if (count)
      queue_source.has_news = true;
   queue->holes += count;
   queue->unharvested -= count;
}

static void
enter_answers(struct opencl_queue *queue, const struct question *answers, unsigned count)
{
   if (!count || !gt_array_reserve(&queue->harvested, count) ||
       !gt_array_reserve(&queue->spent, count))
      return;

   const uint64_t now = gt_now();
   const uint32_t before = queue->harvested.count;

   for (const struct question *answer = answers; answer < answers + count; answer++) {
      struct opencl_command *pending = &queue->pending.items[answer->index];

      if (answer->outcome == OUTCOME_UNFINISHED && answer->status < pending->status) {
         pending->status = answer->status;
         pending->times.seen_done = now;
      }
      if (answer->outcome == OUTCOME_UNFINISHED || pending->is_harvested)
         continue;

      struct opencl_command *command = move_out(queue, answer->index);
      command->outcome = answer->outcome;
      command->times.queued = answer->times.queued;
      command->times.start = answer->times.start;
      command->times.end = answer->times.end;
      command->times.seen_done = now;
      if (command->event)
         queue->spent.items[queue->spent.count++] = command->event;
   }
   if (queue->harvested.count > before)
      queue->last_done = now;
   queue->has_spent = queue->spent.count > 0;
   count_moved(queue, queue->harvested.count - before);
}

/* Lets go of the lock, too. A last reference runs the program's destructor callbacks. */
static void
release_spent(struct opencl_queue *queue)
{
   while (queue->spent.count && !queue->readers) {
      const uint32_t count = MIN2(queue->spent.count, BATCH);
      cl_event events[BATCH];

      queue->spent.count -= count;
      memcpy(events, queue->spent.items + queue->spent.count, count * sizeof(cl_event));
      queue->releasing++;
      queue->has_spent = queue->spent.count > 0;
      unlock(queue);

      for (uint32_t i = 0; i < count; i++)
         below.clReleaseEvent(events[i]);
      queue->releasing--;
      if (!queue->has_spent || !lock(queue))
         return;
   }
   unlock(queue);
}

/* These call the runtime. */

static cl_int
status_of(const struct harvest_pass *pass, cl_event event)
{
   cl_int status = CL_QUEUED;

   /* rusticl 22.3 gives no answer for as long as the command runs. */
   if (pass->is_collector)
      pass->queue->asked_about = event;
   const cl_int error =
      below.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
   if (pass->is_collector)
      pass->queue->asked_about = NULL;
   return error ? error : status;
}

/* Whether the command is over. If so, fills in how it went. */
static GT_INLINE bool
ask(const struct harvest_pass *pass, struct question *question, bool is_overtaken)
{
   struct opencl_device *device = pass->device;

   if (!question->event) {
      question->outcome = OUTCOME_LABEL_POPPED;
      return true;
   }

   /* A command that failed has no times, nor has one that two threads left out of turn. */
   const bool has_times = is_overtaken && event_read_times(question->event, &question->times);
   const cl_int status = has_times ? CL_COMPLETE : status_of(pass, question->event);
   if (status > CL_COMPLETE) {
      question->status = (int8_t)MIN2(status, CL_QUEUED);
      if (status == CL_RUNNING)
         device->reports_running = true;
      return false;
   }

   /* Some runtimes compile on a thread of their own, when a kernel first runs. */
   if (question->stage == GT_STAGE_KERNEL)
      GT_OUTLIVE_DRIVER_ONCE();

   if (status < 0) {
      question->outcome = OUTCOME_FAILED;
   } else if (has_times || event_read_times(question->event, &question->times)) {
      question->outcome = OUTCOME_TIMED;
      opencl_clock_note_event(&device->clock, question->event, &question->times);
   } else {
      question->outcome = OUTCOME_NO_TIMES;
   }
   return true;
}

/* Returns how many it has asked about. If that is not all, the pass is over. */
static unsigned
ask_batch(struct harvest_pass *pass, struct question *questions, unsigned count)
{
   /* In order, the newest command answers for all. */
   cl_event newest = !pass->out_of_order && count > 1 ? questions[count - 1].event : NULL;
   const bool is_caught_up = newest && status_of(pass, newest) == CL_COMPLETE;

   for (unsigned i = 0; i < count; i++) {
      if (ask(pass, &questions[i], is_caught_up))
         pass->has_answers = true;
      else if (!pass->out_of_order || !pass->misses)
         return i;
      else
         pass->misses--;
   }
   return count;
}

/* Needs the lock, and has it again afterwards unless it returns false. */
static bool
ask_unlocked(struct harvest_pass *pass, struct question *questions, unsigned count, unsigned *asked)
{
   unlock(pass->queue);
   *asked = ask_batch(pass, questions, count);

   /* Before anyone can write them. */
   if (pass->has_answers)
      opencl_clock_calibrate(&pass->device->clock, GT_MS);
   if (!lock(pass->queue))
      return false;

   /* The one that ended the pass has a status too. */
   enter_answers(pass->queue, questions, MIN2(*asked + 1, count));
   return true;
}

static bool
walk(struct harvest_pass *pass, cl_event known)
{
   struct opencl_queue *queue = pass->queue;
   struct question questions[BATCH];
   unsigned count = 0, asked = 0;

   while (asked == count && pass->next < pass->end) {
      uint32_t next = pass->next;

      for (count = 0; count < BATCH && next < pass->end; next++) {
         if (!queue->pending.items[next].is_harvested)
            question_init(&questions[count++], queue, next);
      }
      pass->next = next;
      if (count && !ask_unlocked(pass, questions, count, &asked))
         return false;
   }

   const uint32_t index =
      known && pass->out_of_order && asked < count ? find_event(queue, known) : UINT32_MAX;
   if (index == UINT32_MAX)
      return true;

   question_init(questions, queue, index);
   return ask_unlocked(pass, questions, 1, &asked);
}

static void
harvest(struct opencl_queue *queue, bool is_program, cl_event known)
{
   if (!(queue->unharvested || queue->has_spent) || !lock(queue))
      return;

   take_enqueued(queue);
   struct harvest_pass pass = {
      .queue = queue,
      .device = queue->track->device,
      .out_of_order = queue->out_of_order,
      .is_collector = !is_program,
      .next = queue->first_pending,
      .end = queue->pending.count,
      .misses = is_program ? PROGRAM_MISSES + queue->credit : UINT32_MAX,
   };

   queue->readers++;
   const bool is_locked = walk(&pass, known);
   queue->readers--;
   if (!is_locked)
      return;

   queue->credit = MIN2(queue->credit, pass.misses);
   release_spent(queue);
}

/*
 * So that the program's own release is the last, as it would be untraced. A runtime
 * may hold a lock while it calls back, and the other thread may be waiting for that.
 */
static void
await_releases(const struct opencl_queue *queue, bool spent_too)
{
   GT_AWAIT(!(queue->releasing || (spent_too && queue->has_spent)) || callbacks_running ||
               is_harvesting,
            RELEASE_PATIENCE);
}

void
harvest_note_callback(int change)
{
   callbacks_running += change;
}

__attribute__((noinline)) void
queue_harvest(struct opencl_queue *queue, cl_event known)
{
   if (!queue || is_harvesting)
      return;

   is_harvesting = true;
   harvest(queue, true, known);

   /* What it depended on is complete too, and may be on any queue. */
   uint32_t cursor = queue->has_dependencies ? UINT32_MAX : 0;
   for (struct opencl_queue *other; (other = busy_queues_next(&cursor));) {
      if (other != queue)
         harvest(other, true, NULL);
   }
   is_harvesting = false;
   await_releases(queue, true);
}

cl_int
queue_count_references(struct opencl_queue *queue, cl_event event, cl_uint *count)
{
   bool is_ours = false;
   const bool is_reader = lock(queue);

   if (is_reader) {
      take_enqueued(queue);
      is_ours = find_event(queue, event) != UINT32_MAX;
      gt_array_foreach(spent, &queue->spent)
         is_ours |= *spent == event;
      queue->readers++;
      unlock(queue);
   }

   await_releases(queue, false);
   const cl_int error =
      below.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(*count), count, NULL);
   if (!error)
      *count -= is_ours;

   queue->readers -= is_reader;
   if (is_reader && lock(queue))
      release_spent(queue);
   return error;
}

/* Needs the harvest lock. */
static void
give_up(struct opencl_queue *queue)
{
   uint32_t count = 0, without_room = 0;

   take_enqueued(queue);
   for (uint32_t i = queue->first_pending; i < queue->pending.count; i++) {
      struct opencl_command *command = &queue->pending.items[i];
      if (command->is_harvested)
         continue;

      if (command->event)
         command->outcome = OUTCOME_UNFINISHED;
      if (gt_array_reserve(&queue->harvested, 1))
         move_out(queue, i);
      else
         without_room++;
      command->is_harvested = true;
      count++;
   }
   for (; gt_fifo_pop(&queue->enqueued, 1, &(const void *){0}); count++)
      without_room++;

   count_moved(queue, count);
   queue->backlog -= without_room;
   gt_record_loss(GT_LOSS_MEMORY, without_room);
   gt_work_written(without_room);
}

static void
queue_write(struct opencl_queue *queue, enum gt_poll mode)
{
   /* The lock may be that of a thread which is exiting from a signal handler. */
   if (mode == GT_POLL_LAST && !queue->enqueue_lock)
      queue_abandon_labels(queue);
   if (!queue->backlog)
      return;

   if (!lock(queue)) {
      if (mode == GT_POLL_LAST)
         gt_record_loss(GT_LOSS_UNFINISHED, queue->backlog);
      return;
   }

   struct gt_stall stall;
   bool is_stalled = false;
   if (mode != GT_POLL_WAITED || queue->stall.track) {
      take_enqueued(queue);
      is_stalled = stall_survey(queue, mode, &stall);
   }
   if (mode == GT_POLL_LAST)
      give_up(queue);

   const command_array empty = queue->writing;
   queue->writing = queue->harvested;
   queue->harvested = empty;
   unlock(queue);

   if (unlikely(is_stalled || queue->stall.track))
      stall_write(queue, is_stalled ? &stall : NULL, mode);

   const uint32_t count = queue->writing.count;
   commands_write(&queue->writing);
   queue->backlog -= count;
}

static void
gather(struct gt_source *source, enum gt_poll mode)
{
   uint32_t cursor = UINT32_MAX;

   is_harvesting = true;
   for (struct opencl_queue *queue; mode == GT_POLL_RUNNING && (queue = busy_queues_next(&cursor));)
      harvest(queue, false, NULL);
   is_harvesting = false;
}

static void
write_queues(struct gt_source *source, enum gt_poll mode)
{
   uint32_t cursor = UINT32_MAX;

   for (struct opencl_queue *queue; (queue = busy_queues_next(&cursor));) {
      queue_write(queue, mode);
      if (!queue->backlog)
         queue_rest(queue);
   }
}

struct gt_source queue_source = {gather, write_queues};
