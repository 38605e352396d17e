/* SPDX-License-Identifier: MIT */
#include "trace/summary.h"

#include "formats/trace/reader.h"
#include "tool.h"

/* About 60,000 names of work, 30,000 of containers, and 2,000 queues or processes. */
#define WORK_BYTES (16u << 20)
#define CONTAINER_BYTES (8u << 20)
#define SMALL_TALLY_BYTES (1u << 20)
#define PROCESS_BYTES (768u << 10)
#define QUEUE_BYTES (448u << 10)

/* The first few queues and processes get all the stretches that they could use. */
static uint32_t
stretch_limit(const struct row_key *row)
{
   return CLAMP(8 * BUSY_MAX_LIMIT / (row->index + 1), BUSY_MIN_LIMIT, BUSY_MAX_LIMIT);
}

static const char *
machine_name(struct summary *summary, struct gt_read_machine machine)
{
   if (!machine.name)
      return NULL;

   const struct row_key *row = tally_get(&summary->machines, 0, machine.name, sizeof(*row));
   return row->name;
}

static struct summary_process *
process_of(struct summary *summary, const struct gt_read_process *from)
{
   struct summary_process *process = summary->latest_process;
   if (process && process->key.kind == from->sequence && process->pid == from->pid)
      return process;

   process = tally_get_within(&summary->processes, from->sequence, from->name, sizeof(*process));
   if (!process) {
      process = tally_get(&summary->processes, 0, TALLY_OTHERS, sizeof(*process));
   } else {
      process->pid = from->pid;
      process->machine = machine_name(summary, from->machine);
   }

   process->busy.limit = stretch_limit(&process->key);
   return summary->latest_process = process;
}

static struct summary_queue *
queue_of(struct summary *summary, const struct gt_read_slice *slice)
{
   const struct gt_read_machine machine = slice->process->machine;
   struct summary_queue *queue = summary->latest_queue;
   if (queue && queue->key.kind == machine.id && strcmp(queue->key.name, slice->queue) == 0)
      return queue;

   queue = tally_get_or_others(&summary->queues, machine.id, slice->queue, sizeof(*queue));
   queue->machine = machine_name(summary, machine);
   queue->busy.limit = stretch_limit(&queue->key);
   return summary->latest_queue = queue;
}

static void
widen(struct summary *summary, uint64_t start, uint64_t duration)
{
   summary->origin = MIN2(summary->origin, start);
   summary->finish = MAX2(summary->finish, start + duration);
}

static void
add_busy_time(struct summary *summary, const struct gt_read_slice *slice)
{
   const uint64_t start = MAX2(slice->start, summary->filter.from);
   const uint64_t end = MIN2(slice->start + slice->duration, summary->filter.to);
   const bool starts_inside = filter_takes_time(&summary->filter, slice->start);
   if (start >= end && !starts_inside)
      return;

   struct summary_queue *queue = queue_of(summary, slice);
   queue->slice_count += starts_inside;
   busy_add(&queue->busy, start, end, slice->id);
   busy_add(&process_of(summary, slice->process)->busy, start, end, slice->id);

   summary->first_ns = MIN2(summary->first_ns, start);
   summary->last_ns = MAX2(summary->last_ns, end);
}

static void
add_work(struct summary *summary, const struct gt_read_slice *slice)
{
   struct tally *tally = is_container(slice->stage) ? &summary->containers : &summary->work;
   struct summary_work *work = tally_get_or_others(tally, slice->stage, slice->name, sizeof(*work));

   if (slice->untimed) {
      work->untimed++;
      return;
   }

   distribution_add(&work->times, &summary->pool, slice->duration);
   work->approximate |= slice->approximate;
   if (!work->launch_varies) {
      const struct gt_read_launch launch = gt_read_launch(slice);
      work->launch_varies =
         work->times.count > 1 && memcmp(&launch, &work->launch, sizeof(launch)) != 0;
      work->launch = launch;
   }
   if (slice->bytes) {
      work->bytes = add_counts(work->bytes, slice->bytes);
      work->ns_with_bytes = add_counts(work->ns_with_bytes, slice->duration);
   }
}

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   struct summary *summary = data;
   const struct filter *filter = &summary->filter;

   summary->slice_count++;
   widen(summary, slice->start, slice->duration);
   if (!filter_takes_queue(filter, slice))
      return;

   if (occupies_queue(slice))
      add_busy_time(summary, slice);
   if (!filter_takes_time(filter, slice->start) || !filter_takes_name(filter, slice->name))
      return;

   if (slice->unfinished) {
      struct summary_missing *row =
         tally_get_or_others(&summary->unfinished, slice->stage, slice->name, sizeof(*row));
      row->count++;
   } else {
      add_work(summary, slice);
   }
}

