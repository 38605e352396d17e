/* SPDX-License-Identifier: MIT */
#include "trace/stalls.h"

#include <string.h>

#include "tool.h"

/* A layer lists 64 rows for a queue at most. These bound what a damaged file can claim. */
#define MAX_QUEUE_BYTES (512u << 10)
#define MAX_WORK 2048

static char *
copy_field(const struct gt_read_instant *event, const char *key)
{
   char text[GT_READ_MAX_TEXT];
   return *gt_read_text(event, key, text) ? format("%s", text) : NULL;
}

static void
finish_work(struct stalled_work *work)
{
   char *const texts[] = {work->stage,     work->name,        work->labels,    work->grid,
                          work->workgroup, work->global_size, work->waits_for, work->doubt};

   for (unsigned i = 0; i < ARRAY_SIZE(texts); i++)
      free(texts[i]);
}

static void
forget_work(struct stalls *stalls, struct stalled_queue *queue)
{
   gt_array_foreach(work, &queue->work)
      finish_work(work);
   stalls->work_count -= queue->work.count;
   gt_array_finish(&queue->work);
}

static void
add_work(struct stalls *stalls, struct stalled_queue *queue, enum gt_flight_state state,
         const struct gt_read_instant *event)
{
   char text[GT_READ_MAX_TEXT];

   queue->has_more |= stalls->work_count == MAX_WORK;
   if (stalls->work_count == MAX_WORK)
      return;

   const struct stalled_work work = {
      .state = state,
      .stage = format("%s", gt_read_text(event, "stage", text)),
      .name = format("%s", gt_read_text(event, "name", (char[GT_READ_MAX_TEXT]){0})),
      .labels = copy_field(event, "labels"),
      .grid = copy_field(event, "grid"),
      .workgroup = copy_field(event, "workgroup"),
      .global_size = copy_field(event, "global_size"),
      .waits_for = copy_field(event, "waits_for"),
      .doubt = copy_field(event, "doubt"),
      .count = gt_read_number(event, "count"),
      .since = event->time - MIN2(gt_read_number(event, "age_ns"), event->time),
   };
   need_memory(gt_array_push(&queue->work, work));
   stalls->work_count++;
}

void
stalls_add_event(struct stalls *stalls, const struct filter *filter,
                 const struct gt_read_instant *event)
{
   char name[GT_READ_MAX_TEXT], state[GT_READ_MAX_TEXT];

   if (strcmp(event->name, GT_EVENT_FLIGHT) != 0 ||
       !filter_takes_queue(filter, &(struct gt_read_slice){
                                      .process = event->process,
                                      .queue = gt_read_text(event, "queue", name),
                                   }))
      return;

   stalls->queues.max_size = MAX_QUEUE_BYTES;
   struct stalled_queue *queue =
      tally_get_within(&stalls->queues, event->process->sequence, name, sizeof(*queue));
   if (!queue)
      return;

   gt_read_text(event, "state", state);
   queue->seen_at = MAX2(queue->seen_at, event->time);
   if (!queue->process) {
      queue->process = format("%s", event->process->name);
      queue->pid = event->process->pid;
   }

   if (strcmp(state, GT_FLIGHT_STALLED) == 0 || strcmp(state, GT_FLIGHT_MOVING) == 0) {
      forget_work(stalls, queue);
      queue->is_device_lost = gt_read_number(event, "device_lost");
      queue->has_more = gt_read_number(event, "has_more");
   }
   for (enum gt_flight_state known = 0; known < GT_FLIGHT_STATE_COUNT; known++) {
      if (strcmp(state, gt_flight_state_name(known)) == 0)
         add_work(stalls, queue, known, event);
   }
}

void
stalls_settle(struct stalls *stalls, const struct filter *filter)
{
   gt_array_foreach(row, &stalls->queues.rows) {
      struct stalled_queue *queue = *row;
      uint32_t kept = 0;

      gt_array_foreach(work, &queue->work) {
         if (work->since < filter->to && queue->seen_at >= filter->from &&
             (work->state == GT_FLIGHT_CANDIDATE || filter_takes_name(filter, work->name)))
            queue->work.items[kept++] = *work;
         else
            finish_work(work);
      }
      stalls->work_count -= queue->work.count - kept;
      queue->work.count = kept;
   }
}

static void
finish_queue(void *row)
{
   struct stalled_queue *queue = row;

   forget_work(&(struct stalls){0}, queue);
   free(queue->process);
}

void
stalls_finish(struct stalls *stalls)
{
   tally_finish(&stalls->queues, finish_queue);
}
