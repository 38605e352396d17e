/* SPDX-License-Identifier: MIT */
#include "timing/queue.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "timing/busy_queues.h"
#include "util/map.h"

#define MAX_BACKLOG (1u << 20)
#define WAKE_ABOVE 4096
#define MAX_LABEL 512
#define ID_BLOCK 256
#define YIELDS_BEFORE_SLEEP 16

static struct gt_map queues;

struct opencl_queue *
queue_of(cl_command_queue handle)
{
   return gt_map_get_inline(&queues, (uintptr_t)handle);
}

struct opencl_queue *
queue_of_event(cl_event event)
{
   cl_command_queue handle = NULL;
   below.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
   return queue_of(handle);
}

/* Commands and labels */

/* Held for a few stores and seldom met, so a mutex would be most of the cost. */
static GT_INLINE void
lock_enqueues(struct opencl_queue *queue)
{
   for (unsigned tries = 0; unlikely(atomic_exchange(&queue->enqueue_lock, true)); tries++) {
      /* Yielding is not enough for a holder of lower priority. */
      if (tries < YIELDS_BEFORE_SLEEP)
         sched_yield();
      else
         usleep(1);
   }
}

static GT_INLINE void
unlock_enqueues(struct opencl_queue *queue)
{
   atomic_store_explicit(&queue->enqueue_lock, false, memory_order_release);
}

/* Needs the enqueue lock. */
static bool
give_buffers(struct opencl_queue *queue)
{
   if (!queue->has_buffers &&
       gt_fifo_init(&queue->enqueued, sizeof(struct opencl_command), MAX_BACKLOG)) {
      queue->has_buffers = true;
      gt_trace_hold();
   }
   return queue->has_buffers;
}

/* Likewise. False if memory is short. */
static __attribute__((noinline)) bool
become_busy(struct opencl_queue *queue)
{
   if (!queue->is_busy && give_buffers(queue))
      busy_queues_add(queue);
   return queue->is_busy;
}

/* Needs both locks. */
static void
free_buffers(struct opencl_queue *queue)
{
   assert(!queue->backlog && !queue->unharvested && !queue->spent.count);

   gt_fifo_finish(&queue->enqueued);
   gt_array_finish(&queue->pending);
   gt_array_finish(&queue->harvested);
   gt_array_finish(&queue->writing);
   gt_array_finish(&queue->spent);
   queue->first_pending = queue->holes = queue->credit = 0;
   queue->has_buffers = false;
}

void
queue_rest(struct opencl_queue *queue)
{
   bool lets_go = false;

   /* Whoever has a lock is adding or harvesting, and so there will be another time. */
   if (atomic_exchange(&queue->enqueue_lock, true))
      return;

   if (!queue->backlog && !queue->label && pthread_mutex_trylock(&queue->harvest_lock) == 0) {
      if (!queue->readers && !queue->has_spent) {
         for (struct queue_track *older; (older = queue->track->older); free(older))
            queue->track->older = older->older;

         busy_queues_remove(queue);
         lets_go = !queue->references && queue->has_buffers && !queue->is_busy;
         if (lets_go)
            free_buffers(queue);
      }
      pthread_mutex_unlock(&queue->harvest_lock);
   }
   unlock_enqueues(queue);

   if (lets_go)
      gt_trace_let_go();
}

static GT_INLINE bool
add_locked(struct opencl_queue *queue, const struct opencl_command *command, uint64_t id)
{
   if (unlikely(!queue->is_busy) && !become_busy(queue))
      return false;

   struct opencl_command *room =
      queue->backlog < MAX_BACKLOG ? gt_fifo_reserve(&queue->enqueued) : NULL;
   if (!room)
      return false;

   *room = *command;
   room->id = id;
   room->track = queue->track;
   room->label = atomic_load_explicit(&queue->label, memory_order_relaxed);
   if (room->label && command->event)
      room->label->references++;

   if (id)
      gt_work_begun();
   queue->unharvested++;
   gt_fifo_commit(&queue->enqueued);
   if (++queue->backlog == WAKE_ABOVE)
      gt_trace_wake();
   return true;
}

static void
reserve_ids(struct opencl_queue *queue)
{
   queue->next_id = gt_trace_reserve_ids(ID_BLOCK);
   queue->end_id = queue->next_id + ID_BLOCK;
}

uint64_t
queue_add(struct opencl_queue *queue, const struct opencl_command *command)
{
   lock_enqueues(queue);
   if (unlikely(queue->next_id == queue->end_id))
      reserve_ids(queue);

   const uint64_t id = queue->next_id++;
   const bool added = add_locked(queue, command, id);
   if (added)
      atomic_store_explicit(&queue->last_id, id, memory_order_relaxed);
   unlock_enqueues(queue);
   return added ? id : 0;
}

