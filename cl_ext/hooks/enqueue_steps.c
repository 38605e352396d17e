/* SPDX-License-Identifier: MIT */

/* What every enqueue does before and after the runtime's call. */
#include "core/events.h"
#include "core/kernels.h"
#include "hooks/enqueue.h"
#include "timing/harvest.h"
#include "trace/callstack.h"

/* Before the runtime's call: a program may have the new event overwrite one in its list. */
static __attribute__((noinline)) void
note_dependencies(struct opencl_command *command, const struct queue_track *track,
                  cl_uint wait_count, const cl_event *waits)
{
   uint64_t few[INLINE_WAITS];
   uint64_t *ids = wait_count > INLINE_WAITS ? calloc(wait_count, sizeof(*ids)) : few;
   uint32_t count = 0;

   for (cl_uint i = 0; ids && i < wait_count; i++) {
      ids[count] = event_find_id(waits[i], track->id_base);
      count += ids[count] != 0;
   }
   for (cl_uint i = 0; ids && i < wait_count && count < wait_count; i++) {
      ids[count] = user_event_find_id(waits[i]);
      count += ids[count] != 0;
   }

   command->wait_count = count;
   if (count > INLINE_WAITS) {
      command->waits.allocated = ids;
      return;
   }

   for (uint32_t i = 0; i < count; i++)
      command->waits.ids[i] = ids[i];
   if (ids != few)
      free(ids);
}

void
enqueue_begin(struct enqueue *enqueue, cl_command_queue handle, struct gt_name *function,
              enum gt_stage stage, cl_uint wait_count, const cl_event *waits,
              cl_event *program_event)
{
   struct opencl_command *command = &enqueue->command;

   /* Piece by piece: clearing the whole would cost as much as the rest of this function. */
   enqueue->queue = queue_of(handle);
   enqueue->call = (struct gt_call){.name = function};
   enqueue->event = program_event;
   enqueue->is_blocking = false;
   command->event = NULL;
   command->name = function;
   command->stage = stage;
   command->outcome = OUTCOME_TIMED;
   command->is_harvested = false;
   command->status = CL_QUEUED;
   command->wait_count = 0;
   command->size = (struct command_size){0};
   command->callstack =
      unlikely(takes_callstacks) && gt_window_is_near() ? gt_callstack_take() : NULL;

   enqueue->call.begin = gt_now();
   enqueue->in_window = gt_window_is_open(enqueue->call.begin);
   enqueue->is_timed = enqueue->in_window && enqueue->queue && enqueue->queue->has_profiling;
   if (!enqueue->is_timed)
      return;

   if (!program_event)
      enqueue->event = &command->event;
   if (wait_count && waits) {
      enqueue->queue->has_dependencies = true;
      note_dependencies(command, enqueue->queue->track, wait_count, waits);
   }
}

static void
add_command(struct enqueue *enqueue)
{
   struct opencl_command *command = &enqueue->command;
   struct opencl_queue *queue = enqueue->queue;

   if (enqueue->event != &command->event) {
      command->event = *enqueue->event;
      below.clRetainEvent(command->event);
   }

   if (command->stage == GT_STAGE_KERNEL)
      GT_OUTLIVE_DRIVER_ONCE();

   command->times.enqueue_began = enqueue->call.begin;
   command->times.enqueue_ended = enqueue->call.end;

   enqueue->call.first_caused = queue_add(queue, command);
   if (enqueue->call.first_caused) {
      enqueue->call.caused_count = 1;
   } else {
      gt_record_loss(GT_LOSS_BACKLOG, 1);
      below.clReleaseEvent(command->event);
   }
}

cl_int
enqueue_end(struct enqueue *enqueue, cl_int error)
{
   const bool has_event = !error && enqueue->event && *enqueue->event;
   enqueue->call.end = gt_now();

   if (has_event && enqueue->is_timed)
      add_command(enqueue);
   else if (!error && enqueue->in_window)
      gt_record_loss(GT_LOSS_NO_PROFILING, 1);

   if (!enqueue->call.caused_count)
      command_finish(&enqueue->command);

   /* A blocking call whose dependency failed has still made an event. */
   if (error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && enqueue->command.event)
      below.clReleaseEvent(enqueue->command.event);

   if (has_event && enqueue->event != &enqueue->command.event)
      event_set_id(*enqueue->event, enqueue->call.first_caused);
   gt_record_call(&enqueue->call);

   if (enqueue->is_blocking) {
      queue_harvest(enqueue->queue, enqueue->command.event);
      gt_source_keep_waited(&queue_source);
   }
   return error;
}

void
command_describe_kernel(struct opencl_command *command, cl_kernel kernel, cl_uint dimensions,
                        const size_t *global, const size_t *local)
{
   struct gt_name *name = kernel_name(kernel);
   if (name)
      command->name = name;

   struct command_size *size = &command->size;
   if (global) {
      size->global[0] = global[0];
      size->global[1] = dimensions > 1 ? global[1] : 1;
      size->global[2] = dimensions > 2 ? global[2] : 1;
   }
   if (global && local) {
      size->local[0] = local[0];
      size->local[1] = dimensions > 1 ? local[1] : 1;
      size->local[2] = dimensions > 2 ? local[2] : 1;
   }
}

/* The hook that programs call most is here, so that it can be compiled as one piece. */
__attribute__((flatten)) cl_int CL_API_CALL
enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
               const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *waits,
               cl_event *event)
{
   struct enqueue enqueue;

   enqueue_begin(&enqueue, queue, GT_STATIC_NAME("clEnqueueNDRangeKernel"), GT_STAGE_KERNEL,
                 wait_count, waits, event);
   const cl_int error = below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                     local, wait_count, waits, enqueue.event);
   if (!error)
      command_describe_kernel(&enqueue.command, kernel, dimensions, global, local);
   return enqueue_end(&enqueue, error);
}
