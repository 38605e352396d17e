/* SPDX-License-Identifier: MIT */

/* Gives every queue profiling, and shows the program the properties that it asked for. */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "by_name.h"
#include "queue.h"
#include "util/map.h"

#define MAX_BACKLOG (1u << 20)
#define WAKE_ABOVE 4096
#define MAX_LABEL 512
#define ID_BLOCK 256
#define YIELDS_BEFORE_SLEEP 16

static struct gt_map queues;

struct queue *
queue_of(cl_command_queue handle)
{
   return gt_map_get(&queues, (uintptr_t)handle);
}

struct queue *
queue_of_event(cl_event event)
{
   cl_command_queue handle = NULL;
   below.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
   return queue_of(handle);
}

/* Commands and labels */

/* Held for a few stores and seldom met, so a mutex would be most of the cost. */
static GT_INLINE void
lock_enqueues(struct queue *queue)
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
unlock_enqueues(struct queue *queue)
{
   atomic_store_explicit(&queue->enqueue_lock, false, memory_order_release);
}

/* Needs the enqueue lock. */
static bool
give_buffers(struct queue *queue)
{
   if (!queue->has_buffers && gt_fifo_init(&queue->enqueued, sizeof(struct command), MAX_BACKLOG)) {
      queue->has_buffers = true;
      gt_trace_hold();
   }
   return queue->has_buffers;
}

/* Likewise. False if memory is short. */
static __attribute__((noinline)) bool
become_busy(struct queue *queue)
{
   if (!queue->is_busy && give_buffers(queue))
      busy_queues_add(queue);
   return queue->is_busy;
}

/* Needs both locks. */
static void
free_buffers(struct queue *queue)
{
   gt_fifo_finish(&queue->enqueued);
   gt_array_finish(&queue->pending);
   gt_array_finish(&queue->harvested);
   gt_array_finish(&queue->writing);
   gt_array_finish(&queue->spent);
   queue->first_pending = queue->holes = queue->credit = 0;
   queue->has_buffers = false;
}

