/* SPDX-License-Identifier: MIT */
#include "sqtt/marks.h"

#include <string.h>

#include "sqtt/private.h"

#define CALL_BIND_PIPELINE 0
#define CALL_EXECUTE_COMMANDS 34

static struct marks *
marks_of(const struct command_buffer *buffer)
{
   return marks_in(buffer->recording);
}

static void
place_now(const struct command_buffer *buffer, struct marks *marks)
{
   static atomic_bool reported;

   if (!marks->has_failed &&
       !injector_write(&sqtt_of(buffer->device)->injector, buffer->handle, &marks->held)) {
      marks->has_failed = true;
      if (!atomic_exchange(&reported, true))
         gt_message(
            "a thread-trace marker could not be placed; the rest of its command buffer has none");
   }
   marks->held.count = 0;
}

static bool
is_quiet(const struct command_buffer *buffer, const struct marks *marks)
{
   return !marks->is_closed &&
          !injector_flush_is_pending(&sqtt_of(buffer->device)->injector, buffer->handle);
}

static void
place_if_quiet(const struct command_buffer *buffer, struct marks *marks)
{
   if (is_quiet(buffer, marks))
      place_now(buffer, marks);
}

/* The stream of held markers, with room for one more. */
static struct pm4 *
hold(const struct command_buffer *buffer, struct marks *marks)
{
   if (marks->held.count + AMD_MAX_MARKER_DWORDS > PM4_MAX_DWORDS)
      place_now(buffer, marks);
   return &marks->held;
}

/* A barrier lasts until its flush, or the next barrier: they must not nest. */
static void
end_barrier(const struct command_buffer *buffer, struct marks *marks)
{
   if (marks->in_barrier)
      amd_mark_barrier_end(hold(buffer, marks), marks->id);
   marks->in_barrier = false;
}

static void
end_call(const struct command_buffer *buffer, struct marks *marks, const struct marked_call *call)
{
   if (marks->in_call)
      amd_mark_call(hold(buffer, marks), call->call, true);
   marks->in_call = false;
}

/*
 * RADV takes a placeholder anywhere, but a validating layer below us would not.
 * The hook has already moved on to the subpass that this call enters.
 */
static bool
leaves_closed(const struct command_buffer *buffer, const struct marked_call *call)
{
   return buffer->device->has_layer_below && call->kind != CALL_PASS_END && buffer->at.in_pass &&
          buffer->at.barred;
}

void
marks_before(struct command_buffer *buffer, const struct marked_call *call, const uint32_t *grid)
{
   struct marks *marks = marks_of(buffer);
   if (!marks || marks->is_closed)
      return;

   marks->in_call = call->call != NO_MARKER;
   if (marks->in_call)
      amd_mark_call(hold(buffer, marks), call->call, false);

   if (leaves_closed(buffer, call)) {
      end_barrier(buffer, marks);
      end_call(buffer, marks, call);
      place_now(buffer, marks);
      marks->is_closed = true;
   } else if (call->kind == CALL_WORK) {
      end_barrier(buffer, marks);
      amd_mark_event(hold(buffer, marks), marks->id, call->detail, marks->event_count++, grid);
      place_now(buffer, marks);
      marks->before_work =
         amd_cursor_follow(&sqtt_of(buffer->device)->injector.path, buffer->handle);
   } else if (call->kind == CALL_BARRIER) {
      end_barrier(buffer, marks);
      amd_mark_barrier_start(hold(buffer, marks), marks->id, call->detail);
      marks->in_barrier = true;
      place_if_quiet(buffer, marks);
   } else if (call->kind != CALL_STATE) {
      place_if_quiet(buffer, marks);
   }
}

