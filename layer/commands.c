/* SPDX-License-Identifier: MIT */
#include "commands.h"

#include <string.h>

#include "sqtt/marks.h"

#define MAX_LABEL 512

static inline uint32_t
write_stamp(struct command_buffer *buffer, VkPipelineStageFlagBits stage, struct stamp stamp)
{
   buffer->at.gap = GAP_EMPTY;
   buffer->at.latest_stamp = stamp.number;
   buffer->device->vk.CmdWriteTimestamp(buffer->handle, stage, stamp.pool, stamp.query);
   return stamp.number;
}

static uint32_t
add_stamp(struct command_buffer *buffer, VkPipelineStageFlagBits stage)
{
   buffer->at.gap = GAP_WORK;
   if (!buffer->recording->stamped || buffer->at.barred)
      return STAMP_MISSING;

   const struct stamp stamp = recording_add_stamp(buffer->recording, buffer->at.views);
   if (stamp.number == STAMP_MISSING)
      return STAMP_MISSING;

   write_stamp(buffer, stage, stamp);
   if (buffer->at.stamps_lag && !buffer->at.in_pass)
      buffer->device->vk.CmdPipelineBarrier(buffer->handle, STARTING, ENDING, 0, 0, NULL, 0, NULL,
                                            0, NULL);
   return stamp.number;
}

/*
 * Once it has had a framebuffer, lavapipe leaves a timestamp to its rasteriser,
 * which takes it at the next flush: after the next dispatch has run. Any barrier
 * flushes, even one that orders nothing.
 */
void
command_may_follow_pass(struct command_buffer *buffer)
{
   buffer->at.stamps_lag = is_lavapipe(&buffer->device->properties);
}

/* The gap says nothing of commands that have no hook. */
static inline uint32_t
latest_stamp_within(struct command_buffer *buffer, enum gap widest)
{
   const struct device *device = buffer->device;
   const bool sees_all_work =
      !device->has_unknown_work && (!buffer->at.in_pass || device->detail == GT_DETAIL_DRAW);

   return likely(buffer->at.gap <= widest && sees_all_work) ? buffer->at.latest_stamp
                                                            : add_stamp(buffer, ENDING);
}

inline uint32_t
command_stamp_start(struct command_buffer *buffer)
{
   return latest_stamp_within(buffer, GAP_BRIEF);
}

uint32_t
command_stamp_end(struct command_buffer *buffer)
{
   return latest_stamp_within(buffer, GAP_EMPTY);
}

inline struct entry *
command_add_entry(struct command_buffer *buffer, enum entry_kind kind)
{
   if (buffer->device->detail == GT_DETAIL_SUBMIT)
      return NULL;

   struct entry *entry = gt_array_add(&buffer->recording->entries);
   if (unlikely(!entry)) {
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return NULL;
   }
   entry->kind = kind;
   return entry;
}

void
command_open(struct command_buffer *buffer)
{
   if (buffer->at.opened)
      return;

   const bool comes_first = buffer->is_primary && !buffer->recording->resumes;

   buffer->at.opened = true;
   if (buffer->at.wants_opening)
      buffer->recording->opening = add_stamp(buffer, comes_first ? STARTING : ENDING);

   /* Nothing may end at a stamp that does not wait. */
   buffer->at.gap = MAX2(buffer->at.gap, GAP_BRIEF);
}

void
command_untimed(struct command_buffer *buffer, enum gap gap)
{
   if (!buffer->recording)
      return;

   command_open(buffer);
   buffer->at.gap = MAX2(buffer->at.gap, gap);
}

static void
leave_unstamped(struct recording *recording, enum gt_loss why)
{
   recording->stamped = false;
   recording->room = 0;
   recording->why_unstamped = why;
}

void
command_note_resume(struct command_buffer *buffer)
{
   struct recording *recording = buffer->recording;

   /* It might run twice within one pass, where no reset fits in between. */
   recording->resumes = true;
   if (recording->stamped && recording->simultaneous)
      leave_unstamped(recording, GT_LOSS_SIMULTANEOUS_USE);
}

struct entry *
command_begin(struct command_buffer *buffer, enum gt_stage stage, enum bind_point bind_point,
              struct gt_name *command_name)
{
   if (unlikely(!buffer->recording))
      return NULL;
   if (unlikely(!buffer->at.opened))
      command_open(buffer);

   const bool is_wanted = !buffer->at.in_pass || buffer->device->detail == GT_DETAIL_DRAW;
   struct entry *entry = is_wanted ? command_add_entry(buffer, ENTRY_COMMAND) : NULL;
   if (!entry) {
      buffer->at.gap = GAP_WORK;
      return NULL;
   }

   const struct binding *bound = &buffer->at.bound[bind_point];
   entry->stage = stage;
   entry->has_grid = false;
   entry->name = bound->name ? bound->name : command_name;
   memcpy(entry->command.workgroup, bound->workgroup, sizeof(bound->workgroup));
   entry->stamp = command_stamp_start(buffer);