void
queue_rest(struct queue *queue)
{
   bool lets_go = false;

   /* Whoever has a lock is adding or harvesting, and so there will be another time. */
   if (atomic_exchange(&queue->enqueue_lock, true))
      return;

   if (!queue->backlog && !queue->label && pthread_mutex_trylock(&queue->harvest_lock) == 0) {
      if (!queue->readers && !queue->has_spent) {
         for (struct track *older; (older = queue->track->older); free(older))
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
add_locked(struct queue *queue, const struct command *command, uint64_t id)
{
   if (unlikely(!queue->is_busy) && !become_busy(queue))
      return false;

   struct command *room = queue->backlog < MAX_BACKLOG ? gt_fifo_reserve(&queue->enqueued) : NULL;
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
reserve_ids(struct queue *queue)
{
   queue->next_id = gt_trace_reserve_ids(ID_BLOCK);
   queue->end_id = queue->next_id + ID_BLOCK;
}

uint64_t
queue_add(struct queue *queue, const struct command *command)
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
queue_push_label(struct queue *queue, const char *text)
{
   const size_t length = strnlen(text, MAX_LABEL);
   struct label *label = calloc(1, sizeof(*label) + length + 1);
   if (!label)
      return CL_OUT_OF_HOST_MEMORY;

   memcpy(label->text, text, length);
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
end_label(struct queue *queue, bool is_abandoned)
{
   char text[MAX_LABEL + 1];

   lock_enqueues(queue);
   struct label *label = queue->label;
   if (label) {
      /* The collector may free the label as soon as it has this. */
      struct label *parent = label->parent;

      label->is_abandoned = is_abandoned;
      if (is_abandoned)
         memcpy(text, label->text, strlen(label->text) + 1);
      if (!add_locked(queue, &(struct command){.outcome = OUTCOME_LABEL_POPPED}, 0))
         gt_record_loss(GT_LOSS_BACKLOG, 1);
      queue->label = parent;
   }
   unlock_enqueues(queue);

   if (label && is_abandoned)
      gt_record_open_label(text);
   return label != NULL;
}

cl_int
queue_pop_label(struct queue *queue)
{
   return end_label(queue, false) ? CL_SUCCESS : CL_INVALID_OPERATION;
}

void
queue_abandon_labels(struct queue *queue)
{
   while (queue->label && end_label(queue, true))
      continue;
}

/* Creation */

static struct queue *
queue_create(cl_command_queue handle)
{
   struct queue *queue = calloc(1, sizeof(*queue));
   if (!queue || !busy_queues_reserve() || !gt_map_put(&queues, (uintptr_t)handle, queue)) {
      free(queue);
      return NULL;
   }

   pthread_mutex_init(&queue->harvest_lock, NULL);
   return queue;
}

/* `asked` are the program's flags. NULL if the queue cannot be traced. */
static struct queue *
track_queue(cl_command_queue handle, cl_context context, cl_device_id device_handle,
            cl_command_queue_properties asked, bool added_profiling)
{
   static atomic_uint queues_seen;

   /* Again, because a forked child may create a queue under its parent's loader. */
   gt_trace_start();
   gt_source_add(&queue_source);

   struct device *device = device_get(device_handle, context);
   struct track *track = device ? calloc(1, sizeof(*track)) : NULL;
   struct queue *queue = queue_of(handle);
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

   if (added_profiling && device->profiling_serialises)
      GT_NOTE_ONCE("timing changes the run: with profiling on, rusticl waits for each command "
                   "before it sends the next, so the GPU idles between them");
   return queue;
}

/* For a queue to which we added profiling. If it cannot be traced it goes, or that would show. */
static struct queue *
track_profiled_queue(cl_command_queue handle, cl_context context, cl_device_id device,
                     cl_command_queue_properties asked)
{
   struct queue *queue = handle ? track_queue(handle, context, device, asked, true) : NULL;
   if (handle && !queue)
      below.clReleaseCommandQueue(handle);
   return queue;
}

static cl_command_queue CL_API_CALL
create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
             cl_int *error)
{
   cl_command_queue handle =
      below.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
   if (flags & CL_QUEUE_PROFILING_ENABLE) {
      if (handle)
         track_queue(handle, context, device, flags, false);
      return handle;
   }
   if (track_profiled_queue(handle, context, device, flags))
      return handle;

   /* A runtime may refuse the flag. That must not cost the program its queue. */
   handle = below.clCreateCommandQueue(context, device, flags, error);
   if (handle)
      track_queue(handle, context, device, flags, false);
   return handle;
}

static cl_command_queue
create_through(__typeof__(below.clCreateCommandQueueWithProperties) create, cl_context context,
               cl_device_id device, const cl_queue_properties *asked, cl_int *error)
{
   cl_queue_properties given[MAX_PROPERTIES + 2] = {0};
   cl_command_queue_properties flags = 0;
   unsigned count = 0, flags_at = UINT32_MAX;

   for (; asked && asked[count]; count += 2) {
      if (asked[count] == CL_QUEUE_PROPERTIES) {
         flags = asked[count + 1];
         flags_at = count;
      }
   }

   /* The host cannot enqueue on a device's own queue. */
   cl_command_queue handle = NULL;
   if (count < MAX_PROPERTIES && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))) {
      for (unsigned i = 0; i < count; i++)
         given[i] = asked[i];
      given[MIN2(flags_at, count)] = CL_QUEUE_PROPERTIES;
      given[MIN2(flags_at, count) + 1] = flags | CL_QUEUE_PROFILING_ENABLE;
      handle = create(context, device, given, error);
   }

   struct queue *queue = track_profiled_queue(handle, context, device, flags);
   if (queue) {
      queue->properties_differ = true;
      queue->property_count = asked ? count + 1 : 0;
      for (unsigned i = 0; i < queue->property_count; i++)
         queue->properties[i] = asked[i];
      return handle;
   }

   handle = create(context, device, asked, error);
   if (handle)
      track_queue(handle, context, device, flags, false);
   return handle;
}

static cl_command_queue CL_API_CALL
create_queue_with_properties(cl_context context, cl_device_id device,
                             const cl_queue_properties *asked, cl_int *error)
{
   return create_through(below.clCreateCommandQueueWithProperties, context, device, asked, error);
}

static struct named_function khr_creation;

/* cl_khr_create_command_queue, for runtimes whose dispatch table may end before the above. */
static cl_command_queue CL_API_CALL
create_queue_khr(cl_context context, cl_device_id device, const cl_queue_properties *asked,
                 cl_int *error)
{
   return create_through(by_name_for_device(&khr_creation, device), context, device, asked, error);
}

static struct named_function khr_creation = {"clCreateCommandQueueWithPropertiesKHR",
                                             create_queue_khr};

struct named_function *const queue_functions[] = {&khr_creation, NULL};

/* What the program sees */

static void
hide_profiling(const struct queue *queue, void *flags)
{
   cl_command_queue_properties value;

   if (queue && flags && !queue->program_profiles) {
      memcpy(&value, flags, sizeof(value));
      value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
      memcpy(flags, &value, sizeof(value));
   }
}

static cl_int CL_API_CALL
get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t room, void *value,
               size_t *size_out)
{
   const struct queue *queue = queue_of(handle);
   size_t size;

   if (name == CL_QUEUE_PROPERTIES_ARRAY && queue && queue->properties_differ &&
       below.clGetCommandQueueInfo(handle, name, 0, NULL, &size) == CL_SUCCESS)
      return answer(queue->properties, queue->property_count * sizeof(*queue->properties), room,
                    value, size_out);

   const cl_int error = below.clGetCommandQueueInfo(handle, name, room, value, size_out);
   if (!error && name == CL_QUEUE_PROPERTIES)
      hide_profiling(queue, value);
   return error;
}

static cl_int CL_API_CALL
set_queue_property(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                   cl_command_queue_properties *old)
{
   struct queue *queue = queue_of(handle);
   const cl_command_queue_properties kept = queue && !enable ? CL_QUEUE_PROFILING_ENABLE : 0;
   const cl_int error = below.clSetCommandQueueProperty(handle, flags & ~kept, enable, old);

   if (!error && queue) {
      hide_profiling(queue, old);
      if (flags & CL_QUEUE_PROFILING_ENABLE)
         queue->program_profiles = enable;
   }
   return error;
}

/* Waits */

static cl_int CL_API_CALL
finish(cl_command_queue handle)
{
   struct queue *queue = queue_of(handle);
   struct gt_call call = call_begin(GT_STATIC_NAME("clFinish"));

   call.waited_for = queue ? queue->last_id : 0;
   const cl_int error = below.clFinish(handle);
   call.end = gt_now();

   call.is_idle = call.end - call.begin < GT_IDLE_CALL_NS;
   gt_record_call(&call);

   queue_harvest(queue, NULL);
   gt_source_keep_waited(&queue_source);
   return error;
}

static cl_int CL_API_CALL
flush(cl_command_queue handle)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clFlush"));
   const cl_int error = below.clFlush(handle);

   call.end = gt_now();
   call.is_idle = call.end - call.begin < GT_IDLE_CALL_NS;
   gt_record_call(&call);
   return error;
}

