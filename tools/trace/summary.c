/* SPDX-License-Identifier: MIT */
#include "trace/summary.h"

#include "formats/trace/reader.h"
#include "tool.h"
#include "trace/split.h"

/* About 60,000 names of work, 30,000 of containers, and 2,000 queues or processes. */
#define WORK_BYTES (16u << 20)
#define CONTAINER_BYTES (9u << 20)
#define SMALL_TALLY_BYTES (1u << 20)
#define PROCESS_BYTES (1792u << 10)
#define QUEUE_BYTES (464u << 10)
#define SPLIT_TEXT_BYTES (2u << 20)
#define WINDOW_BYTES (2u << 20)

/* Work and containers share WORK_BYTES, and the frames get what they leave of this. */
#define NAME_AND_FRAME_BYTES (18u << 20)

#define MAX_QUEUE_STRETCHES (9 * BUSY_MAX_LIMIT) /* 4.5 MiB */
#define MAX_FIRST_USES 8192
#define MAX_INDEXED_FRAMES (1u << 20)

static const char *
machine_name(struct summary *summary, struct gt_read_machine machine)
{
   if (!machine.name)
      return NULL;

   const struct row_key *row = tally_get(&summary->machines, 0, machine.name, sizeof(*row));
   return row->name;
}

static bool
is_latest(const struct summary *summary, const struct gt_read_process *process)
{
   const struct summary_process *latest = summary->latest_process;
   return latest && latest->key.kind == process->sequence && latest->pid == process->pid;
}

static struct summary_process *
switch_process(struct summary *summary, const struct gt_read_process *from)
{
   struct summary_process *process =
      tally_get_within(&summary->processes, from->sequence, from->name, sizeof(*process));
   if (!process) {
      process = tally_get(&summary->processes, 0, TALLY_OTHERS, sizeof(*process));
      memcpy(process->name_and_pid, TALLY_OTHERS, sizeof(TALLY_OTHERS));
   } else {
      process->pid = from->pid;
      snprintf(process->name_and_pid, sizeof(process->name_and_pid), "%.*s %u",
               (int)gt_text_prefix(from->name, 80), from->name, from->pid);
      process->machine = machine_name(summary, from->machine);
   }

   process->busy.limit = stretch_limit(&process->key);
   process->frames.max_waiting = stretch_limit(&process->key);
   conduct_set_limits(&process->conduct, process->key.index);
   return summary->latest_process = process;
}

static inline struct summary_process *
process_of(struct summary *summary, const struct gt_read_process *from)
{
   return likely(is_latest(summary, from)) ? summary->latest_process
                                           : switch_process(summary, from);
}

struct summary_process *
summary_find_process(struct summary *summary, const struct gt_read_process *process)
{
   if (is_latest(summary, process))
      return summary->latest_process;

   struct summary_process *found =
      tally_find(&summary->processes, process->sequence, process->name);
   return found ? summary->latest_process = found : NULL;
}

static uint32_t
queue_limit(const struct summary *summary, const struct summary_queue *queue)
{
   return MAX2(stretch_limit(&queue->key) >> summary->queue_halvings, BUSY_LEAST_LIMIT);
}

static inline struct summary_queue *
queue_of(struct summary *summary, const struct gt_read_slice *slice)
{
   const struct gt_read_machine machine = slice->process->machine;
   struct summary_queue *queue = tally_recall(&summary->queues, &summary->queue_memo, machine.id,
                                              slice->queue, sizeof(*queue));

   if (machine.name && !queue->machine)
      queue->machine = machine_name(summary, machine);
   if (!queue->busy.limit)
      queue->busy.limit = queue_limit(summary, queue);
   return queue;
}

static bool
may_halve_queue_limits(const struct summary *summary)
{
   return BUSY_MAX_LIMIT >> summary->queue_halvings > BUSY_LEAST_LIMIT;
}

static GT_COLD void
halve_queue_limits(struct summary *summary)
{
   summary->queue_halvings++;
   summary->queue_stretches = 0;
   gt_array_foreach(row, &summary->queues.rows) {
      struct summary_queue *queue = *row;

      busy_shrink(&queue->busy, queue_limit(summary, queue));
      summary->queue_stretches += queue->busy.stretches.capacity;
   }
}

