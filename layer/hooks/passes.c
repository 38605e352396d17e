/* SPDX-License-Identifier: MIT */

/* Render passes and dynamic rendering. */
#include "recording/passes.h"
#include "hooks/hooks.h"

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

   pass_begin(buffer, name, info->renderArea.extent);
   buffer->at.render_pass = pass;
   pass_enter_numbered_subpass(buffer, 0, contents);
}

static struct gt_name *
name_of_target(struct vulkan_device *device, const VkRenderingInfo *info)
{
   const VkRenderingAttachmentInfo *target =
      info->colorAttachmentCount ? info->pColorAttachments : info->pDepthAttachment;
   return target ? object_name(
                      object_find(&device->objects, OBJECT_IMAGE_VIEW, (uint64_t)target->imageView))
                 : NULL;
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
      pass_enter_numbered_subpass(buffer, buffer->at.subpass + 1, contents);
   buffer->device->vk.CmdNextSubpass(handle, contents);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                     const VkSubpassEndInfo *end)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   if (buffer->recording)
      pass_enter_numbered_subpass(buffer, buffer->at.subpass + 1, begin->contents);
   buffer->device->vk.CmdNextSubpass2(handle, begin, end);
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
         pass_begin(buffer, name_of_target(buffer->device, info), info->renderArea.extent);
      else if (!buffer->at.opened)
         command_note_resume(buffer);

      buffer->at.will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
      pass_enter_subpass(buffer, info->viewMask,
                         contents == VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
   }

   buffer->device->vk.CmdBeginRendering(handle, info);

   /* A buffer that resumes a pass gets its opening stamp inside it. */
   command_untimed(buffer, GAP_EMPTY);
}