static bool
takes_span(struct summary *summary, const struct gt_read_span *span)
{
   widen(summary, span->start, span->duration);
   return filter_takes_time(&summary->filter, span->start) &&
          filter_takes_process(&summary->filter, span->process);
}

static void
add_call(void *data, const struct gt_read_span *call)
{
   struct summary *summary = data;

   if (takes_span(summary, call) && filter_takes_name(&summary->filter, call->name)) {
      struct summary_work *work =
         tally_get_or_others(&summary->calls, 0, call->name, sizeof(*work));
      distribution_add(&work->times, &summary->pool, call->duration);
   }
}

static void
add_frame(void *data, const struct gt_read_span *span)
{
   struct summary *summary = data;
   if (!takes_span(summary, span))
      return;

   struct summary_process *process = process_of(summary, span->process);
   struct summary_frame frame = {span->number, span->start, span->duration};

   distribution_add(&process->frame_times, &summary->pool, frame.duration);
   for (unsigned i = 0; i < WORST_FRAMES; i++) {
      const struct summary_frame held = process->worst_frames[i];
      if (frame.duration > held.duration) {
         process->worst_frames[i] = frame;
         frame = held;
      }
   }
}

static void
add_process(void *data, const struct gt_read_process *process)
{
   if (filter_takes_process(&((struct summary *)data)->filter, process))
      process_of(data, process);
}

static void
replace(char **text, const char *with)
{
   free(*text);
   *text = format("%s", with);
}

static void
add_clock(void *data, const struct gt_read_clock *clock)
{
   struct summary *summary = data;
   const uint64_t gpu = (uint64_t)clock->machine.id << 32 | (uint32_t)clock->gpu;
   struct summary_device *device =
      tally_get_within(&summary->devices, gpu, clock->device, sizeof(*device));

   /* That one process had no times says nothing of the others'. */
   if (device &&
       (!device->method || strncmp(clock->method, GT_NO_CLOCK, strlen(GT_NO_CLOCK)) != 0)) {
      device->machine = machine_name(summary, clock->machine);
      replace(&device->api, clock->api);
      replace(&device->driver, clock->driver);
      replace(&device->method, clock->method);
      device->error_ns = MAX2(device->error_ns, clock->error_ns);
   }
}

static void
add_loss(void *data, const struct gt_read_loss *loss)
{
   struct summary_missing *row =
      tally_get_or_others(&((struct summary *)data)->losses, 0, loss->text, sizeof(*row));

   row->count = add_counts(row->count, loss->count);
   replace(&row->reason, loss->reason);
}

static void
add_note(void *data, const char *text)
{
   tally_get_or_others(&((struct summary *)data)->notes, 0, text, sizeof(struct row_key));
}

static void
add_instant(void *data, const struct gt_read_instant *instant)
{
   struct summary *summary = data;
   stalls_add_event(&summary->stalls, &summary->filter, instant);
}

/* A run that ends in a hang has no later event than the last look at it. */
static void
include_stalls(struct summary *summary)
{
   stalls_settle(&summary->stalls, &summary->filter);
   gt_array_foreach(row, &summary->stalls.queues.rows) {
      const struct stalled_queue *queue = *row;

      if (queue->work.count)
         summary->finish = MAX2(summary->finish, MIN2(queue->seen_at, summary->filter.excerpt.to));
   }
}