/* The driver emits a pipeline's registers with the first work that follows its bind. */
static void
look_for_code(const struct command_buffer *buffer, struct marks *marks, enum bind_point bind_point)
{
   struct sqtt *sqtt = sqtt_of(buffer->device);
   struct pipeline_code *code = marks->newly_bound[bind_point];
   const struct amd_cursor before = marks->before_work,
                           after = amd_cursor_follow(&sqtt->injector.path, buffer->handle);

   if (!code || (after.dwords == before.dwords && after.used == before.used))
      return;

   marks->newly_bound[bind_point] = NULL;
   code->was_run = true;

   /* A new buffer that is longer than the old one may be its copy, and not the next in a chain. */
   if (after.dwords == before.dwords && after.used > before.used)
      code_locate(code, sqtt, after.dwords + before.used, after.used - before.used);
   else if (after.dwords != before.dwords && after.used < before.used)
      code_locate(code, sqtt, after.dwords, after.used);
}

void
marks_after(struct command_buffer *buffer, const struct marked_call *call)
{
   struct marks *marks = marks_of(buffer);
   if (!marks)
      return;

   if (call->kind == CALL_WORK && !marks->is_closed) {
      look_for_code(buffer, marks, call->bind_point);
      pm4_work_done(hold(buffer, marks), marks->is_conditional);
   }

   marks->is_closed = leaves_closed(buffer, call);
   const bool may_place = call->kind != CALL_STATE && is_quiet(buffer, marks);

   if (may_place)
      end_barrier(buffer, marks);
   end_call(buffer, marks, call);
   if (may_place)
      place_now(buffer, marks);
}

/* Begin and End */

void
marks_begin(struct command_buffer *buffer, VkCommandBufferUsageFlags usage)
{
   struct sqtt *sqtt = sqtt_of(buffer->device);
   const struct family *family = buffer->pool->family;

   if (family->timed && !buffer->pool->is_protected)
      recording_leave_unstamped(buffer->recording, GT_LOSS_THREAD_TRACE);
   if (!sqtt_can_trace(family) || buffer->pool->is_protected)
      return;

   struct marks *marks = buffer->recording->state[INSTRUMENT_THREAD_TRACE] =
      calloc(1, sizeof(*marks));
   if (!marks) {
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return;
   }

   marks->id = amd_command_buffer_id(++sqtt->buffers_begun);
   sqtt_stream_init(&marks->held, sqtt, family);
   amd_mark_buffer_start(&marks->held, marks->id, (uintptr_t)buffer->device->handle, family->index,
                         family->flags);
}

void
marks_destroy(void *state)
{
   struct marks *marks = state;

   gt_array_foreach(code, &marks->pipelines)
      code_unref(*code);
   gt_array_finish(&marks->pipelines);
   gt_array_finish(&marks->label_steps);
   free(marks);
}

VKAPI_ATTR VkResult VKAPI_CALL
mark_EndCommandBuffer(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);

   if (marks) {
      end_barrier(buffer, marks);
      amd_mark_buffer_end(hold(buffer, marks), marks->id, (uintptr_t)buffer->device->handle);

      /* No command buffer of ours can follow a secondary, or stand inside a suspended pass. */
      if (!buffer->is_primary || buffer->recording->ends_suspended || is_quiet(buffer, marks))
         place_now(buffer, marks);

      if (marks->has_failed && buffer->is_primary)
         injector_make_harmless(&sqtt_of(buffer->device)->injector, handle);
   }
   return buffer->device->below->EndCommandBuffer(handle);
}

/* Pipelines and secondaries */

VKAPI_ATTR void VKAPI_CALL
mark_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline)
{
   static const struct marked_call call = {CALL_STATE, CALL_BIND_PIPELINE};
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);
   const enum bind_point bind_point = bind_point_of(point);

   marks_before(buffer, &call, NULL);
   buffer->device->below->CmdBindPipeline(handle, point, pipeline);
   marks_after(buffer, &call);
   if (!marks || !pipeline || bind_point == BIND_NONE)
      return;

   struct pipeline_code *code =
      gt_array_reserve(&marks->pipelines, 1)
         ? code_get(sqtt_of(buffer->device), pipeline, bind_point == BIND_RAY_TRACING)
         : NULL;
   marks->newly_bound[bind_point] = code;
   if (code) {
      marks->pipelines.items[marks->pipelines.count++] = code;
      amd_mark_bind(hold(buffer, marks), marks->id, bind_point != BIND_GRAPHICS, code->hash);
   }
}

