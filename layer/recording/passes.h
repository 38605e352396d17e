/* SPDX-License-Identifier: MIT */

/*
 * Render passes and dynamic rendering. A pass is stamped from outside. What
 * happens inside decides where other stamps are legal, and how many queries
 * each one takes.
 */
#pragma once

#include "recording/commands.h"

/* These two accept a buffer that has no recording. The rest need one. */
void pass_before_end(struct command_buffer *buffer);
void pass_after_end(struct command_buffer *buffer);

/* `name` may be NULL. */
void pass_begin(struct command_buffer *buffer, struct gt_name *name, VkExtent2D area);

/* Of dynamic rendering, and of the render pass in buffer->at. */
void pass_enter_subpass(struct command_buffer *buffer, uint32_t view_mask,
                        bool takes_only_secondaries);
void pass_enter_numbered_subpass(struct command_buffer *buffer, uint32_t subpass,
                                 VkSubpassContents contents);

/* A pipeline is used in the current pass, if there is one. */
void pass_note_pipeline(struct command_buffer *buffer, struct gt_name *pipeline);

/* A secondary starts inside its primary's pass. */
void pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *info);