static void
widen(struct summary *summary, uint64_t start, uint64_t duration)
{
   summary->origin = MIN2(summary->origin, start);
   summary->finish = MAX2(summary->finish, start + duration);
}

/* Work */

static void
occupy_queue(struct summary *summary, struct summary_queue *queue, struct gt_time_range time)
{
   const uint32_t room = queue->busy.stretches.capacity;

   busy_add(&queue->busy, time.from, time.to, 0);
   summary->queue_stretches += queue->busy.stretches.capacity - room;
   if (unlikely(summary->queue_stretches > MAX_QUEUE_STRETCHES) && may_halve_queue_limits(summary))
      halve_queue_limits(summary);
}

static void
add_busy_time(struct summary *summary, const struct gt_read_slice *slice)
{
   struct gt_time_range time;
   if (!filter_clip(&summary->filter, slice->start, slice->duration, &time))
      return;

   struct summary_queue *queue = queue_of(summary, slice);
   struct summary_process *process = process_of(summary, slice->process);

   queue->slice_count += time.from == slice->start;
   if (slice->stage != GT_STAGE_COMMAND_BUFFER && slice->stage != GT_STAGE_DRAW)
      queue->work_ns = add_counts(queue->work_ns, time.to - time.from);
   occupy_queue(summary, queue, time);
   busy_add(&process->busy, time.from, time.to, slice->id);
   conduct_add_slice(&process->conduct, slice, time);

   summary->first_ns = MIN2(summary->first_ns, time.from);
   summary->last_ns = MAX2(summary->last_ns, time.to);
}

static bool
may_compile(enum gt_stage stage)
{
   return stage >= GT_STAGE_PASS && stage <= GT_STAGE_KERNEL;
}

static GT_COLD void
count_name_bytes(struct summary *summary)
{
   struct tally *const tallies[] = {&summary->work, &summary->containers, &summary->split_work,
                                    &summary->split_containers};

   summary->name_bytes = 0;
   for (unsigned i = 0; i < ARRAY_SIZE(tallies); i++)
      summary->name_bytes += tallies[i]->size;
   for (unsigned i = 0; i < ARRAY_SIZE(tallies) && summary->name_bytes >= WORK_BYTES; i++)
      tallies[i]->max_size = SMALL_TALLY_BYTES;
}

static void
count_execution(struct summary *summary, struct summary_work *work,
                const struct gt_read_slice *slice, const struct gt_read_launch *launch)
{
   if (!work->times.count && !work->untimed)
      count_name_bytes(summary);

   work->stage = slice->stage;
   if (slice->untimed) {
      work->untimed++;
      return;
   }

   distribution_add(&work->times, &summary->pool, slice->duration);
   work->approximate |= slice->approximate;
   work->launch_varies |=
      work->times.count > 1 && memcmp(launch, &work->launch, sizeof(*launch)) != 0;
   work->launch = *launch;
   if (slice->bytes) {
      work->bytes = add_counts(work->bytes, slice->bytes);
      work->ns_with_bytes = add_counts(work->ns_with_bytes, slice->duration);
   }
}

static bool
is_counted(const struct filter *filter, const struct gt_read_slice *slice)
{
   return filter_takes_time(filter, slice->start) && filter_takes_name(filter, slice->name);
}

/* `text` may be NULL. */
static void
add_split_work(void *data, const struct gt_read_slice *slice, const char *text)
{
   struct summary *summary = data;
   if (!is_counted(&summary->filter, slice))
      return;

   const struct row_key *split =
      text ? tally_get_or_others(&summary->split_texts, 0, text, sizeof(*split)) : NULL;
   const uint64_t kind = slice->stage + (split ? split->index + 1ull : 0) * GT_STAGE_COUNT;
   const struct gt_read_launch launch = gt_read_launch(slice);
   struct tally *tally =
      is_container(slice->stage) ? &summary->split_containers : &summary->split_work;
   struct summary_work *work = tally_get_within(tally, kind, slice->name, sizeof(*work));

   if (work)
      work->split = split ? split->name : NULL;
   else
      work = tally_get(tally, slice->stage, TALLY_OTHERS, sizeof(*work));
   count_execution(summary, work, slice, &launch);
}