static cl_int CL_API_CALL
retain_queue(cl_command_queue handle)
{
   struct queue *queue = queue_of(handle);

   if (queue)
      queue->references++;
   return below.clRetainCommandQueue(handle);
}

/* Our events hold the queue. Those that can go must not delay its destruction. */
static cl_int CL_API_CALL
release_queue(cl_command_queue handle)
{
   struct queue *queue = queue_of(handle);

   queue_harvest(queue, NULL);
   if (queue && queue->references && !--queue->references) {
      queue_abandon_labels(queue);

      /* Now, so that our threads can go with the context. If not, the collector will see to it. */
      lock_enqueues(queue);
      if (queue->has_buffers)
         become_busy(queue);
      unlock_enqueues(queue);
      gt_source_write(&queue_source);
   }
   return below.clReleaseCommandQueue(handle);
}

void
queues_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateCommandQueue = create_queue;
   hooks->clCreateCommandQueueWithProperties = create_queue_with_properties;
   hooks->clGetCommandQueueInfo = get_queue_info;
   hooks->clSetCommandQueueProperty = set_queue_property;
   hooks->clFinish = finish;
   hooks->clFlush = flush;
   hooks->clRetainCommandQueue = retain_queue;
   hooks->clReleaseCommandQueue = release_queue;
}
