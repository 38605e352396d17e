/* SPDX-License-Identifier: MIT */

/* What the program asks of events, and the ways in which it learns that one is complete. */
#include <string.h>

#include "queue.h"
#include "util/map.h"

/* The part of an id that differs within a process, as far as it fits in a pointer. */
#define ID_MASK (((1ull << GT_ID_BITS) - 1) & UINTPTR_MAX)

/*
 * An entry stays until its handle is given out again. Many maps, so that
 * threads which ask for events seldom meet.
 */
static struct gt_map ids[61];

static struct gt_map *
map_of(cl_event event)
{
   return &ids[(uintptr_t)event % ARRAY_SIZE(ids)];
}

void
event_set_id(cl_event event, uint64_t id)
{
   if (!id || !gt_map_put(map_of(event), (uintptr_t)event, (void *)(uintptr_t)(id & ID_MASK)))
      gt_map_remove(map_of(event), (uintptr_t)event);
}

uint64_t
event_find_id(cl_event event, const struct track *any_track)
{
   const uintptr_t low = (uintptr_t)gt_map_get(map_of(event), (uintptr_t)event);
   return low ? any_track->id_base | low : 0;
}

static cl_event CL_API_CALL
create_user_event(cl_context context, cl_int *error)
{
   cl_event event = below.clCreateUserEvent(context, error);
   if (event)
      event_set_id(event, 0);
   return event;
}

static cl_int CL_API_CALL
wait_for_events(cl_uint count, const cl_event *events)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clWaitForEvents"));
   const cl_int error = below.clWaitForEvents(count, events);
   call.end = gt_now();

   struct queue *previous = NULL;
   for (cl_uint i = 0;
        (!error || error == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) && i < count; i++) {
      struct queue *queue = queue_of_event(events[i]);
      if (queue != previous || (queue && queue->out_of_order))
         queue_harvest(queue, events[i]);
      if (queue)
         call.waited_for = event_find_id(events[i], queue->track);
      previous = queue;
   }
   call.is_idle = call.end - call.begin < GT_IDLE_CALL_NS;
   gt_record_call(&call);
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
      struct queue *queue = queue_of_event(event);
      cl_uint count;
      if (queue && queue_count_references(queue, event, &count) == CL_SUCCESS)
         memcpy(value, &count, sizeof(count));
   }
   return error;
}

static cl_int
answer_host_time(struct queue *queue, cl_event event, cl_profiling_info name, size_t room,
                 void *value, size_t *size_out)
{
   cl_ulong time;
   const cl_int error = below.clGetEventProfilingInfo(event, name, sizeof(time), &time, NULL);
   if (error)
      return error;

   queue_harvest(queue, event);
   if (!queue || !device_clock_convert_one(&queue->track->device->clock, event, name, &time))
      return CL_PROFILING_INFO_NOT_AVAILABLE;
   return answer(&time, sizeof(time), room, value, size_out);
}

static cl_int CL_API_CALL
get_event_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                         size_t *size_out)
{
   struct queue *queue = queue_of_event(event);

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

struct callback {
   event_callback function;
   void *data;
};

/* The program may exit as soon as its callback has run. */
static void CL_CALLBACK
harvest_then_call(cl_event event, cl_int status, void *data)
{
   const struct callback callback = *(struct callback *)data;

   free(data);
   harvest_note_callback(1);
   keep_completed(event);
   callback.function(event, status, callback.data);
   harvest_note_callback(-1);
}

static cl_int CL_API_CALL
set_event_callback(cl_event event, cl_int when, event_callback function, void *data)
{
   struct callback *callback = when == CL_COMPLETE && function ? malloc(sizeof(*callback)) : NULL;
   if (!callback)
      return below.clSetEventCallback(event, when, function, data);

   *callback = (struct callback){function, data};
   const cl_int error = below.clSetEventCallback(event, when, harvest_then_call, callback);
   if (error)
      free(callback);
   return error;
}

void
events_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateUserEvent = create_user_event;
   hooks->clWaitForEvents = wait_for_events;
   hooks->clGetEventInfo = get_event_info;
   hooks->clGetEventProfilingInfo = get_event_profiling_info;
   hooks->clSetEventCallback = set_event_callback;
}