/* Each process compiles for itself, and a trace has the processes one after the other. */
static void
settle_earlier_process(struct summary_work *work, const struct summary_process *process)
{
   const struct conduct *conduct = work->first_use->conduct;

   if (conduct &&
       container_of(conduct, struct summary_process, conduct)->key.index < process->key.index)
      work->first_use_ns += first_use_settle(work->first_use, work->stage);
}

static void
add_work(struct summary *summary, const struct gt_read_slice *slice, uint64_t idle_since)
{
   struct tally *tally = is_container(slice->stage) ? &summary->containers : &summary->work;
   struct summary_work *work =
      slice->has_loose_name
         ? tally_get_or_others(tally, slice->stage, slice->name, sizeof(*work))
         : tally_recall(tally, &summary->work_memo, slice->stage, slice->name, sizeof(*work));
   const struct gt_read_launch launch = gt_read_launch(slice);

   count_execution(summary, work, slice, &launch);
   if (slice->untimed || is_container(slice->stage))
      return;

   struct summary_process *process = process_of(summary, slice->process);
   if (work->times.count == 1 && may_compile(slice->stage) && summary->pacing.has_start &&
       work->key.index < MAX_FIRST_USES)
      work->first_use = allocate(sizeof(*work->first_use));
   if (work->first_use) {
      settle_earlier_process(work, process);
      first_use_add(work->first_use, &process->conduct, slice, &launch, idle_since);
   }

   struct slow_execution *slow = ranking_offer(&summary->slowest, slice->duration, sizeof(*slow));
   if (slow)
      *slow = (struct slow_execution){
         .rank = slow->rank,
         .work = work,
         .queue = queue_of(summary, slice),
         .process = process,
         .start = slice->start,
         .origin = origin_of_slice(slice),
         .launch = launch,
         .is_first = work->times.count == 1 && summary->pacing.has_start,
      };
}

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   struct summary *summary = data;
   const struct work_split *split = summary->filter.options->split;
   uint64_t idle_since = 0;

   summary->slice_count++;
   summary->has_work_with_stack |= slice->stack != 0;
   widen(summary, slice->start, slice->duration);
   if (!filter_takes_queue(&summary->filter, slice))
      return;

   labels_preview(&summary->labels, slice);
   if (occupies_queue(slice)) {
      idle_since = busy_until(&process_of(summary, slice->process)->busy);
      add_busy_time(summary, slice);
   }
   if (!is_counted(&summary->filter, slice))
      return;

   if (slice->unfinished) {
      struct summary_missing *row =
         tally_get_or_others(&summary->unfinished, slice->stage, slice->name, sizeof(*row));
      row->count++;
      return;
   }

   add_work(summary, slice, idle_since);
   if (split && split->text_of) {
      char room[GT_READ_MAX_TEXT];
      add_split_work(summary, slice, split->text_of(slice, &summary->callstacks, room));
   }
   if (slice->has_invocations)
      shader_list_add_invocations(&summary->shaders, slice);
}

/* The host */

static bool
takes_span(struct summary *summary, const struct gt_read_span *span)
{
   widen(summary, span->start, span->duration);
   return filter_takes_process(&summary->filter, span->process);
}

/* Returns its role, which a row remembers since that is slow to work out. */
static enum call_role
count_call(struct summary *summary, const struct gt_read_span *call)
{
   if (!filter_takes_time(&summary->filter, call->start) ||
       !filter_takes_name(&summary->filter, call->name))
      return role_of_call(call->name);

   struct summary_calls *calls =
      tally_recall(&summary->calls, &summary->call_memo, 0, call->name, sizeof(*calls));
   if (!calls->times.count || summary->calls.overflowed)
      calls->role = role_of_call(call->name);
   distribution_add(&calls->times, &summary->pool, call->duration);
   return calls->role;
}

static void
add_call(void *data, const struct gt_read_span *call)
{
   struct summary *summary = data;
   struct gt_time_range time;

   if (!takes_span(summary, call))
      return;

   if (filter_clip(&summary->filter, call->start, call->duration, &time))
      conduct_add_call(&process_of(summary, call->process)->conduct, call,
                       count_call(summary, call), time);

   struct summary_process *process =
      call->submission ? summary_find_process(summary, call->process) : NULL;
   if (process)
      frame_index_add_call(&process->frames, call);
}

