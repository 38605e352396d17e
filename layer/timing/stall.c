/* SPDX-License-Identifier: MIT */
#include "timing/stall.h"

#include <stdio.h>
#include <string.h>

#include "timing/glimpse.h"
#include "timing/harvest.h"
#include "timing/progress.h"
#include "trace/flight.h"
#include "util/patience.h"

/* So that a deep queue costs no more than a short one. */
#define MAX_EXECUTIONS 256

/* A position that has not changed for this long was not left just before the device was lost. */
#define SETTLED (4 * GLIMPSE_INTERVAL)

#define BEHIND "the work before it"

/* One way through a queue's pending executions. */
struct stall_listing {
   const struct execution *execution;
   struct batch_progress progress; /* of that one */
   uint64_t since;
   const char *doubt; /* that holds even for a single candidate */

   char awaited[256];   /* if this is not "", nothing runs */
   uint32_t blocked_at; /* the step that waits for it */

   GT_ARRAY(const char *) labels; /* the queue's, and then those of its command buffers */
   uint32_t queue_label_count;
   struct entry pass;
   bool pass_has_work, primary_has_work;

   /* Of the first candidate. */
   const struct run *primary;
   GT_ARRAY(const char *) outer_labels; /* as far as all candidates share them */
   bool spans_primaries;
};

/* What it waits for */

struct event_search {
   struct stall_listing *listing;
   struct objects *objects;
};

static void
look_at_event(void *data, const struct execution_step *step)
{
   const struct event_search *search = data;
   struct stall_listing *listing = search->listing;

   if (*listing->awaited || step->number >= listing->progress.limit || !step->entry ||
       step->entry->kind != ENTRY_EVENT_WAIT)
      return;

   const struct object *event = object_find(search->objects, OBJECT_EVENT, step->entry->event);
   if (event && !event->is_set_by_device && event->set_until < listing->execution->submitted) {
      char name[128];

      name_sync_object(name, sizeof(name), "event", event, step->entry->event);
      snprintf(listing->awaited, sizeof(listing->awaited), "%s, which the host has not set", name);
      listing->blocked_at = step->number;
   }
}

static bool
waits_for_events(const struct execution *execution)
{
   gt_array_foreach(run, &execution->runs) {
      if (run->recording->has_event_wait)
         return true;
   }
   return false;
}

static void
find_awaited(struct stall_listing *listing, struct vulkan_queue *queue)
{
   const struct glimpse *glimpse = &queue->glimpse;
   struct objects *objects = &queue->device->objects;

   if (glimpse->serial == listing->execution->serial && *glimpse->awaited &&
       (glimpse->is_own_wait || listing->progress.source < PROGRESS_BY_STAMPS)) {
      memcpy(listing->awaited, glimpse->awaited, sizeof(listing->awaited));
      listing->progress.passed = 0;
   } else if (waits_for_events(listing->execution) && gt_lock_within(&objects->keep_lock, GT_MS)) {
      execution_walk(listing->execution, look_at_event, &(struct event_search){listing, objects});
      pthread_mutex_unlock(&objects->keep_lock);
   }
}

/* Listing the work */

static void
note_candidate(struct stall_listing *listing, const struct run *primary)
{
   uint32_t shared = 0;

   if (!listing->primary) {
      gt_array_foreach(label, &listing->labels)
         (void)gt_array_push(&listing->outer_labels, *label);
      listing->primary = primary;
   }
   while (shared < MIN2(listing->labels.count, listing->outer_labels.count) &&
          listing->labels.items[shared] == listing->outer_labels.items[shared])
      shared++;

   listing->outer_labels.count = shared;
   listing->spans_primaries |= primary != listing->primary;
}

static void
add_work(struct stall_listing *listing, const struct execution_step *step,
         struct gt_flight_work work)
{
   work.labels = listing->labels.items;
   work.label_count = listing->labels.count;
   work.since = listing->execution->submitted;
   listing->pass_has_work = listing->primary_has_work = true;

   if (step->number < listing->progress.passed) {
      work.state = GT_FLIGHT_FINISHED;
   } else if (*listing->awaited && step->number < listing->blocked_at) {
      /* Whether it has finished is not known, and the batch could not finish either way. */
      return;
   } else if (*listing->awaited || step->number >= listing->progress.limit) {
      work.state = GT_FLIGHT_QUEUED;
      work.remark = *listing->awaited ? listing->awaited : BEHIND;
   } else {
      work.state = GT_FLIGHT_CANDIDATE;
      work.since = listing->since;
      work.remark = listing->doubt;
      note_candidate(listing, step->primary);
   }
   gt_flight_add(&work);
}

static const char *
name_of(const struct run *primary)
{
   return primary->name ? primary->name->text : gt_stage_name(GT_STAGE_COMMAND_BUFFER);
}

static struct gt_flight_work
work_of_command(const struct entry *entry)
{
   const bool has_workgroup = entry->stage != GT_STAGE_TRANSFER && entry->command.workgroup[0];

   return (struct gt_flight_work){
      .stage = entry->stage,
      .name = entry->name->text,
      .grid = entry->has_grid ? entry->command.grid : NULL,
      .workgroup = has_workgroup ? entry->command.workgroup : NULL,
   };
}

