/* SPDX-License-Identifier: MIT */
#include "timing/stall.h"

#include "core/events.h"
#include "timing/busy_queues.h"
#include "timing/launch.h"
#include "util/patience.h"

/* So that a deep queue costs no more than a short one. */
#define MAX_LISTED 4096
#define MAX_EXAMINED 64
#define MAX_LABELS 16

struct queue_survey {
   struct opencl_queue *queue;
   const struct opencl_device *device;
   const struct opencl_command *first, *end;

   const struct opencl_command *unanswered; /* the runtime blocks on it, so it is what runs */
   bool has_running;
   uint32_t listed;
   struct gt_stall *stall;
};

static bool
is_pending(const struct opencl_command *command)
{
   return command->event && !command->is_harvested;
}

/* Needs the queue's harvest lock. */
static bool
name_pending(const struct opencl_queue *queue, uint64_t id, char *out, size_t size)
{
   for (uint32_t i = queue->first_pending; i < queue->pending.count; i++) {
      const struct opencl_command *command = &queue->pending.items[i];

      if (command->id == id && is_pending(command))
         return snprintf(out, size, "%.128s on %s", command->name->text,
                         command->track->output.name);
   }
   return false;
}

static bool
name_if_incomplete(struct opencl_queue *own, uint64_t id, char *out, size_t size)
{
   if (id & USER_EVENT_ID) {
      cl_event event = user_event_if_unset(id);
      return event && snprintf(out, size, "the user event %p, which has not been set", event);
   }

   bool is_found = name_pending(own, id, out, size);
   uint32_t cursor = UINT32_MAX;
   for (struct opencl_queue *other; !is_found && (other = busy_queues_next(&cursor));) {
      if (other != own && gt_lock_within(&other->harvest_lock, GT_MS)) {
         is_found = name_pending(other, id, out, size);
         pthread_mutex_unlock(&other->harvest_lock);
      }
   }
   return is_found;
}

/* From the end, because a user event says most. */
static bool
name_dependency(struct opencl_queue *queue, const struct opencl_command *command, char *out,
                size_t size)
{
   for (uint32_t i = command->wait_count; i-- > 0;) {
      if (name_if_incomplete(queue, command_waits(command)[i], out, size))
         return true;
   }
   return false;
}

static void
add(const struct opencl_command *command, enum gt_flight_state state, uint64_t since,
    const char *remark)
{
   const char *labels[MAX_LABELS], **outermost = labels + MAX_LABELS;
   struct kernel_launch launch;

   for (const struct queue_label *label = command->label; label && outermost > labels;
        label = label->parent)
      *--outermost = label->text;

   kernel_launch_init(&launch, &command->size);
   gt_flight_add(&(struct gt_flight_work){
      .state = state,
      .stage = command->stage,
      .name = command->name->text,
      .labels = outermost,
      .label_count = labels + MAX_LABELS - outermost,
      .grid = launch.grid,
      .workgroup = launch.workgroup,
      .global_size = launch.global_size,
      .since = since,
      .remark = remark,
   });
}

static void
add_running(struct queue_survey *survey, const struct opencl_command *command, uint64_t since,
            const char *doubt)
{
   survey->stall->since = survey->has_running ? MIN2(survey->stall->since, since) : since;
   survey->has_running = true;
   add(command, GT_FLIGHT_RUNNING, since, doubt);
}

static void
add_queued(const struct opencl_command *command, const char *waits_for)
{
   add(command, GT_FLIGHT_QUEUED, command->times.enqueue_ended, waits_for);
}

/* rusticl waits for all that one flush has sent, and only then completes any of it. */
static void
add_flush(struct queue_survey *survey)
{
   const uint64_t since = survey->stall->since;

   gt_flight_add(&(struct gt_flight_work){
      .state = GT_FLIGHT_RUNNING,
      .stage = GT_STAGE_OTHER,
      .name = "flush",
      .since = since,
      .remark = "the runtime completes the commands of a flush together",
   });
   for (const struct opencl_command *command = survey->first; command < survey->end; command++) {
      if (is_pending(command))
         add(command, GT_FLIGHT_CANDIDATE, since, NULL);
   }
}

