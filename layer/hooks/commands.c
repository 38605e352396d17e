/* SPDX-License-Identifier: MIT */

/* Beginning and ending a command buffer, binding pipelines, and running secondaries. */
#include <string.h>

#include "hooks/hooks.h"
#include "recording/passes.h"

/* Begin and End */

VKAPI_ATTR VkResult VKAPI_CALL
hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   const VkResult result = buffer->device->vk.BeginCommandBuffer(handle, info);
   if (!buffer->pool)
      return result;

   recording_unref(buffer->recording);
   buffer->at.chain_room = 0;
   buffer->recording = result == VK_SUCCESS ? recording_create(buffer->pool) : NULL;
   if (!buffer->recording)
      return result;

   buffer->at = (struct position){.wants_opening = buffer->is_primary, .gap = GAP_WORK, .views = 1};

   /* Even a one-time secondary may stand twice in the primary that is submitted once. */
   buffer->recording->has_simultaneous_flag =
      info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
   buffer->recording->simultaneous =
      buffer->recording->has_simultaneous_flag &&
      !((info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) && buffer->is_primary);

   if (!buffer->is_primary) {
      buffer->at.has_program_statistics = info->pInheritanceInfo->pipelineStatistics;
      command_may_follow_pass(buffer);
   }
   instruments_call(buffer->device, buffer_begun, buffer, info->flags);

   if (!buffer->is_primary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT))
      pass_inherit(buffer, info->pInheritanceInfo);
   if (buffer->at.in_pass || !buffer->device->may_suspend)
      command_open(buffer);
   return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_EndCommandBuffer(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   command_before_boundary(buffer);
   command_untimed(buffer, GAP_EMPTY);
   if (buffer->recording && buffer->is_primary && !buffer->recording->ends_suspended)
      instruments_call(buffer->device, buffer_closing, buffer);
   if (buffer->recording) {
      instruments_call(buffer->device, buffer_ended, buffer);
      recording_end(buffer->recording, buffer->is_primary);
   }
   return buffer->device->vk.EndCommandBuffer(handle);
}

/* Pipelines */

/* `object` may be NULL. */
static void
bind(struct command_buffer *buffer, enum bind_point bind_point, const struct object *object)
{
   if (!buffer->recording || bind_point == BIND_NONE)
      return;

   struct binding *bound = &buffer->at.bound[bind_point];

   *bound = (struct binding){object_name(object)};
   if (object)
      memcpy(bound->workgroup, object->shaders.workgroup, sizeof(bound->workgroup));
   if (bind_point == BIND_GRAPHICS)
      pass_note_pipeline(buffer, bound->name);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   bind(buffer, bind_point_of(point),
        object_find(&buffer->device->objects, OBJECT_PIPELINE, (uint64_t)pipeline));
   buffer->device->vk.CmdBindPipeline(handle, point, pipeline);
}

/* Draws are named after the first of these that is bound. */
static const VkShaderStageFlagBits naming_stages[NAMING_STAGES] = {
   VK_SHADER_STAGE_FRAGMENT_BIT, VK_SHADER_STAGE_MESH_BIT_EXT, VK_SHADER_STAGE_VERTEX_BIT};

static bool
note_shader(struct command_buffer *buffer, VkShaderStageFlagBits stage, const struct object *shader)
{
   for (unsigned i = 0; i < NAMING_STAGES; i++) {
      if (stage == naming_stages[i]) {
         buffer->at.shader_names[i] = object_name(shader);
         return true;
      }
   }
   return false;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits *stages,
                       const VkShaderEXT *shaders)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   bool renames_draws = false;

   for (uint32_t i = 0; buffer->recording && i < count; i++) {
      const struct object *shader =
         object_find(&buffer->device->objects, OBJECT_SHADER, shaders ? (uint64_t)shaders[i] : 0);

      if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
         bind(buffer, BIND_COMPUTE, shader);
      renames_draws |= note_shader(buffer, stages[i], shader);
   }

   if (renames_draws) {
      struct gt_name *name = NULL;
      for (unsigned i = 0; !name && i < NAMING_STAGES; i++)
         name = buffer->at.shader_names[i];
      bind(buffer, BIND_GRAPHICS, &(struct object){.default_name = name});
   }
   buffer->device->vk.CmdBindShadersEXT(handle, count, stages, shaders);
}

/* Secondaries */

static void
add_secondary(struct command_buffer *buffer, struct recording *secondary)
{
   struct recording *recording = buffer->recording;

   if (!buffer->at.opened && secondary->resumes) {
      command_note_resume(buffer);
      buffer->at.opened = true;
   }
   command_untimed(buffer, GAP_WORK);
   command_may_follow_pass(buffer);

   if (!gt_array_reserve(&recording->entries, 1) ||
       !gt_array_push(&recording->secondaries, secondary)) {
      gt_record_loss(GT_LOSS_MEMORY, secondary->entries.count);
      return;
   }
   recording_ref(secondary);
   command_add_entry(buffer, ENTRY_SECONDARY);
   pass_note_pipeline(buffer, secondary->first_pipeline);

   if (!buffer->at.in_pass && (secondary->resumes || secondary->ends_suspended)) {
      recording->ends_suspended = buffer->at.barred = secondary->ends_suspended;
      recording->closing = STAMP_MISSING;
   }
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   command_before_boundary(buffer);
   for (uint32_t i = 0; buffer->recording && i < count; i++) {
      struct recording *secondary = command_buffer_of(secondaries[i])->recording;
      if (secondary)
         add_secondary(buffer, secondary);
      else
         gt_record_loss(GT_LOSS_MEMORY, 1);
      buffer->at.gap = GAP_WORK;
   }
   buffer->device->vk.CmdExecuteCommands(handle, count, secondaries);
}
