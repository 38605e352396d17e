/* SPDX-License-Identifier: MIT */

/*
 * Render passes and dynamic rendering. A pass is stamped from outside. What
 * happens inside decides where other stamps are legal, and how many queries
 * each one takes.
 */
#include "commands.h"

static void
enter_subpass(struct command_buffer *buffer, uint32_t view_mask, bool takes_only_secondaries)
{
   buffer->at.in_pass = true;
   buffer->at.gap = GAP_WORK; /* loads, clears and resolves */
   buffer->at.views = MAX2(__builtin_popcount(view_mask), 1);
   buffer->at.barred = takes_only_secondaries;
}

static void
enter_numbered_subpass(struct command_buffer *buffer, uint32_t subpass, VkSubpassContents contents)
{
   const struct object *pass = buffer->at.render_pass;
   const bool known = pass && subpass < pass->word_count;

   buffer->at.subpass = subpass;
   enter_subpass(buffer, known ? pass->words[subpass] : 0,
                 !known || contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

void
pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *info)
{
   buffer->at.continues_pass = true;

   if (info->renderPass) {
      buffer->at.render_pass =
         object_find(&buffer->device->objects, OBJECT_RENDER_PASS, (uint64_t)info->renderPass);
      enter_numbered_subpass(buffer, info->subpass, VK_SUBPASS_CONTENTS_INLINE);
   } else {
      const VkCommandBufferInheritanceRenderingInfo *rendering =
         chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
      enter_subpass(buffer, rendering ? rendering->viewMask : 0, !rendering);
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

static void
begin_pass(struct command_buffer *buffer, struct gt_name *name, VkExtent2D area)
{
   command_open(buffer);

   struct entry *entry = command_add_entry(buffer, ENTRY_PASS_BEGIN);
   if (!entry)
      return;

   entry->name = name;
   entry->pass.area = area;
   entry->pass.pipeline = buffer->at.bound[BIND_GRAPHICS].name;
   entry->stamp = command_stamp_start(buffer);
   buffer->at.unnamed_pass = buffer->recording->entries.count;
}

void
pass_before_end(struct command_buffer *buffer)
{
   /* If the buffer ends while the pass is suspended, this was its last legal place. */
   if (buffer->recording && buffer->at.will_suspend && buffer->is_primary)
      buffer->recording->closing = command_stamp_end(buffer);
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

   struct entry *entry = command_add_entry(buffer, ENTRY_PASS_END);
   if (entry)
      entry->stamp = command_stamp_end(buffer);
   buffer->at.unnamed_pass = 0;
}

static void
begin_render_pass(struct command_buffer *buffer, const VkRenderPassBeginInfo *info,
                  VkSubpassContents contents)
{
   if (!buffer->recording)
      return;

   struct objects *objects = &buffer->device->objects;
   const struct object *pass = object_find(objects, OBJECT_RENDER_PASS, (uint64_t)info->renderPass);
   struct gt_name *name = object_name(pass);
   if (!name)
      name = object_name(object_find(objects, OBJECT_FRAMEBUFFER, (uint64_t)info->framebuffer));

   begin_pass(buffer, name, info->renderArea.extent);
   buffer->at.render_pass = pass;
   enter_numbered_subpass(buffer, 0, contents);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                        VkSubpassContents contents)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   begin_render_pass(buffer, info, contents);
   buffer->device->vk.CmdBeginRenderPass(handle, info, contents);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                         const VkSubpassBeginInfo *subpass)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   begin_render_pass(buffer, info, subpass->contents);
   buffer->device->vk.CmdBeginRenderPass2(handle, info, subpass);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdNextSubpass(VkCommandBuffer handle, VkSubpassContents contents)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   if (buffer->recording)
      enter_numbered_subpass(buffer, buffer->at.subpass + 1, contents);
   buffer->device->vk.CmdNextSubpass(handle, contents);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                     const VkSubpassEndInfo *end)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   if (buffer->recording)
      enter_numbered_subpass(buffer, buffer->at.subpass + 1, begin->contents);
   buffer->device->vk.CmdNextSubpass2(handle, begin, end);
}

static struct gt_name *
name_of_target(struct device *device, const VkRenderingInfo *info)
{
   const VkRenderingAttachmentInfo *target =
      info->colorAttachmentCount ? info->pColorAttachments : info->pDepthAttachment;
   return target ? object_name(
                      object_find(&device->objects, OBJECT_IMAGE_VIEW, (uint64_t)target->imageView))
                 : NULL;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   const VkRenderingFlags contents =
      info->flags &
      (VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | VK_RENDERING_CONTENTS_INLINE_BIT_EXT);

   if (buffer->recording) {
      if (!(info->flags & VK_RENDERING_RESUMING_BIT))
         begin_pass(buffer, name_of_target(buffer->device, info), info->renderArea.extent);
      else if (!buffer->at.opened)
         command_note_resume(buffer);

      buffer->at.will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
      enter_subpass(buffer, info->viewMask,
                    contents == VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
   }

   buffer->device->vk.CmdBeginRendering(handle, info);

   /* A buffer that resumes a pass gets its opening stamp inside it. */
   command_untimed(buffer, GAP_EMPTY);
}
