/* SPDX-License-Identifier: MIT */
#include "top/meter.h"

#include "clock/host.h"
#include "output/content.h"
#include "tool.h"
#include "trace/summary.h"

#define OPEN_SECONDS 4
#define MAX_STALLS 256
#define TALLY_BYTES (1u << 20)

/* Work is written when it ends. Until then, only the flight events of its queue tell of it. */
struct running_work {
   struct gt_read_process process;
   char *process_name, *queue, *title;
   uint64_t since, seen;
};

struct meter {
   struct metered_second *seconds[OPEN_SECONDS]; /* the oldest first */
   GT_ARRAY(struct running_work) running;
};

/* Seconds */

static struct metered_second *
second_create(uint64_t start, uint64_t end)
{
   struct metered_second *second = allocate(sizeof(*second));

   *second = (struct metered_second){start, end, .losses.max_size = TALLY_BYTES};
   return second;
}

static struct metered_second *
second_after(const struct metered_second *second)
{
   return second_create(second->end, add_counts(second->end, GT_SECOND));
}

static void
finish_process(void *row)
{
   struct metered_process *process = row;

   free(process->machine);
   busy_finish(&process->busy);
   tally_finish(&process->work, NULL);
   tally_finish(&process->windows, NULL);
}

void
metered_second_destroy(struct metered_second *second)
{
   if (!second)
      return;

   tally_finish(&second->processes, finish_process);
   tally_finish(&second->losses, NULL);
   gt_array_foreach(line, &second->unfinished)
      free(*line);
   gt_array_finish(&second->unfinished);
   free(second);
}

static uint64_t
key_of(const struct gt_read_process *process)
{
   return (uint64_t)process->sequence << 32 | process->pid;
}

static struct metered_process *
process_in(struct metered_second *second, const struct gt_read_process *from)
{
   struct metered_process *process =
      tally_get(&second->processes, key_of(from), from->name, sizeof(*process));

   process->pid = from->pid;
   process->work.max_size = TALLY_BYTES;
   if (from->machine.name && !process->machine)
      process->machine = format("%s", from->machine.name);
   return process;
}

/* The open second in which something that ends at this time counts, or NULL. */
static struct metered_second *
second_ending(const struct meter *meter, uint64_t time)
{
   for (unsigned i = 0; i < OPEN_SECONDS; i++) {
      if (time > meter->seconds[i]->start && time <= meter->seconds[i]->end)
         return meter->seconds[i];
   }
   return NULL;
}

/* Returns the process's row, or NULL if the time does not touch the second. */
static struct metered_process *
add_busy_time(struct metered_second *second, const struct gt_read_process *from, uint64_t start,
              uint64_t end)
{
   if (end <= second->start || start > second->end || (start == second->end && start < end))
      return NULL;

   struct metered_process *process = process_in(second, from);
   busy_add(&process->busy, MAX2(start, second->start), MIN2(end, second->end), 0);
   second->has_events = true;
   return process;
}

/* Work that has ended, and frames */

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   const struct meter_feed *feed = data;
   const uint64_t start = slice->start + feed->shift, end = add_counts(start, slice->duration);

   for (unsigned i = 0; i < OPEN_SECONDS && !feed->is_repeat && occupies_queue(slice); i++) {
      struct metered_second *second = feed->meter->seconds[i];
      struct metered_process *process = add_busy_time(second, slice->process, start, end);
      if (!process)
         continue;

      struct metered_work *work =
         tally_get_or_others(&process->work, slice->stage, slice->name, sizeof(*work));
      work->ns += MIN2(end, second->end) - MAX2(start, second->start);
      if (end <= second->end) {
         work->ended++;
         work->ended_ns = add_counts(work->ended_ns, slice->duration);
      }
   }
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   const struct meter_feed *feed = data;
   struct metered_second *second =
      second_ending(feed->meter, frame->start + frame->duration + feed->shift);

   if (second && !feed->is_repeat) {
      struct metered_process *process = process_in(second, frame->process);
      struct metered_window *window =
         tally_get(&process->windows, frame->track->uuid, "", sizeof(*window));

      window->frames++;
      process->frames = MAX2(process->frames, window->frames);
      process->slowest_frame_ns = MAX2(process->slowest_frame_ns, frame->duration);
      second->has_events = true;
   }
}

/* Work that is still running */

static struct running_work *
find_running(struct meter *meter, const struct gt_read_process *process, const char *queue)
{
   gt_array_foreach(work, &meter->running) {
      if (key_of(&work->process) == key_of(process) && strcmp(work->queue, queue) == 0)
         return work;
   }
   return NULL;
}

static struct running_work *
start_running(struct meter *meter, const struct gt_read_instant *row, const char *queue,
              uint64_t time)
{
   char stage[GT_READ_MAX_TEXT], name[GT_READ_MAX_TEXT];
   struct running_work work = {
      .process = {row->process->sequence, row->process->pid},
      .process_name = format("%s", row->process->name),
      .queue = format("%s", queue),
      .title = format("%s", gt_read_text(row, "stage", stage)),
      .since = time - MIN2(gt_read_number(row, "age_ns"), time),
   };

   work.process.name = work.process_name;
   if (strcmp(gt_read_text(row, "name", name), stage) != 0)
      append(&work.title, " ", "%s", name);
   need_memory(gt_array_push(&meter->running, work));
   return gt_array_last(&meter->running);
}

