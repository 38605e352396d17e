/* SPDX-License-Identifier: MIT */
#include "recording/commands.h"

#include <string.h>

#define MAX_LABEL 512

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

inline struct entry *
command_add_entry(struct command_buffer *buffer, enum entry_kind kind)
{
   assert(buffer->recording);
   buffer->at.chain_room = 0;
   if (buffer->device->detail == GT_DETAIL_SUBMIT)
      return NULL;

   struct entry *entry = gt_array_add(&buffer->recording->entries);
   if (unlikely(!entry)) {
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return NULL;
   }
   entry->kind = kind;
   entry->callstack = NULL;
   return entry;
}

void
command_open(struct command_buffer *buffer)
{
   if (buffer->at.opened)
      return;

   buffer->at.opened = true;
   instruments_call(buffer->device, buffer_opened, buffer);
}

void
command_untimed(struct command_buffer *buffer, enum gap gap)
{
   if (!buffer->recording)
      return;

   command_open(buffer);
   buffer->at.gap = MAX2(buffer->at.gap, gap);
}

void
command_before_boundary(struct command_buffer *buffer)
{
   if (buffer->recording)
      instruments_call(buffer->device, before_boundary, buffer);
}

void
command_note_resume(struct command_buffer *buffer)
{
   struct recording *recording = buffer->recording;

   /* It might run twice within one pass, where no reset fits in between. */
   recording->resumes = true;
   if (recording->stamped && recording->simultaneous)
      recording_leave_unstamped(recording, GT_LOSS_SIMULTANEOUS_USE);
}

struct entry *
command_begin(struct command_buffer *buffer, enum gt_stage stage, enum bind_point bind_point,
              struct gt_name *command_name)
{
   if (unlikely(!buffer->recording))
      return NULL;
   if (unlikely(!buffer->at.opened))
      command_open(buffer);

   const bool is_wanted = !buffer->at.in_pass || buffer->device->lists_draws;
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

   /* Draws overlap, and tilers reorder them: the time between two stamps is not one's cost. */
   entry->approximate = buffer->at.in_pass;
   instruments_call(buffer->device, before_command, buffer, entry);
   return entry;
}

void
command_end(struct command_buffer *buffer, struct entry *entry)
{
   /* Another entry in between might have moved it. */
   assert(!entry || entry == gt_array_last(&buffer->recording->entries));
   if (entry)
      instruments_call(buffer->device, after_command, buffer, entry);
}

void
command_begin_label(struct command_buffer *buffer, const char *text)
{
   struct recording *recording = buffer->recording;
   struct entry *entry = recording ? command_add_entry(buffer, ENTRY_LABEL_BEGIN) : NULL;
   if (!entry)
      return;

   const size_t length = text ? strnlen(text, MAX_LABEL + 1) : 0;
   entry->label_text = UINT32_MAX;
   instruments_call(buffer->device, before_command, buffer, entry);

   if (length && gt_array_reserve(&recording->text, length + 1)) {
      entry->label_text = recording->text.count;
      recording->text.count +=
         gt_text_fit(recording->text.items + recording->text.count, MAX_LABEL + 1, text) + 1;
   }
}

void
command_end_label(struct command_buffer *buffer)
{
   command_end(buffer, buffer->recording ? command_add_entry(buffer, ENTRY_LABEL_END) : NULL);
}
