/* SPDX-License-Identifier: MIT */
#include "timing/timestamps.h"

#include "timing/queries.h"

static uint32_t
add_stamp(struct command_buffer *buffer, VkPipelineStageFlagBits stage)
{
   buffer->at.gap = GAP_WORK;
   buffer->at.chain_room = 0;
   if (!buffer->recording->stamped || buffer->at.barred)
      return STAMP_MISSING;

   const struct stamp stamp = recording_add_stamp(buffer->recording, buffer->at.views);
   if (stamp.number == STAMP_MISSING)
      return STAMP_MISSING;

   buffer->at.gap = GAP_EMPTY;
   buffer->at.latest_stamp = stamp.number;
   buffer->device->vk.CmdWriteTimestamp(buffer->handle, stage, stamp.pool, stamp.query);
   if (buffer->at.stamps_lag && !buffer->at.in_pass)
      buffer->device->vk.CmdPipelineBarrier(buffer->handle, STARTING, ENDING, 0, 0, NULL, 0, NULL,
                                            0, NULL);
   return stamp.number;
}

/* The gap says nothing of commands that have no hook. */
static inline uint32_t
latest_stamp_within(struct command_buffer *buffer, enum gap widest)
{
   const struct vulkan_device *device = buffer->device;
   const bool sees_all_work =
      !device->has_unknown_work && (!buffer->at.in_pass || device->detail == GT_DETAIL_DRAW);

   return likely(buffer->at.gap <= widest && sees_all_work) ? buffer->at.latest_stamp
                                                            : add_stamp(buffer, ENDING);
}

/* The stamp at which something starts or ends here. It is a new one only if it must be. */
static inline uint32_t
stamp_start(struct command_buffer *buffer)
{
   return latest_stamp_within(buffer, GAP_BRIEF);
}

static uint32_t
stamp_end(struct command_buffer *buffer)
{
   return latest_stamp_within(buffer, GAP_EMPTY);
}

static uint32_t
stamp_label(struct command_buffer *buffer, uint32_t (*stamp)(struct command_buffer *buffer))
{
   if (buffer->at.continues_pass && buffer->device->detail != GT_DETAIL_DRAW)
      return STAMP_UNWANTED;
   if (buffer->at.opened)
      return stamp(buffer);

   buffer->at.wants_opening = true;
   return STAMP_OPENING;
}

static void
choose_stamping(struct command_buffer *buffer, VkCommandBufferUsageFlags usage)
{
   struct recording *recording = buffer->recording;
   const struct family *family = buffer->pool->family;
   const bool once = usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

   recording->runs_once = once;
   recording->stamped = true;

   /* Two executions share their queries, so a reset and a copy must fit between them. */
   const bool can_be_separated = buffer->is_primary && family->queue_count == 1 && family->can_copy;

   if (!family->timed)
      recording_leave_unstamped(recording, family->why_untimed);
   else if (buffer->pool->is_protected)
      recording_leave_unstamped(recording, GT_LOSS_PROTECTED);
   else if (recording->simultaneous && !can_be_separated)
      recording_leave_unstamped(recording, GT_LOSS_SIMULTANEOUS_USE);
   else if (once && !gt_window_is_near())
      recording_leave_unstamped(recording, GT_LOSS_BEFORE_WINDOW);
}

static void
stamp_opening(struct command_buffer *buffer)
{
   const bool comes_first = buffer->is_primary && !buffer->recording->resumes;

   if (buffer->at.wants_opening)
      buffer->recording->opening = add_stamp(buffer, comes_first ? STARTING : ENDING);

   /* Nothing may end at a stamp that does not wait. */
   buffer->at.gap = MAX2(buffer->at.gap, GAP_BRIEF);
}

static void
stamp_closing(struct command_buffer *buffer)
{
   buffer->recording->closing = stamp_end(buffer);
}

/* It has an entry only so that a hang can name it. */
static inline bool
is_untimed_draw(const struct command_buffer *buffer)
{
   return unlikely(buffer->at.in_pass) && buffer->device->detail != GT_DETAIL_DRAW;
}

static void
stamp_before(struct command_buffer *buffer, struct entry *entry)
{
   entry->stamp = entry->kind == ENTRY_LABEL_BEGIN ? stamp_label(buffer, stamp_start)
                  : is_untimed_draw(buffer)        ? STAMP_UNWANTED
                                                   : stamp_start(buffer);
}

static void
stamp_after(struct command_buffer *buffer, struct entry *entry)
{
   struct recording *recording = buffer->recording;

   if (unlikely(entry->kind != ENTRY_COMMAND)) {
      entry->stamp =
         entry->kind == ENTRY_LABEL_END ? stamp_label(buffer, stamp_end) : stamp_end(buffer);
      return;
   }

   if (is_untimed_draw(buffer)) {
      entry->command.end_stamp = STAMP_UNWANTED;
      buffer->at.gap = GAP_WORK;
      return;
   }

   entry->command.end_stamp = add_stamp(buffer, ENDING);

   const bool is_only_instrument = !instruments_with(buffer->device, before_command)[1] &&
                                   !instruments_with(buffer->device, after_command)[1];
   if (is_only_instrument && buffer->at.gap == GAP_EMPTY && !buffer->at.in_pass &&
       !buffer->at.stamps_lag)
      buffer->at.chain_room =
         MIN2(recording->room, recording->entries.capacity - recording->entries.count);
}

static enum plan
plan_batch(struct vulkan_queue *queue, struct execution *execution, uint32_t index)
{
   return execution_plan_queries(execution, queue) ? PLAN_MADE : PLAN_FAILED;
}

const struct instrument timestamps_instrument = {
   .name = "timestamps",
   .buffer_begun = choose_stamping,
   .buffer_opened = stamp_opening,
   .buffer_closing = stamp_closing,
   .before_command = stamp_before,
   .after_command = stamp_after,
   .plan_batch = plan_batch,
};