cl_int
queue_push_label(struct opencl_queue *queue, const char *text)
{
   const size_t length = strnlen(text, MAX_LABEL + 1);
   struct queue_label *label = calloc(1, sizeof(*label) + length + 1);
   if (!label)
      return CL_OUT_OF_HOST_MEMORY;

   gt_text_fit(label->text, MAX_LABEL + 1, text);
   label->references = 1;

   lock_enqueues(queue);
   become_busy(queue);
   label->parent = queue->label;
   if (label->parent)
      label->parent->references++;
   queue->label = label;
   unlock_enqueues(queue);
   return CL_SUCCESS;
}

static bool
end_label(struct opencl_queue *queue, bool is_abandoned)
{
   char text[MAX_LABEL + 1];

   lock_enqueues(queue);
   struct queue_label *label = queue->label;
   if (label) {
      /* The collector may free the label as soon as it has this. */
      struct queue_label *parent = label->parent;

      label->is_abandoned = is_abandoned;
      if (is_abandoned)
         memcpy(text, label->text, strlen(label->text) + 1);
      if (!add_locked(queue, &(struct opencl_command){.outcome = OUTCOME_LABEL_POPPED}, 0))
         gt_record_loss(GT_LOSS_BACKLOG, 1);
      queue->label = parent;
   }
   unlock_enqueues(queue);

   if (label && is_abandoned)
      gt_record_open_label(text);
   return label != NULL;
}

cl_int
queue_pop_label(struct opencl_queue *queue)
{
   return end_label(queue, false) ? CL_SUCCESS : CL_INVALID_OPERATION;
}

void
queue_abandon_labels(struct opencl_queue *queue)
{
   while (queue->label && end_label(queue, true))
      continue;
}

/* Creation */

static struct opencl_queue *
queue_create(cl_command_queue handle)
{
   struct opencl_queue *queue = calloc(1, sizeof(*queue));
   if (!queue || !busy_queues_reserve() || !gt_map_put(&queues, (uintptr_t)handle, queue)) {
      free(queue);
      return NULL;
   }

   pthread_mutex_init(&queue->harvest_lock, NULL);
   return queue;
}

struct opencl_queue *
queue_track(cl_command_queue handle, cl_context context, cl_device_id device_handle,
            cl_command_queue_properties asked, bool added_profiling)
{
   static atomic_uint queues_seen;

   struct opencl_device *device = device_get(device_handle, context);
   struct queue_track *track = device ? calloc(1, sizeof(*track)) : NULL;
   struct opencl_queue *queue = queue_of(handle);
   if (track && !queue)
      queue = queue_create(handle);
   if (!track || !queue) {
      gt_map_remove(&queues, (uintptr_t)handle);
      free(track);
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return NULL;
   }

   reserve_ids(queue);
   track->id_base = queue->next_id >> GT_ID_BITS << GT_ID_BITS;
   track->device = device;
   track->in_order = !(asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   track->output.gpu = &device->gpu;
   snprintf(track->output.name, sizeof(track->output.name), "OpenCL queue %u", queues_seen++);

   queue_abandon_labels(queue);

   lock_enqueues(queue);
   pthread_mutex_lock(&queue->harvest_lock);
   if (queue->is_busy)
      track->older = queue->track;
   else
      free(queue->track);
   queue->track = track;
   queue->references = 1;
   queue->program_profiles = asked & CL_QUEUE_PROFILING_ENABLE;
   queue->has_profiling = added_profiling || queue->program_profiles;
   queue->out_of_order = asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
   queue->properties_differ = false;
   queue->last_id = 0;
   queue->has_dependencies = false;
   pthread_mutex_unlock(&queue->harvest_lock);
   unlock_enqueues(queue);

   gt_debug("%s: %s, %s", track->output.name, track->in_order ? "in order" : "out of order",
            added_profiling           ? "with profiling added"
            : queue->program_profiles ? "with the program's own profiling"
                                      : "not timed, because it cannot have profiling");
   if (added_profiling && device->profiling_serialises)
      GT_NOTE_ONCE("timing changes the run: with profiling on, rusticl waits for each command "
                   "before it sends the next, so the GPU idles between them");
   return queue;
}

void
queue_released(struct opencl_queue *queue)
{
   queue_abandon_labels(queue);

   lock_enqueues(queue);
   if (queue->has_buffers)
      become_busy(queue);
   unlock_enqueues(queue);
}
