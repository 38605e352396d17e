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

struct writer {
   struct execution *execution;
   struct queue *queue;
   struct sqtt *sqtt;
   bool failed;

   VkCommandBuffer open; /* ours, being recorded */
   struct pm4 pm4;       /* to go into it */
};

static void
flush(struct writer *writer)
{
   if (writer->pm4.count && !writer->failed) {
      if (!writer->open)
         writer->open = script_open(writer->execution->script, writer->queue,
                                    VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
      writer->failed =
         !writer->open || !injector_write(&writer->sqtt->injector, writer->open, &writer->pm4);
   }
   writer->pm4.count = 0;
}

static void
close_ours(struct writer *writer)
{
   flush(writer);
   if (writer->open)
      writer->failed |=
         writer->queue->device->vk.EndCommandBuffer(writer->open) != VK_SUCCESS ||
         !gt_array_push(&writer->execution->placed, (struct placed){writer->open, PLACED_OURS});
   writer->open = NULL;
}

static void
place(struct writer *writer, VkCommandBuffer handle, uint32_t original)
{
   close_ours(writer);
   writer->failed |= !gt_array_push(&writer->execution->placed, (struct placed){handle, original});
}

static uint32_t
code_offset(const struct execution *execution)
{
   return ALIGN_UP((1 + execution->result_count) * sizeof(uint64_t), PM4_COPY_ALIGNMENT);
}

static bool
is_in_mid_capture(const struct sqtt_turn *turn)
{
   return turn->capture && !turn->start && !turn->stop;
}

/* Takes on the pipelines that nobody has copied yet. Returns their size. */
static uint32_t
choose_code(struct execution *execution)
{
   const bool may_copy =
      !is_in_mid_capture(&execution->turn) || gt_trace_options()->sqtt_code_inside;
   uint32_t size = 0;

   gt_array_foreach(run, &execution->runs) {
      if (!run->is_primary || !run->recording->marks)
         continue;

      gt_array_foreach(code, &run->recording->marks->pipelines) {
         if (!may_copy) {
            if ((*code)->state == CODE_LOCATED)
               (*code)->was_passed_over = true;
         } else if (size < MAX_COPY_BYTES && gt_array_reserve(&execution->code, 1) &&
                    code_begin_copy(*code)) {
            execution->code.items[execution->code.count++] = *code;
            size += code_total_size(*code);
         }
      }
   }
   return size;
}

static void
copy_code(struct writer *writer)
{
   const struct execution *execution = writer->execution;
   uint64_t to = execution->script->copy.offset + code_offset(execution);

   if (execution->reading != READ_RAW || !execution->code.count)
      return;

   gt_array_foreach(code, &execution->code) {
      for (uint32_t i = 0; i < (*code)->shader_count; i++) {
         const struct amd_shader *shader = &(*code)->shaders[i];
         const uint32_t size = code_copy_size(shader);

         for (uint32_t done = 0; done < size; done += PM4_MAX_COPY) {
            pm4_copy(&writer->pm4, to + done, shader->address + done,
                     MIN2(size - done, PM4_MAX_COPY));
            flush(writer);
         }
         to += size;
      }
   }
   pm4_write_memory(&writer->pm4, execution->script->copy.offset, 1);
}

static void
prepare_reading(struct execution *execution, struct queue *queue)
{
   uint32_t buffers = 0;
   gt_array_foreach(batch, &queue->batches)
      buffers += 2 * (*batch)->handles.count + 4;

   const uint32_t code_size = buffers <= MAX_BUFFERS_IN_JOB ? choose_code(execution) : 0;

   execution->outside_result = 0;
   execution->result_count = 2 * execution->units.count;
   if (!readback_fit(&queue->readback, queue->device, &execution->script->copy,
                     (code_offset(execution) + code_size) / sizeof(uint64_t))) {
      execution_forgo(execution, GT_LOSS_MEMORY);
      return;
   }

   memset(execution->script->copy.words, 0, code_offset(execution));
   execution->script->copy.words[0] = !execution->code.count;
   execution->reading = READ_RAW;
}

static void
place_unit(struct writer *writer, const struct unit *unit, uint32_t stamp)
{
   struct execution *execution = writer->execution;
   const uint64_t address = execution->script->copy.offset + (1 + stamp) * sizeof(uint64_t);
   const bool is_timed = execution->reading == READ_RAW;

   if (is_timed)
      pm4_timestamp_now(&writer->pm4, address);
   for (uint32_t i = unit->first_buffer; i < unit->end_buffer; i++)
      place(writer, execution->handles.items[i], i);

   const struct marks *marks =
      command_buffer_of(execution->handles.items[unit->end_buffer - 1])->recording->marks;
   if (marks && !marks->has_failed && marks->held.count) {
      writer->pm4 = marks->held;
      flush(writer);
   }

   if (is_timed) {
      pm4_timestamp_when_done(&writer->pm4, address + sizeof(uint64_t),
                              writer->sqtt->claim->scratch_address);
      execution_time_unit(execution, unit, stamp, stamp + 1);
   }
}

bool
sqtt_plan(struct execution *execution, struct queue *queue)
{
   const struct sqtt_turn *turn = &execution->turn;
   const bool code_comes_last = turn->stop && !turn->start;
   struct writer writer = {execution, queue, queue->device->sqtt};

   sqtt_stream_init(&writer.pm4, writer.sqtt, queue->family);
   execution->script = script_take_blank(queue, false);
   if (!execution->script)
      return false;

   /* Also outside the recording window, which a capture does not heed. */
   if (execution->units.count && !execution->forgone)
      prepare_reading(execution, queue);
   if (is_in_mid_capture(turn))
      turn->capture->code_copied_inside += execution->code.count;

   if (!code_comes_last)
      copy_code(&writer);
   if (turn->start)
      place(&writer, turn->start, PLACED_OURS);

   for (uint32_t i = 0; i < execution->units.count; i++)
      place_unit(&writer, &execution->units.items[i], 2 * i);

   if (turn->stop)
      place(&writer, turn->stop, PLACED_OURS);
   if (code_comes_last)
      copy_code(&writer);
   close_ours(&writer);
   return !writer.failed;
}

bool
sqtt_has_results(const struct execution *execution)
{
   /* The last time is written when all the work before it is done. */
   const _Atomic uint64_t *words = (_Atomic uint64_t *)execution->script->copy.words;
   return words[execution->result_count] && words[0];
}

void
sqtt_consume(struct execution *execution)
{
   const char *bytes =
      execution->results ? (char *)execution->script->copy.words + code_offset(execution) : NULL;

   gt_array_foreach(code, &execution->code) {
      const uint32_t size = code_total_size(*code);

      code_end_copy(*code, bytes);
      bytes = bytes ? bytes + size : NULL;
   }
   execution->code.count = 0;
}