static bool
may_index_frame(const struct summary *summary)
{
   const size_t room =
      MAX2(excess_of(NAME_AND_FRAME_BYTES, summary->name_bytes), SMALL_TALLY_BYTES);

   return summary->indexed_frames < MIN2(room / sizeof(struct indexed_frame), MAX_INDEXED_FRAMES);
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   struct summary *summary = data;
   struct gt_time_range time;

   if (!takes_span(summary, frame))
      return;

   struct summary_process *process = process_of(summary, frame->process);
   const uint64_t wanted = summary->filter.options->frame;

   if (may_index_frame(summary) || (wanted && frame->number == wanted)) {
      frame_index_add_frame(&process->frames, frame);
      summary->indexed_frames++;
   } else {
      summary->has_unindexed_frames = true;
   }

   if (filter_clip(&summary->filter, frame->start, frame->duration, &time))
      conduct_widen(&process->conduct, time);
   if (filter_takes_time(&summary->filter, frame->start))
      pacing_add_frame(&summary->pacing, process, frame);
}

static void
add_counter(void *data, const struct gt_read_counter *counter)
{
   struct summary *summary = data;

   if (filter_takes_process(&summary->filter, counter->process))
      gauges_add_counter(&summary->gauges, process_of(summary, counter->process), counter);
}

/* The recording */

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
   if (!filter_takes_process(&summary->filter, instant->process))
      return;

   callstacks_add_event(&summary->callstacks, instant);
   shader_list_add_event(&summary->shaders, &summary->callstacks, instant);
   if (strcmp(instant->name, GT_EVENT_ALLOCATIONS) == 0 &&
       filter_takes_time(&summary->filter, instant->time))
      gauges_add_allocations(&summary->gauges, process_of(summary, instant->process), instant);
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

/* The end */

static int
compare_costs(const struct row_key *a, uint64_t a_ns, const struct row_key *b, uint64_t b_ns)
{
   if (a_ns != b_ns)
      return order_of(b_ns, a_ns);
   return a->kind != b->kind ? order_of(a->kind, b->kind) : strcmp(a->name, b->name);
}

static int
compare_work(const void *left, const void *right)
{
   const struct summary_work *a = left, *b = right;
   return compare_costs(&a->key, a->times.total, &b->key, b->times.total);
}

static int
compare_calls(const void *left, const void *right)
{
   const struct summary_calls *a = left, *b = right;
   return compare_costs(&a->key, a->times.total, &b->key, b->times.total);
}

static int
compare_busy(const void *left, const void *right)
{
   const struct summary_queue *a = left, *b = right;
   return order_of(b->busy_ns, a->busy_ns);
}

static void
settle(struct summary *summary)
{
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
      busy_finish(&queue->busy);
      summary->busy_ns = add_counts(summary->busy_ns, queue->busy_ns);
      summary->outside_work_ns =
         add_counts(summary->outside_work_ns, excess_of(queue->busy_ns, queue->work_ns));
   }
   gt_array_foreach(row, &summary->work.rows) {
      struct summary_work *work = *row;

      if (work->first_use)
         work->first_use_ns += first_use_settle(work->first_use, work->stage);
   }

   pacing_settle(&summary->pacing);
   gauges_settle(&summary->gauges);
   ranking_settle(&summary->slowest);
   gt_array_foreach(row, &summary->processes.rows)
      conduct_settle(&((struct summary_process *)*row)->conduct);

   tally_sort(&summary->queues, compare_busy);
   tally_sort(&summary->work, compare_work);
   tally_sort(&summary->containers, compare_work);
   tally_sort(&summary->calls, compare_calls);
}