/* The next work runs shader objects, whose addresses are not the pipeline's. */
VKAPI_ATTR void VKAPI_CALL
mark_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits *stages,
                       const VkShaderEXT *shaders)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);

   if (marks)
      memset(marks->newly_bound, 0, sizeof(marks->newly_bound));
   buffer->device->below->CmdBindShadersEXT(handle, count, stages, shaders);
}

static void
adopt(struct marks *marks, const struct marks *secondary)
{
   marks->has_failed |= secondary->has_failed;

   gt_array_foreach(code, &secondary->pipelines) {
      if (gt_array_push(&marks->pipelines, *code))
         (*code)->references++;
   }
   gt_array_foreach(step, &secondary->label_steps)
      (void)gt_array_push(&marks->label_steps, *step);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries)
{
   static const struct marked_call call = {CALL_ACTION, CALL_EXECUTE_COMMANDS};
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);

   /* The driver flushes before a secondary, as before work. */
   marks_before(buffer, &call, NULL);
   if (marks && !marks->is_closed) {
      end_barrier(buffer, marks);
      place_now(buffer, marks);
   }

   for (uint32_t i = 0; marks && i < count; i++) {
      const struct marks *secondary = marks_of(command_buffer_of(secondaries[i]));
      if (secondary)
         adopt(marks, secondary);
   }
   buffer->device->below->CmdExecuteCommands(handle, count, secondaries);
   marks_after(buffer, &call);
}

/* Labels and conditions */

static const struct device_table *
mark_label(VkCommandBuffer handle, enum amd_label_kind kind, const char *text)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);

   text = text ? text : "";
   if (marks) {
      amd_mark_label(hold(buffer, marks), kind, text);
      if (buffer->at.opened)
         place_if_quiet(buffer, marks);
   }

   /* To the trigger, a label that is inserted is one that ends at once. */
   if (marks && gt_trace_options()->sqtt == GT_SQTT_LABEL) {
      if (kind != AMD_LABEL_POP)
         (void)gt_array_push(&marks->label_steps, label_push_step(text));
      if (kind != AMD_LABEL_PUSH)
         (void)gt_array_push(&marks->label_steps, LABEL_POP);
   }
   return buffer->device->below;
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   mark_label(handle, AMD_LABEL_PUSH, label->pLabelName)->CmdBeginDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdInsertDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   mark_label(handle, AMD_LABEL_INSERT, label->pLabelName)
      ->CmdInsertDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
   mark_label(handle, AMD_LABEL_POP, NULL)->CmdEndDebugUtilsLabelEXT(handle);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdDebugMarkerBeginEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker)
{
   mark_label(handle, AMD_LABEL_PUSH, marker->pMarkerName)->CmdDebugMarkerBeginEXT(handle, marker);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdDebugMarkerInsertEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker)
{
   mark_label(handle, AMD_LABEL_INSERT, marker->pMarkerName)
      ->CmdDebugMarkerInsertEXT(handle, marker);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdDebugMarkerEndEXT(VkCommandBuffer handle)
{
   mark_label(handle, AMD_LABEL_POP, NULL)->CmdDebugMarkerEndEXT(handle);
}

static const struct device_table *
set_conditional(VkCommandBuffer handle, bool is_conditional)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   struct marks *marks = marks_of(buffer);

   /* A predicated event that is still held belongs under the condition that ends here. */
   if (marks && marks->is_conditional && !marks->is_closed)
      place_now(buffer, marks);
   if (marks)
      marks->is_conditional = is_conditional;
   return buffer->device->below;
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdBeginConditionalRenderingEXT(VkCommandBuffer handle,
                                     const VkConditionalRenderingBeginInfoEXT *info)
{
   set_conditional(handle, true)->CmdBeginConditionalRenderingEXT(handle, info);
}

VKAPI_ATTR void VKAPI_CALL
mark_CmdEndConditionalRenderingEXT(VkCommandBuffer handle)
{
   set_conditional(handle, false)->CmdEndConditionalRenderingEXT(handle);
}