static void
stop_running(struct meter *meter, struct running_work *work)
{
   free(work->process_name);
   free(work->queue);
   free(work->title);
   *work = meter->running.items[--meter->running.count];
}

static void
add_flight(struct meter *meter, const struct gt_read_instant *flight, uint64_t time)
{
   char queue[GT_READ_MAX_TEXT], state[GT_READ_MAX_TEXT];
   struct running_work *work =
      find_running(meter, flight->process, gt_read_text(flight, "queue", queue));

   gt_read_text(flight, "state", state);
   if (work && (!strcmp(state, GT_FLIGHT_STALLED) || !strcmp(state, GT_FLIGHT_MOVING))) {
      stop_running(meter, work);
      return;
   }

   if (!work && !strcmp(state, gt_flight_state_name(GT_FLIGHT_RUNNING)) &&
       meter->running.count < MAX_STALLS)
      work = start_running(meter, flight, queue, time);
   if (!work || time < work->since)
      return;

   work->seen = time;
   for (unsigned i = 0; i < OPEN_SECONDS; i++)
      add_busy_time(meter->seconds[i], flight->process, work->since, time);
}

/* A long stall is confirmed only now and then, so it is taken to last as long as its process. */
static void
list_running(struct meter *meter, struct metered_second *second)
{
   for (uint32_t i = meter->running.count; i-- > 0;) {
      struct running_work *work = &meter->running.items[i];
      const struct metered_process *process =
         tally_find(&second->processes, key_of(&work->process), work->process.name);
      const bool is_alive = process && process->is_alive;
      const uint64_t until = is_alive ? second->end : MIN2(work->seen, second->end);

      if (!is_alive && work->seen <= second->start) {
         stop_running(meter, work);
      } else if (work->since < until) {
         const struct figure age = figure_for_people(VALUE_NS, NUMBER_VALUE(until - work->since));

         add_busy_time(second, &work->process, work->since, until);
         need_memory(gt_array_push(
            &second->unfinished, format("%s, for %s, on %s", work->title, age.chars, work->queue)));
      }
   }
}

static void
count_loss(struct metered_second *second, const char *text, uint64_t count)
{
   struct metered_loss *loss = tally_get_or_others(&second->losses, 0, text, sizeof(*loss));

   loss->count = add_counts(loss->count, count);
   second->has_events = true;
}

static void
add_instant(void *data, const struct gt_read_instant *instant)
{
   const struct meter_feed *feed = data;
   const uint64_t time = instant->time + feed->shift;
   struct metered_second *second = second_ending(feed->meter, time);
   char text[GT_READ_MAX_TEXT];

   if (feed->is_repeat)
      return;
   if (strcmp(instant->name, GT_EVENT_FLIGHT) == 0)
      add_flight(feed->meter, instant, time);
   else if (second && strcmp(instant->name, GT_EVENT_LOSS) == 0)
      count_loss(second, gt_read_text(instant, "text", text), gt_read_number(instant, "count"));
}

const struct gt_trace_visitor meter_visitor = {
   .slice = add_slice,
   .frame = add_frame,
   .instant = add_instant,
};

/* The meter */

static void
open_seconds(struct meter *meter, uint64_t start, uint64_t end)
{
   for (unsigned i = 0; i < OPEN_SECONDS; i++) {
      metered_second_destroy(meter->seconds[i]);
      meter->seconds[i] = i ? second_after(meter->seconds[i - 1]) : second_create(start, end);
   }
}

struct meter *
meter_create(uint64_t start, uint64_t end)
{
   struct meter *meter = allocate(sizeof(*meter));

   open_seconds(meter, start, end);
   return meter;
}

void
meter_restart(struct meter *meter, uint64_t start)
{
   open_seconds(meter, start, start + GT_SECOND);
}

void
meter_destroy(struct meter *meter)
{
   while (meter->running.count)
      stop_running(meter, gt_array_last(&meter->running));
   gt_array_finish(&meter->running);

   for (unsigned i = 0; i < OPEN_SECONDS; i++)
      metered_second_destroy(meter->seconds[i]);
   free(meter);
}

const struct metered_second *
meter_oldest(const struct meter *meter)
{
   return meter->seconds[0];
}

uint64_t
meter_horizon(const struct meter *meter)
{
   return meter->seconds[OPEN_SECONDS - 1]->end;
}

struct metered_second *
meter_close_second(struct meter *meter, uint64_t until)
{
   struct metered_second *second = meter->seconds[0];

   for (unsigned i = 1; i < OPEN_SECONDS; i++)
      meter->seconds[i - 1] = meter->seconds[i];
   meter->seconds[OPEN_SECONDS - 1] = second_after(meter->seconds[OPEN_SECONDS - 2]);

   second->end = CLAMP(until, second->start, second->end);
   list_running(meter, second);
   return second;
}

void
meter_add_living(struct meter *meter, const struct gt_read_process *process)
{
   process_in(meter->seconds[0], process)->is_alive = true;
}

void
meter_add_loss(struct meter *meter, const char *text)
{
   count_loss(meter->seconds[0], text, 1);
}