/* For a command that nothing in its own queue is known to hold back. */
static void
examine(struct queue_survey *survey, const struct opencl_command *command)
{
   const bool is_oldest = command == survey->first;
   const uint64_t since = survey->queue->stall.since;
   char dependency[256];

   if (command->status == CL_RUNNING) {
      add_running(survey, command, command->times.seen_done, NULL);
   } else if (name_dependency(survey->queue, command, dependency, sizeof(dependency))) {
      add_queued(command, dependency);
   } else if (command->status == CL_QUEUED) {
      add_queued(command, is_oldest ? "a flush of its queue" : "the work before it");
      survey->stall->is_not_a_hang |= is_oldest;
   } else if (survey->device->reports_running) {
      add_queued(command, "the runtime to start it");
   } else if (survey->has_running) {
      add_queued(command, "the work before it");
   } else {
      add_running(
         survey, command, MAX2(since, command->times.seen_done),
         "it is the oldest that was submitted, but the runtime has not said that it began");
   }
}

static void
list_commands(struct queue_survey *survey)
{
   const bool in_order = survey->first->track->in_order;

   for (const struct opencl_command *command = survey->first; command < survey->end; command++) {
      if (!is_pending(command))
         continue;

      if (command == survey->unanswered)
         add_running(survey, command, survey->queue->stall.since, NULL);
      else if (in_order && survey->unanswered && command < survey->unanswered)
         add(command, GT_FLIGHT_FINISHED, command->times.enqueue_ended, NULL);
      else if (in_order ? survey->listed > 0
                        : survey->listed >= MAX_EXAMINED && command->status != CL_RUNNING)
         add_queued(command, "the work before it");
      else
         examine(survey, command);
      survey->listed++;
   }
}

/* Only a thread that writes while the collector gathers can see one. Most answers come at once. */
static const struct opencl_command *
find_unanswered(const struct queue_survey *survey)
{
   cl_event event = survey->queue->asked_about;

   if (!event || !GT_AWAIT(survey->queue->asked_about != event, 5 * GT_MS)) {
      for (const struct opencl_command *command = survey->first; event && command < survey->end;
           command++) {
         if (command->event == event && is_pending(command))
            return command;
      }
   }
   return NULL;
}

bool
stall_survey(struct opencl_queue *queue, enum gt_poll mode, struct gt_stall *stall)
{
   const command_array *pending = &queue->pending;
   uint32_t first = queue->first_pending;

   while (first < pending->count && !is_pending(&pending->items[first]))
      first++;

   const struct opencl_command *oldest = first < pending->count ? &pending->items[first] : NULL;
   if (queue->stall.id != (oldest ? oldest->id : 0)) {
      queue->stall.id = oldest ? oldest->id : 0;
      queue->stall.since = oldest ? MAX2(oldest->times.enqueue_ended, queue->last_done) : 0;
      queue->stall.has_moved = true;
   }
   if (!oldest || (queue->stall.has_moved && queue->stall.track) ||
       !gt_flight_is_due(&oldest->track->output, queue->stall.since, mode))
      return false;

   struct queue_survey survey = {
      .queue = queue,
      .device = oldest->track->device,
      .first = oldest,
      .end = oldest + MIN2(pending->count - first, MAX_LISTED),
      .stall = stall,
   };
   *stall = (struct gt_stall){queue->stall.since, .has_more = pending->count - first > MAX_LISTED};
   survey.unanswered = find_unanswered(&survey);

   if (survey.device->completes_together && !survey.unanswered && oldest->status != CL_QUEUED &&
       !name_dependency(queue, oldest, (char[1]){0}, 1))
      add_flush(&survey);
   else
      list_commands(&survey);

   stall->is_not_a_hang &= !survey.has_running;
   queue->stall.track = oldest->track;
   queue->stall.has_moved = false;
   return true;
}

void
stall_write(struct opencl_queue *queue, const struct gt_stall *stall, enum gt_poll mode)
{
   if (stall) {
      gt_flight_write(&queue->stall.track->output, stall);
   } else if (queue->stall.has_moved) {
      gt_flight_end(&queue->stall.track->output);
      queue->stall.track = NULL;
   }

   /* The commands are given up, which is not the queue moving on. */
   if (mode == GT_POLL_LAST)
      queue->stall.track = NULL;
}
