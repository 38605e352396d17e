/* SPDX-License-Identifier: MIT */

/*
 * What a batch gains on a device that can capture, all of it raw packets in
 * command buffers of ours. None of them drains the GPU or runs a shader.
 *
 *    [code]  [start]  time  buffer  time  buffer  time  [stop]  [code]
 *
 * The execution's slice of memory holds a word that says the code is whole,
 * then the times, then the code.
 */
#include <string.h>

#include "sqtt/marks.h"
#include "sqtt/private.h"

/* RADV splits a longer submit into jobs, and another job need not have the code resident. */
#define MAX_BUFFERS_IN_JOB 128

#define MAX_COPY_BYTES (32u << 20)

/* An execution's state: the pipelines whose code it copies out. */
struct copied_code {
   GT_ARRAY(struct pipeline_code *) pipelines;
};

struct batch_plan {
   struct execution *execution;
   struct vulkan_queue *queue;
   struct sqtt *sqtt;
   struct turn turn; /* this batch's share */
   bool failed;

   VkCommandBuffer open; /* ours, being recorded */
   struct pm4 pm4;       /* to go into it */
};

static void
flush(struct batch_plan *plan)
{
   if (plan->pm4.count && !plan->failed) {
      if (!plan->open)
         plan->open = script_open(plan->execution->script, plan->queue,
                                  VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
      plan->failed = !plan->open || !injector_write(&plan->sqtt->injector, plan->open, &plan->pm4);
   }
   plan->pm4.count = 0;
}

static void
close_ours(struct batch_plan *plan)
{
   flush(plan);
   if (plan->open)
      plan->failed |=
         plan->queue->device->vk.EndCommandBuffer(plan->open) != VK_SUCCESS ||
         !gt_array_push(&plan->execution->placed, (struct placed){plan->open, PLACED_OURS});
   plan->open = NULL;
}

static void
place(struct batch_plan *plan, VkCommandBuffer handle, uint32_t original)
{
   close_ours(plan);
   plan->failed |= !gt_array_push(&plan->execution->placed, (struct placed){handle, original});
}

static uint32_t
code_offset(const struct execution *execution)
{
   return ALIGN_UP((1 + execution->result_count) * sizeof(uint64_t), PM4_COPY_ALIGNMENT);
}

static bool
is_in_mid_capture(const struct turn *turn)
{
   return turn->capture && !turn->start && !turn->stop;
}

static struct copied_code *
code_of(const struct execution *execution)
{
   return execution->state[INSTRUMENT_THREAD_TRACE];
}

static uint32_t
code_count(const struct execution *execution)
{
   return code_of(execution) ? code_of(execution)->pipelines.count : 0;
}

static bool
take_on(struct execution *execution, struct pipeline_code *code)
{
   if (!code_begin_copy(code))
      return false;

   if (!code_of(execution))
      execution->state[INSTRUMENT_THREAD_TRACE] = calloc(1, sizeof(struct copied_code));
   if (code_of(execution) && gt_array_push(&code_of(execution)->pipelines, code))
      return true;

   code_end_copy(code, NULL);
   return false;
}

/* Takes on the pipelines that nobody has copied yet. Returns their size. */
static uint32_t
choose_code(struct batch_plan *plan)
{
   struct execution *execution = plan->execution;
   const bool may_copy = !is_in_mid_capture(&plan->turn) || gt_trace_options()->sqtt_code_inside;
   uint32_t size = 0;

   gt_array_foreach(run, &execution->runs) {
      if (!run->is_primary || !marks_in(run->recording))
         continue;

      gt_array_foreach(code, &marks_in(run->recording)->pipelines) {
         if (!may_copy) {
            if ((*code)->state == CODE_LOCATED)
               (*code)->was_passed_over = true;
         } else if (size < MAX_COPY_BYTES && take_on(execution, *code)) {
            size += code_total_size(*code);
         }
      }
   }
   return size;
}

static void
copy_code(struct batch_plan *plan)
{
   const struct execution *execution = plan->execution;
   uint64_t to = execution->script->copy.offset + code_offset(execution);

   if (execution->reading != READ_RAW || !code_count(execution))
      return;

   gt_array_foreach(code, &code_of(execution)->pipelines) {
      for (uint32_t i = 0; i < (*code)->shader_count; i++) {
         const struct amd_shader *shader = &(*code)->shaders[i];
         const uint32_t size = code_copy_size(shader);

         for (uint32_t done = 0; done < size; done += PM4_MAX_COPY) {
            pm4_copy(&plan->pm4, to + done, shader->address + done,
                     MIN2(size - done, PM4_MAX_COPY));
            flush(plan);
         }
         to += size;
      }
   }
   pm4_write_memory(&plan->pm4, execution->script->copy.offset, 1);
}

static void
prepare_reading(struct batch_plan *plan)
{
   struct execution *execution = plan->execution;
   struct vulkan_queue *queue = plan->queue;
   uint32_t buffers = 0;
   gt_array_foreach(batch, &queue->batches)
      buffers += 2 * (*batch)->handles.count + 4;

   const uint32_t code_size = buffers <= MAX_BUFFERS_IN_JOB ? choose_code(plan) : 0;

   execution->outside_result = 0;
   execution->result_count = 2 * execution->units.count;
   if (!readback_fit(&queue->readback, queue->device, &execution->script->copy,
                     (code_offset(execution) + code_size) / sizeof(uint64_t))) {
      execution_forgo(execution, GT_LOSS_MEMORY);
      return;
   }

   memset(execution->script->copy.words, 0, code_offset(execution));
   execution->script->copy.words[0] = !code_count(execution);
   execution->reading = READ_RAW;
}

static void
place_unit(struct batch_plan *plan, const struct unit *unit, uint32_t stamp)
{
   struct execution *execution = plan->execution;
   const uint64_t address = execution->script->copy.offset + (1 + stamp) * sizeof(uint64_t);
   const bool is_timed = execution->reading == READ_RAW;

   if (is_timed)
      pm4_timestamp_now(&plan->pm4, address);
   for (uint32_t i = unit->first_buffer; i < unit->end_buffer; i++)
      place(plan, execution->handles.items[i], i);

   const struct marks *marks =
      marks_in(command_buffer_of(execution->handles.items[unit->end_buffer - 1])->recording);
   if (marks && !marks->has_failed && marks->held.count) {
      plan->pm4 = marks->held;
      flush(plan);
   }

   if (is_timed) {
      pm4_timestamp_when_done(&plan->pm4, address + sizeof(uint64_t),
                              plan->sqtt->claim->scratch_address);
      execution_time_unit(execution, unit, stamp, stamp + 1);
   }
}

/* The start goes into the first batch, and the stop into the last, unless the start fell out. */
static struct turn
share_turn(struct sqtt_queue *state, const struct execution *execution, uint32_t index)
{
   const struct turn *whole = &state->turn;
   const bool starts = whole->start && index == 0;
   const bool stops = whole->stop && index == state->batch_count - 1 &&
                      (starts || !whole->start || was_carried(state->starter));

   if (starts)
      state->starter = execution;
   if (stops)
      state->stopper = execution;
   return (struct turn){whole->capture, starts ? whole->start : NULL, stops ? whole->stop : NULL};
}

enum plan
sqtt_plan(struct vulkan_queue *queue, struct execution *execution, uint32_t index)
{
   if (!sqtt_can_trace(queue->family))
      return PLAN_DECLINED;

   struct batch_plan plan = {execution, queue, sqtt_of(queue->device),
                             share_turn(sqtt_queue_of(queue), execution, index)};
   const struct turn *turn = &plan.turn;
   const bool code_comes_last = turn->stop && !turn->start;

   execution->frame = gt_frame_current();
   sqtt_stream_init(&plan.pm4, plan.sqtt, queue->family);
   execution->script = script_take_blank(queue, false);
   if (!execution->script)
      return PLAN_FAILED;

   /* Also outside the recording window, which a capture does not heed. */
   if (execution->units.count && !execution->forgone)
      prepare_reading(&plan);
   if (is_in_mid_capture(turn))
      turn->capture->code_copied_inside += code_count(execution);

   if (!code_comes_last)
      copy_code(&plan);
   if (turn->start)
      place(&plan, turn->start, PLACED_OURS);

   for (uint32_t i = 0; i < execution->units.count; i++)
      place_unit(&plan, &execution->units.items[i], 2 * i);

   if (turn->stop)
      place(&plan, turn->stop, PLACED_OURS);
   if (code_comes_last)
      copy_code(&plan);
   close_ours(&plan);
   return plan.failed ? PLAN_FAILED : PLAN_MADE;
}

void
sqtt_consume(struct execution *execution)
{
   const char *bytes =
      execution->results ? (char *)execution->script->copy.words + code_offset(execution) : NULL;

   gt_array_foreach(code, &code_of(execution)->pipelines) {
      const uint32_t size = code_total_size(*code);

      code_end_copy(*code, bytes);
      bytes = bytes ? bytes + size : NULL;
   }
   gt_array_finish(&code_of(execution)->pipelines);
   free(code_of(execution));
}
