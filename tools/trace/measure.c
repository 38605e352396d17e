/* SPDX-License-Identifier: MIT */
#include "trace/measure.h"

#include <string.h>

#include "analysis/costs.h"
#include "analysis/match.h"
#include "formats/trace/reader.h"
#include "tool.h"
#include "trace/cores.h"
#include "trace/shaders.h"
#include "trace/split.h"
#include "trace/summary.h"
#include "util/hash.h"
#include "util/software.h"

#define TALLY_BYTES (512u << 10)

/* Formatting a size takes longer than all else that is done with a slice. The kind is its hash. */
struct known_size {
   struct row_key key;
   char *text; /* or NULL */
   bool is_set;
};

/* The kind is its machine's id. */
struct measured_queue {
   struct row_key key;
   struct busy busy;
};

/* The memory of one device in one process. The kind is its track. */
struct measured_memory {
   struct row_key key;
   uint64_t peak;
   uint64_t earlier, earlier_time; /* the last value before the filter's range */
};

struct trace_measurement {
   struct filter filter;
   struct costs *costs;
   struct callstacks callstacks;
   struct shader_list shaders;
   struct tally sizes, queues, memories;
   uint64_t lost;

   bool is_software;
   struct core_meter cores;
};

/* Work */

static const char *
find_size(struct tally *sizes, const struct gt_read_slice *slice, char room[GT_READ_MAX_TEXT])
{
   const struct gt_read_launch launch = gt_read_launch(slice);
   uint64_t hash = gt_hash(GT_HASH_START, &launch, sizeof(launch));

   hash = gt_hash(hash, &slice->bytes, sizeof(slice->bytes));
   if (slice->stage == GT_STAGE_KERNEL && gt_read_extra(slice, "global_size", room))
      hash = gt_hash(hash, room, strlen(room));

   struct known_size *size = tally_get_within(sizes, hash, slice->variant, sizeof(*size));
   if (size && size->is_set)
      return size->text;

   const char *text = size_of_slice(slice, room);
   if (size) {
      size->text = text ? format("%s", text) : NULL;
      size->is_set = true;
   }
   return text;
}

static void
add_execution(struct trace_measurement *measurement, const struct gt_read_slice *slice)
{
   char room[GT_READ_MAX_TEXT];
   struct costed_execution execution = {
      .group = gt_stage_name(slice->stage),
      .name = slice->name,
      .unit = "ns",
      .cost = slice->duration,
      .is_container = is_container(slice->stage),
      .size = find_size(&measurement->sizes, slice, room),
      .may_be_numbered = !find_shader_hash(slice->name),
      .process = slice->process->sequence,
   };

   if (!execution.may_be_numbered) {
      const struct named_stack *stack =
         callstacks_find(&measurement->callstacks, slice->process->sequence, slice->stack);

      execution.hint = shader_list_hint(&measurement->shaders, slice->name);
      execution.caller = stack ? stack->caller : NULL;
   }
   costs_add_execution(measurement->costs, &execution);
}

static void
add_busy_time(struct trace_measurement *measurement, const struct gt_read_slice *slice)
{
   struct gt_time_range time;
   if (!filter_clip(&measurement->filter, slice->start, slice->duration, &time))
      return;

   struct measured_queue *queue = tally_get_or_others(
      &measurement->queues, slice->process->machine.id, slice->queue, sizeof(*queue));

   queue->busy.limit = stretch_limit(&queue->key);
   busy_add(&queue->busy, time.from, time.to, slice->id);
}

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   struct trace_measurement *measurement = data;
   const struct filter *filter = &measurement->filter;
   char pstate[GT_READ_MAX_TEXT];

   /* A thread trace pins the clocks, for the work around it too. */
   if (slice->stage == GT_STAGE_OTHER && gt_read_extra(slice, "pstate", pstate))
      costs_add_setting(measurement->costs, "pstate", pstate);
   if (measurement->is_software)
      core_meter_add_slice(&measurement->cores, slice);

   if (slice->unfinished || slice->untimed || !filter_takes_queue(filter, slice) ||
       !filter_takes_name(filter, slice->name))
      return;
   if (occupies_queue(slice))
      add_busy_time(measurement, slice);
   if (filter_takes_time(filter, slice->start))
      add_execution(measurement, slice);
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   const struct trace_measurement *measurement = data;
   const struct filter *filter = &measurement->filter;
   char window[32];

   if (filter->options->queue || !filter_takes_process(filter, frame->process) ||
       !filter_takes_time(filter, frame->start) || !filter_takes_name(filter, GT_EVENT_FRAME))
      return;

   snprintf(window, sizeof(window), "swapchain %u", frame->swapchain);
   const struct costed_execution execution = {
      .group = GT_EVENT_FRAME,
      .name = GT_EVENT_FRAME,
      .unit = "ns",
      .cost = frame->duration,
      .is_container = true,
      .size = frame->swapchain ? window : NULL,
   };
   costs_add_execution(measurement->costs, &execution);
   if (frame->number != 1)
      costs_add_steady_frame(measurement->costs, frame->duration);
}

