/* SPDX-License-Identifier: MIT */
#include "recording/passes.h"

void
pass_enter_subpass(struct command_buffer *buffer, uint32_t view_mask, bool takes_only_secondaries)
{
   buffer->at.in_pass = true;
   buffer->at.gap = GAP_WORK; /* loads, clears and resolves */
   buffer->at.views = MAX2(__builtin_popcount(view_mask), 1);
   buffer->at.barred = takes_only_secondaries;
}

void
pass_enter_numbered_subpass(struct command_buffer *buffer, uint32_t subpass,
                            VkSubpassContents contents)
{
   const struct object *pass = buffer->at.render_pass;
   const bool known = pass && subpass < pass->word_count;

   command_before_boundary(buffer);
   buffer->at.subpass = subpass;
   pass_enter_subpass(buffer, known ? pass->words[subpass] : 0,
                      !known || contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

void
pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *info)
{
   buffer->at.continues_pass = true;

   if (info->renderPass) {
      buffer->at.render_pass =
         object_find(&buffer->device->objects, OBJECT_RENDER_PASS, (uint64_t)info->renderPass);
      pass_enter_numbered_subpass(buffer, info->subpass, VK_SUBPASS_CONTENTS_INLINE);
   } else {
      const VkCommandBufferInheritanceRenderingInfo *rendering =
         chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
      pass_enter_subpass(buffer, rendering ? rendering->viewMask : 0, !rendering);
   }
}

void
pass_note_pipeline(struct command_buffer *buffer, struct gt_name *pipeline)
{
   struct recording *recording = buffer->recording;

   if (!recording->first_pipeline)
      recording->first_pipeline = pipeline;
   if (pipeline && buffer->at.unnamed_pass) {
      recording->entries.items[buffer->at.unnamed_pass - 1].pass.pipeline = pipeline;
      buffer->at.unnamed_pass = 0;
   }
}

void
pass_begin(struct command_buffer *buffer, struct gt_name *name, VkExtent2D area)
{
   command_open(buffer);

   struct entry *entry = command_add_entry(buffer, ENTRY_PASS_BEGIN);
   if (!entry)
      return;

   entry->name = name;
   entry->pass.area = area;
   entry->pass.pipeline = buffer->at.bound[BIND_GRAPHICS].name;
   instruments_call(buffer->device, before_command, buffer, entry);
   buffer->at.unnamed_pass = buffer->recording->entries.count;
}

void
pass_before_end(struct command_buffer *buffer)
{
   command_before_boundary(buffer);

   /* If the buffer ends while the pass is suspended, this was its last legal place. */
   if (buffer->recording && buffer->at.will_suspend && buffer->is_primary)
      instruments_call(buffer->device, buffer_closing, buffer);
}

void
pass_after_end(struct command_buffer *buffer)
{
   if (!buffer->recording)
      return;

   const bool suspended = buffer->at.will_suspend;
   buffer->recording->ends_suspended = buffer->at.barred = suspended;
   buffer->at.in_pass = buffer->at.will_suspend = false;
   buffer->at.views = 1;
   buffer->at.gap = GAP_WORK;
   command_may_follow_pass(buffer);
   if (suspended)
      return;

   command_end(buffer, command_add_entry(buffer, ENTRY_PASS_END));
   buffer->at.unnamed_pass = 0;
}
