/* SPDX-License-Identifier: MIT */

/* What the program asks of events, and the ways in which it learns that one is complete. */
#include <string.h>

#include "core/events.h"
#include "hooks/hooks.h"
#include "timing/harvest.h"

static cl_event CL_API_CALL
create_user_event(cl_context context, cl_int *error)
{
   cl_event event = below.clCreateUserEvent(context, error);
   if (event)
      user_event_created(event);
   return event;
}

static cl_int CL_API_CALL
set_user_event_status(cl_event event, cl_int status)
{
   /* First, because a runtime may run the waiting commands inside this call. */
   if (status <= CL_COMPLETE)
      user_event_set(event);
   return below.clSetUserEventStatus(event, status);
}

static cl_int CL_API_CALL
wait_for_events(cl_uint count, const cl_event *events)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clWaitForEvents"));
   const cl_int error = below.clWaitForEvents(count, events);
   const uint64_t end = gt_now();

   struct opencl_queue *previous = NULL;
   for (cl_uint i = 0;
        (!error || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) && i < count; i++) {
      struct opencl_queue *queue = queue_of_event(events[i]);
      if (queue != previous || (queue && queue->out_of_order))
         queue_harvest(queue, events[i]);
      if (queue)
         call.waited_for = event_find_id(events[i], queue->track->id_base);
      previous = queue;
   }
   call_end_wait(&call, end);
   gt_source_keep_waited(&queue_source);
   return error;
}

static void
keep_completed(cl_event event)
{
   queue_harvest(queue_of_event(event), event);
   gt_source_keep_waited(&queue_source);
}

static cl_int CL_API_CALL
get_event_info(cl_event event, cl_event_info name, size_t room, void *value, size_t *size_out)
{
   const cl_int error = below.clGetEventInfo(event, name, room, value, size_out);
   if (error || !value)
      return error;

   if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
      cl_int status;
      memcpy(&status, value, sizeof(status));
      if (status <= CL_COMPLETE)
         keep_completed(event);
   } else if (name == CL_EVENT_REFERENCE_COUNT) {
      struct opencl_queue *queue = queue_of_event(event);
      cl_uint count;
      if (queue && queue_count_references(queue, event, &count) == CL_SUCCESS)
         memcpy(value, &count, sizeof(count));
   }
   return error;
}

static cl_int
answer_host_time(struct opencl_queue *queue, cl_event event, cl_profiling_info name, size_t room,
                 void *value, size_t *size_out)
{
   cl_ulong time;
   const cl_int error = below.clGetEventProfilingInfo(event, name, sizeof(time), &time, NULL);
   if (error)
      return error;

   queue_harvest(queue, event);
   if (!queue || !opencl_clock_convert_one(&queue->track->device->clock, event, name, &time))
      return CL_PROFILING_INFO_NOT_AVAILABLE;
   return answer(&time, sizeof(time), room, value, size_out);
}

static cl_int CL_API_CALL
get_event_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                         size_t *size_out)
{
   struct opencl_queue *queue = queue_of_event(event);

   if (name >= CL_PROFILING_COMMAND_QUEUED_HOST_GPUTAP &&
       name <= CL_PROFILING_COMMAND_END_HOST_GPUTAP)
      return answer_host_time(
         queue, event, name - CL_PROFILING_COMMAND_QUEUED_HOST_GPUTAP + CL_PROFILING_COMMAND_QUEUED,
         room, value, size_out);

   if (queue && queue->has_profiling && !queue->program_profiles)
      return CL_PROFILING_INFO_NOT_AVAILABLE;

   if (queue && gt_trace_options()->cl_host_times && queue->track->device->clock.hz &&
       name >= CL_PROFILING_COMMAND_QUEUED && name <= CL_PROFILING_COMMAND_COMPLETE)
      return answer_host_time(queue, event, name, room, value, size_out);

   return below.clGetEventProfilingInfo(event, name, room, value, size_out);
}

typedef void(CL_CALLBACK *event_callback)(cl_event event, cl_int status, void *data);

struct program_callback {
   event_callback function;
   void *data;
};

/* The program may exit as soon as its callback has run. */
static void CL_CALLBACK
harvest_then_call(cl_event event, cl_int status, void *data)
{
   const struct program_callback callback = *(struct program_callback *)data;

   free(data);
   harvest_note_callback(1);
   keep_completed(event);
   callback.function(event, status, callback.data);
   harvest_note_callback(-1);
}

static cl_int CL_API_CALL
set_event_callback(cl_event event, cl_int when, event_callback function, void *data)
{
   struct program_callback *callback =
      when == CL_COMPLETE && function ? malloc(sizeof(*callback)) : NULL;
   if (!callback)
      return below.clSetEventCallback(event, when, function, data);

   *callback = (struct program_callback){function, data};
   const cl_int error = below.clSetEventCallback(event, when, harvest_then_call, callback);
   if (error)
      free(callback);
   return error;
}

void
events_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateUserEvent = create_user_event;
   hooks->clSetUserEventStatus = set_user_event_status;
   hooks->clWaitForEvents = wait_for_events;
   hooks->clGetEventInfo = get_event_info;
   hooks->clGetEventProfilingInfo = get_event_profiling_info;
   hooks->clSetEventCallback = set_event_callback;
}