/* Memory */

static void
add_counter(void *data, const struct gt_read_counter *counter)
{
   struct trace_measurement *measurement = data;
   const struct filter *filter = &measurement->filter;
   const uint64_t bytes = MAX2(counter->value, 0);

   if (gauge_kind_of(counter->track->name) != GAUGE_MEMORY || counter->time >= filter->to ||
       !filter_takes_process(filter, counter->process))
      return;

   struct measured_memory *memory =
      tally_get_within(&measurement->memories, counter->track->uuid, "", sizeof(*memory));
   if (memory && counter->time >= filter->from) {
      memory->peak = MAX2(memory->peak, bytes);
   } else if (memory && counter->time >= memory->earlier_time) {
      memory->earlier = bytes;
      memory->earlier_time = counter->time;
   }
}

/* The recording */

static void
add_clock(void *data, const struct gt_read_clock *clock)
{
   struct trace_measurement *measurement = data;

   costs_add_setting(measurement->costs, "device", clock->device);
   costs_add_setting(measurement->costs, "driver", clock->driver);
   if (gt_is_software_device(clock->device)) {
      measurement->is_software = true;
      costs_mark_as_software(measurement->costs);
   }
}

static void
add_loss(void *data, const struct gt_read_loss *loss)
{
   struct trace_measurement *measurement = data;
   measurement->lost = add_counts(measurement->lost, loss->count);
}

static void
add_cpu_time(struct trace_measurement *measurement, const struct gt_read_instant *instant)
{
   const struct filter *filter = &measurement->filter;
   struct core_use use = core_meter_read(&measurement->cores, instant);

   use.is_of_more = filter->options->name || filter->options->queue;
   if (filter_takes_process(filter, instant->process) && filter_takes_time(filter, instant->time))
      costs_add_core_use(measurement->costs, use);
}

static void
add_instant(void *data, const struct gt_read_instant *instant)
{
   struct trace_measurement *measurement = data;

   callstacks_add_event(&measurement->callstacks, instant);
   shader_list_add_event(&measurement->shaders, &measurement->callstacks, instant);
   if (strcmp(instant->name, GT_EVENT_CPU) == 0)
      add_cpu_time(measurement, instant);
}

static void
add_totals(const struct trace_measurement *measurement)
{
   uint64_t busy_ns = 0, bytes = 0;

   gt_array_foreach(row, &measurement->queues.rows)
      busy_ns = add_counts(busy_ns, busy_total(&((struct measured_queue *)*row)->busy));
   gt_array_foreach(row, &measurement->memories.rows) {
      const struct measured_memory *memory = *row;
      bytes = add_counts(bytes, MAX2(memory->peak, memory->earlier));
   }

   if (measurement->queues.rows.count)
      costs_set_total(measurement->costs, busy_ns);
   if (measurement->memories.rows.count)
      costs_set_peak_memory(measurement->costs, bytes);
}

static void
finish_size(void *row)
{
   free(((struct known_size *)row)->text);
}

static void
finish_queue(void *row)
{
   busy_finish(&((struct measured_queue *)row)->busy);
}

static void
finish_measurement(struct trace_measurement *measurement)
{
   core_meter_finish(&measurement->cores);
   shader_list_finish(&measurement->shaders);
   callstacks_finish(&measurement->callstacks);
   tally_finish(&measurement->sizes, finish_size);
   tally_finish(&measurement->queues, finish_queue);
   tally_finish(&measurement->memories, NULL);
}

int
trace_measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   static const struct gt_trace_visitor visitor = {
      .slice = add_slice,
      .frame = add_frame,
      .counter = add_counter,
      .clock = add_clock,
      .loss = add_loss,
      .instant = add_instant,
   };
   struct trace_measurement measurement = {
      .costs = costs,
      .sizes.max_size = TALLY_BYTES,
      .queues.max_size = TALLY_BYTES,
      .memories.max_size = TALLY_BYTES,
   };
   struct gt_packets_result file;

   const bool is_read = filter_init(&measurement.filter, input, options) &&
                        gt_trace_read_from(input, &visitor, &measurement, &file);
   if (is_read)
      add_totals(&measurement);
   finish_measurement(&measurement);
   if (!is_read)
      return EXIT_UNUSABLE;

   if (measurement.lost)
      costs_add_warning(costs, "%s lacks %ju events; 'gputap report' says why", input->path,
                        (uintmax_t)measurement.lost);
   if (file.cut || file.damaged)
      costs_add_warning(costs, "%s is %s", input->path, file.damaged ? "damaged" : "cut short");
   return EXIT_SUCCESS;
}