/* Whether the step is a command that would be listed just as the entry before it was. */
static bool
repeats_previous(const struct stall_listing *listing, const struct execution_step *step)
{
   const struct entry *entry = step->entry;

   if (entry == step->run->recording->entries.items || *listing->awaited ||
       step->number == listing->progress.passed || step->number == listing->progress.limit)
      return false;

   const struct entry *previous = entry - 1;
   return previous->kind == ENTRY_COMMAND && previous->name == entry->name && previous->has_grid &&
          entry->has_grid && previous->stage == entry->stage &&
          !memcmp(previous->command.grid, entry->command.grid, sizeof(entry->command.grid)) &&
          !memcmp(previous->command.workgroup, entry->command.workgroup,
                  sizeof(entry->command.workgroup));
}

/* A pass or a command buffer stands for itself only if nothing in it is listed. */
static void
list_step(void *data, const struct execution_step *step)
{
   struct stall_listing *listing = data;
   const struct entry *entry = step->entry;
   char room[PASS_NAME_SIZE];

   if (!entry) {
      if (!listing->primary_has_work)
         add_work(listing, step,
                  (struct gt_flight_work){.stage = GT_STAGE_COMMAND_BUFFER,
                                          .name = name_of(step->primary)});
      listing->primary_has_work = false;
   } else if (entry->kind == ENTRY_COMMAND && repeats_previous(listing, step)) {
      gt_flight_repeat();
   } else if (entry->kind == ENTRY_COMMAND) {
      add_work(listing, step, work_of_command(entry));
   } else if (entry->kind == ENTRY_PASS_BEGIN) {
      listing->pass = *entry;
      listing->pass_has_work = false;
   } else if (entry->kind == ENTRY_PASS_END && !listing->pass_has_work) {
      add_work(
         listing, step,
         (struct gt_flight_work){.stage = GT_STAGE_PASS, .name = pass_name(&listing->pass, room)});
   } else if (entry->kind == ENTRY_LABEL_BEGIN) {
      (void)gt_array_push(&listing->labels, label_text(step->run->recording, entry));
   } else if (entry->kind == ENTRY_LABEL_END &&
              listing->labels.count > listing->queue_label_count) {
      listing->labels.count--;
   }
}

/* The queue's labels lie below those of its command buffers. */
static void
list_queue_label(struct stall_listing *listing, const struct execution *execution)
{
   const bool begins = execution->kind == EXECUTION_LABEL_BEGIN;
   const size_t size = (listing->labels.count - listing->queue_label_count) * sizeof(char *);

   if (begins ? !gt_array_reserve(&listing->labels, 1) : !listing->queue_label_count)
      return;

   const char **first_above = listing->labels.items + listing->queue_label_count;
   memmove(first_above + (begins ? 1 : -1), first_above, size);
   if (begins)
      *first_above = execution->label;
   listing->queue_label_count += begins ? 1 : -1;
   listing->labels.count += begins ? 1 : -1;
}

static void
inherit_labels(struct stall_listing *listing, const struct label_stack *stack)
{
   gt_array_foreach(label, &stack->labels)
      (void)gt_array_push(&listing->labels, (const char *)stack->text.items + label->text);
}

static const char *
explain_candidates(const struct vulkan_device *device, enum progress_source source)
{
   const bool has_marks = device->instruments[INSTRUMENT_HANG_MARKS];

   if (source >= PROGRESS_BY_STAMPS)
      return "no timestamp or mark lies between the candidates";
   if (device->lost)
      return "the device was lost before its progress could be read";
   if (is_lavapipe(&device->properties) && !has_marks)
      return "this driver gives no timestamps during a hang; --hang-after finds the exact command";
   return "its progress cannot be read";
}

/* The row that the candidates lie in. */
static void
add_container(const struct stall_listing *listing, const struct execution *oldest,
              enum progress_source source)
{
   const struct run *primary = listing->primary ? listing->primary : oldest->runs.items;
   char name[256];

   snprintf(name, sizeof(name), "%.200s%s", name_of(primary),
            listing->spans_primaries ? " or a later one" : "");
   gt_flight_add(&(struct gt_flight_work){
      .state = GT_FLIGHT_RUNNING,
      .stage = GT_STAGE_COMMAND_BUFFER,
      .name = name,
      .labels = listing->outer_labels.items,
      .label_count = listing->outer_labels.count,
      .since = listing->since,
      .remark = !listing->primary ? "it is stuck outside the commands that are timed"
                : listing->doubt  ? listing->doubt
                                  : explain_candidates(oldest->device, source),
   });
}