   /* Draws overlap, and tilers reorder them: the time between two stamps is not one's cost. */
   entry->approximate = buffer->at.in_pass;
   return entry;
}

void
command_end(struct command_buffer *buffer, struct entry *entry)
{
   if (!entry)
      return;

   /* Only a recording that is stamped has room. */
   struct recording *recording = buffer->recording;
   entry->command.end_stamp =
      unlikely(!recording->room || buffer->at.in_pass || buffer->at.barred || buffer->at.stamps_lag)
         ? add_stamp(buffer, ENDING)
         : write_stamp(buffer, ENDING, recording_take_next_stamp(recording));
}

/* Begin and End */

static void
choose_stamping(struct command_buffer *buffer, VkCommandBufferUsageFlags usage)
{
   struct recording *recording = buffer->recording;
   const struct device *device = buffer->device;
   const struct family *family = buffer->pool->family;
   const bool once = usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

   /* Even a one-time secondary may stand twice in the primary that is submitted once. */
   recording->has_simultaneous_flag = usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
   recording->simultaneous = recording->has_simultaneous_flag && !(once && buffer->is_primary);
   recording->read_on_host = once && device->extras.usable[EXTRA_HOST_QUERY_RESET];
   recording->stamped = true;

   /* Two executions share their queries, so a reset and a copy must fit between them. */
   const bool can_be_separated = buffer->is_primary && family->queue_count == 1 && family->can_copy;

   if (!family->timed)
      leave_unstamped(recording, family->why_untimed);
   else if (buffer->pool->is_protected)
      leave_unstamped(recording, GT_LOSS_PROTECTED);
   else if (device->sqtt)
      leave_unstamped(recording, GT_LOSS_THREAD_TRACE);
   else if (recording->simultaneous && !can_be_separated)
      leave_unstamped(recording, GT_LOSS_SIMULTANEOUS_USE);
   else if (once && !gt_window_is_near())
      leave_unstamped(recording, GT_LOSS_BEFORE_WINDOW);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   const VkResult result = buffer->device->vk.BeginCommandBuffer(handle, info);
   if (!buffer->pool)
      return result;

   recording_unref(buffer->recording);
   buffer->recording = result == VK_SUCCESS ? recording_create(buffer->pool) : NULL;
   if (!buffer->recording)
      return result;

   buffer->at = (struct position){.wants_opening = buffer->is_primary, .gap = GAP_WORK, .views = 1};
   choose_stamping(buffer, info->flags);
   if (!buffer->is_primary)
      command_may_follow_pass(buffer);
   if (unlikely(buffer->device->sqtt))
      marks_begin(buffer);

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

   command_untimed(buffer, GAP_EMPTY);
   if (buffer->recording && buffer->is_primary && !buffer->recording->ends_suspended)
      buffer->recording->closing = command_stamp_end(buffer);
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

/* Labels */

static uint32_t
label_stamp(struct command_buffer *buffer, uint32_t (*stamp)(struct command_buffer *buffer))
{
   if (buffer->at.continues_pass && buffer->device->detail != GT_DETAIL_DRAW)
      return STAMP_UNWANTED;
   if (buffer->at.opened)
      return stamp(buffer);

   buffer->at.wants_opening = true;
   return STAMP_OPENING;
}

static void
begin_label(struct command_buffer *buffer, const char *text)
{
   struct recording *recording = buffer->recording;
   struct entry *entry = recording ? command_add_entry(buffer, ENTRY_LABEL_BEGIN) : NULL;
   if (!entry)
      return;

   const size_t length = text ? strnlen(text, MAX_LABEL) : 0;
   entry->label_text = UINT32_MAX;
   entry->stamp = label_stamp(buffer, command_stamp_start);

   if (length && gt_array_reserve(&recording->text, length + 1)) {
      entry->label_text = recording->text.count;
      *(char *)mempcpy(recording->text.items + recording->text.count, text, length) = '\0';
      recording->text.count += length + 1;
   }
}

static void
end_label(struct command_buffer *buffer)
{
   struct entry *entry = buffer->recording ? command_add_entry(buffer, ENTRY_LABEL_END) : NULL;
   if (entry)
      entry->stamp = label_stamp(buffer, command_stamp_end);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   begin_label(buffer, label->pLabelName);
   buffer->device->vk.CmdBeginDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   buffer->device->vk.CmdEndDebugUtilsLabelEXT(handle);
   end_label(buffer);
}

/* The loader asks the instance for this one, and so would go round the device's markers. */
VKAPI_ATTR void VKAPI_CALL
hook_CmdInsertDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   device_of(handle)->vk.CmdInsertDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdDebugMarkerBeginEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   begin_label(buffer, marker->pMarkerName);
   buffer->device->vk.CmdDebugMarkerBeginEXT(handle, marker);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdDebugMarkerEndEXT(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   buffer->device->vk.CmdDebugMarkerEndEXT(handle);
   end_label(buffer);
}