static int
compare_cost(const void *left, const void *right)
{
   const struct summary_work *a = left, *b = right;

   if (a->times.total != b->times.total)
      return a->times.total > b->times.total ? -1 : 1;
   return a->key.kind != b->key.kind ? (int)a->key.kind - (int)b->key.kind
                                     : strcmp(a->key.name, b->key.name);
}

static int
compare_busy(const void *left, const void *right)
{
   const uint64_t a = ((const struct summary_queue *)left)->busy_ns;
   const uint64_t b = ((const struct summary_queue *)right)->busy_ns;
   return (a < b) - (a > b);
}

bool
summary_init_from(struct summary *summary, const struct input *input,
                  const struct source_options *options)
{
   static const struct gt_trace_visitor visitor = {
      .process = add_process,
      .slice = add_slice,
      .call = add_call,
      .frame = add_frame,
      .clock = add_clock,
      .loss = add_loss,
      .note = add_note,
      .instant = add_instant,
   };

   *summary = (struct summary){
      .work.max_size = WORK_BYTES,
      .containers.max_size = CONTAINER_BYTES,
      .calls.max_size = SMALL_TALLY_BYTES,
      .queues.max_size = QUEUE_BYTES,
      .processes.max_size = PROCESS_BYTES,
      .devices.max_size = SMALL_TALLY_BYTES,
      .losses.max_size = SMALL_TALLY_BYTES,
      .unfinished.max_size = SMALL_TALLY_BYTES,
      .notes.max_size = SMALL_TALLY_BYTES,
      .origin = UINT64_MAX,
      .first_ns = UINT64_MAX,
   };
   if (!filter_init(&summary->filter, input, options) ||
       !gt_trace_read_from(input, &visitor, summary, &summary->file)) {
      summary_finish(summary);
      return false;
   }

   if (gt_is_excerpt(summary->filter.excerpt)) {
      summary->origin = summary->filter.excerpt.from;
      summary->finish = summary->filter.excerpt.to;
   }
   include_stalls(summary);
   summary->origin = MIN2(summary->origin, summary->finish);
   summary->first_ns = MIN2(summary->first_ns, summary->last_ns);
   gt_array_foreach(row, &summary->queues.rows) {
      struct summary_queue *queue = *row;
      queue->busy_ns = busy_total(&queue->busy);
      summary->busy_ns = add_counts(summary->busy_ns, queue->busy_ns);
   }

   tally_sort(&summary->queues, compare_busy);
   tally_sort(&summary->work, compare_cost);
   tally_sort(&summary->containers, compare_cost);
   tally_sort(&summary->calls, compare_cost);
   return true;
}

bool
summary_init(struct summary *summary, const char *path)
{
   static const struct source_options everything = {.to_ns = UINT64_MAX};
   struct input input;

   if (!input_open(&input, path))
      return false;

   const bool read = summary_init_from(summary, &input, &everything);
   input_close(&input);
   return read;
}

static void
finish_queue(void *row)
{
   busy_finish(&((struct summary_queue *)row)->busy);
}

static void
finish_process(void *row)
{
   busy_finish(&((struct summary_process *)row)->busy);
}

static void
finish_device(void *row)
{
   struct summary_device *device = row;

   free(device->api);
   free(device->driver);
   free(device->method);
}

static void
finish_loss(void *row)
{
   free(((struct summary_missing *)row)->reason);
}

void
summary_finish(struct summary *summary)
{
   stalls_finish(&summary->stalls);
   bin_pool_finish(&summary->pool);
   tally_finish(&summary->work, NULL);
   tally_finish(&summary->containers, NULL);
   tally_finish(&summary->calls, NULL);
   tally_finish(&summary->queues, finish_queue);
   tally_finish(&summary->processes, finish_process);
   tally_finish(&summary->devices, finish_device);
   tally_finish(&summary->losses, finish_loss);
   tally_finish(&summary->unfinished, NULL);
   tally_finish(&summary->notes, NULL);
   tally_finish(&summary->machines, NULL);
}