static void
set_limits(struct summary *summary, const struct source_options *options)
{
   *summary = (struct summary){
      .work.max_size = WORK_BYTES,
      .containers.max_size = CONTAINER_BYTES,
      .split_work.max_size = CONTAINER_BYTES,
      .split_containers.max_size = SMALL_TALLY_BYTES,
      .split_texts.max_size = SPLIT_TEXT_BYTES,
      .calls.max_size = SMALL_TALLY_BYTES,
      .queues.max_size = QUEUE_BYTES,
      .processes.max_size = PROCESS_BYTES,
      .devices.max_size = SMALL_TALLY_BYTES,
      .losses.max_size = SMALL_TALLY_BYTES,
      .unfinished.max_size = SMALL_TALLY_BYTES,
      .notes.max_size = SMALL_TALLY_BYTES,
      .pacing.windows.max_size = WINDOW_BYTES,
      .pacing.worst.room = longest_wanted(options, WORST_FRAMES),
      .pacing.stutters.room = longest_wanted(options, LONGEST_EVENTS),
      .slowest.room = longest_wanted(options, LONGEST_EVENTS),
      .origin = UINT64_MAX,
      .first_ns = UINT64_MAX,
   };
}

bool
summary_init_with_frames(struct summary *summary, const struct input *input,
                         const struct source_options *options,
                         void (*visit)(void *data, const struct judged_frame *frame), void *data)
{
   static const struct gt_trace_visitor visitor = {
      .process = add_process,
      .slice = add_slice,
      .call = add_call,
      .frame = add_frame,
      .counter = add_counter,
      .clock = add_clock,
      .loss = add_loss,
      .note = add_note,
      .instant = add_instant,
   };

   set_limits(summary, options);
   if (!filter_init(&summary->filter, input, options))
      return false;

   summary->pacing.pool = &summary->pool;
   summary->pacing.has_start = !options->from_ns && !gt_is_excerpt(summary->filter.excerpt);
   summary->pacing.visit = visit;
   summary->pacing.data = data;
   gauges_init(&summary->gauges, &summary->filter);
   labels_init(&summary->labels, &summary->filter,
               options->split && !options->split->text_of ? add_split_work : NULL, summary);

   if (!gt_trace_read_outlining(input, &visitor, summary, &summary->file, &summary->outline)) {
      summary_finish(summary);
      return false;
   }
   settle(summary);
   return true;
}

bool
summary_init_from(struct summary *summary, const struct input *input,
                  const struct source_options *options)
{
   return summary_init_with_frames(summary, input, options, NULL, NULL);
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

/* The second pass */

bool
summary_needs_revisit(const struct summary *summary)
{
   gt_array_foreach(row, &summary->processes.rows) {
      if (frame_index_needs_second_pass(&((const struct summary_process *)*row)->frames))
         return true;
   }
   return summary->labels.needs_second_pass;
}

void
summary_revisit_slice(struct summary *summary, const struct gt_read_slice *slice)
{
   labels_add(&summary->labels, slice);
}

void
summary_revisit_call(struct summary *summary, const struct gt_read_span *call)
{
   struct summary_process *process =
      call->submission ? summary_find_process(summary, call->process) : NULL;

   if (process)
      frame_index_revisit_call(&process->frames, call);
}

void
summary_settle_revisit(struct summary *summary)
{
   labels_settle(&summary->labels);
   gt_array_foreach(row, &summary->processes.rows)
      frame_index_settle(&((struct summary_process *)*row)->frames);
   tally_sort(&summary->split_work, compare_work);
   tally_sort(&summary->split_containers, compare_work);
}

static void
finish_work(void *row)
{
   free(((struct summary_work *)row)->first_use);
}

static void
finish_queue(void *row)
{
   busy_finish(&((struct summary_queue *)row)->busy);
}

static void
finish_process(void *row)
{
   struct summary_process *process = row;

   busy_finish(&process->busy);
   conduct_finish(&process->conduct);
   frame_index_finish(&process->frames);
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
   gt_trace_outline_finish(&summary->outline);
   stalls_finish(&summary->stalls);
   bin_pool_finish(&summary->pool);
   pacing_finish(&summary->pacing);
   gauges_finish(&summary->gauges);
   callstacks_finish(&summary->callstacks);
   shader_list_finish(&summary->shaders);
   labels_finish(&summary->labels);
   ranking_finish(&summary->slowest);
   tally_finish(&summary->split_work, NULL);
   tally_finish(&summary->split_containers, NULL);
   tally_finish(&summary->split_texts, NULL);
   tally_finish(&summary->work, finish_work);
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