/* Returns whether there are more executions than it has listed. */
static bool
list_work(struct stall_listing *listing, struct vulkan_queue *queue)
{
   const struct execution *oldest = listing->execution;
   const enum progress_source source = listing->progress.source;
   const bool is_blocked = *listing->awaited;

   /* Work that the host reads may have finished unseen, so any later batch could be the one. */
   const bool suspects_all = queue->device->lost && !is_blocked && source != PROGRESS_BY_MARKS &&
                             listing->progress.limit == UINT32_MAX &&
                             oldest->reading == READ_ON_HOST;

   inherit_labels(listing, &queue->timeline.queue_labels);
   listing->queue_label_count = listing->labels.count;
   inherit_labels(listing, &queue->timeline.buffer_labels);
   listing->pass = queue->timeline.pass;

   const struct gt_link *link = &oldest->link;
   unsigned count = 0;
   do {
      listing->execution = container_of(link, const struct execution, link);

      if (listing->execution->kind == EXECUTION_LABEL_BEGIN ||
          listing->execution->kind == EXECUTION_LABEL_END)
         list_queue_label(listing, listing->execution);
      execution_walk(listing->execution, list_step, listing);

      listing->progress = (struct batch_progress){.limit = suspects_all ? UINT32_MAX : 0};
      *listing->awaited = '\0';
      link = link->next;
   } while (link && ++count < MAX_EXECUTIONS);

   if (!is_blocked)
      add_container(listing, oldest, source);
   gt_array_finish(&listing->labels);
   gt_array_finish(&listing->outer_labels);
   return link != NULL;
}

/* Watching */

/* After a loss, the marks show which batches had finished since the last harvest. */
static const struct execution *
skip_closed(struct vulkan_queue *queue, const struct execution *execution)
{
   for (struct gt_link *link = queue->pending.first; link; link = link->next) {
      if (execution_is_work(execution_of(link))) {
         execution = execution_of(link);
         if (execution->reading != READ_ON_HOST || !execution_progress(queue, execution).is_closed)
            break;
      }
   }
   return execution;
}

static void
follow_progress(struct vulkan_queue *queue, struct stall_listing *listing, uint64_t now)
{
   struct batch_progress *progress = &listing->progress;
   const uint32_t position = *listing->awaited ? UINT32_MAX : progress->passed;

   /* The first look finds it where it has been for GLIMPSE_AFTER at most. */
   if (queue->stall.serial != listing->execution->serial)
      queue->stall.since = queue_oldest_since(queue);
   else if (queue->stall.passed != position)
      queue->stall.since = now;

   queue->stall.serial = listing->execution->serial;
   queue->stall.passed = position;
   queue->stall.has_begun = progress->source >= PROGRESS_BY_STAMPS;
   queue->stall.surveyed_at = now;
   listing->since = queue->stall.since;

   /* Work that was getting on may have gone further after the last timestamps were read. */
   if (queue->device->lost && progress->source == PROGRESS_BY_STAMPS &&
       queue->glimpse.taken_at < listing->since + SETTLED) {
      progress->source = PROGRESS_UNKNOWN;
      progress->limit = UINT32_MAX;
   }
   if (progress->source == PROGRESS_NO_STAMP_YET)
      listing->doubt = "none of its timestamps has arrived, so it may not have begun";
}

/* Needs the harvest lock. Returns whether it has made a list. */
static bool
survey(struct vulkan_queue *queue, enum gt_poll mode, struct gt_stall *stall)
{
   const struct execution *oldest = queue_oldest_pending(queue);
   const bool is_lost = queue->device->lost;
   const uint64_t now = gt_now();

   if (!oldest || !execution_is_work(oldest) || (queue->harvested.first && !is_lost))
      return false;

   const uint64_t since = queue_oldest_since(queue);
   const bool is_due = is_lost || gt_flight_is_due(&queue->timeline.track, since, mode);
   if (!is_due &&
       (now - since < GLIMPSE_AFTER || now - queue->stall.surveyed_at < GLIMPSE_INTERVAL))
      return false;

   struct stall_listing listing = {.execution = is_lost ? skip_closed(queue, oldest) : oldest};
   listing.progress = execution_progress(queue, listing.execution);
   find_awaited(&listing, queue);
   follow_progress(queue, &listing, now);

   if (is_due)
      *stall = (struct gt_stall){listing.since, is_lost, .has_more = list_work(&listing, queue)};
   return is_due;
}

void
stall_watch(struct vulkan_queue *queue, enum gt_poll mode)
{
   struct gt_stall stall;

   if (!queue->unharvested || queue->stall.is_final ||
       !gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE))
      return;

   const bool has_list = survey(queue, mode, &stall);
   pthread_mutex_unlock(&queue->harvest_lock);

   if (has_list)
      gt_flight_write(queue_track(queue), &stall);
   queue->stall.is_final = has_list && mode == GT_POLL_LAST;
}

void
stall_end(struct vulkan_queue *queue, const struct execution *execution)
{
   struct gt_queue *track = &queue->timeline.track;

   /* After a reset, a wait may report success for the work that was thrown away. */
   queue->stall.is_final |= gt_flight_is_listed(track) && queue->stall.has_begun &&
                            !execution->results && execution->why_unread == GT_LOSS_NO_RESULTS;
   if (!queue->stall.is_final)
      gt_flight_end(track);
   queue->stall.serial = 0;
}
