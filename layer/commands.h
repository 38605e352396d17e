/* SPDX-License-Identifier: MIT */

/*
 * Adds timestamps and entries while the program records. The generated hooks
 * are made of these calls. All of them accept a buffer that has no recording.
 *
 * The stamps form a chain: a command gets one at its end, and starts at the one
 * before. A stamp of its own at the top of the pipe would not wait for earlier
 * work, on ANV not even across a barrier, and charge it that work's time.
 *
 *    T  dispatch  t  barrier  dispatch  t  wait for an event  t  dispatch  t
 *
 * Only a primary's opening stamp, T, is at the top of the pipe. The timeline
 * moves it up to the end of the command buffer before.
 */
#pragma once

#include "device.h"

/* Around a command that gets a slice. The entry may be NULL. */
struct entry *command_begin(struct command_buffer *buffer, enum gt_stage stage,
                            enum bind_point bind_point, struct gt_name *command_name);
void command_end(struct command_buffer *buffer, struct entry *entry);

static inline void
command_set_grid(struct entry *entry, uint32_t x, uint32_t y, uint32_t z)
{
   if (entry) {
      entry->has_grid = true;
      entry->command.grid[0] = x;
      entry->command.grid[1] = y;
      entry->command.grid[2] = z;
   }
}

/* Before any other action or synchronisation. */
void command_untimed(struct command_buffer *buffer, enum gap gap);

void pass_before_end(struct command_buffer *buffer);
void pass_after_end(struct command_buffer *buffer);

/* For passes.c. These need a recording. */

/*
 * No timestamp may precede a resumed pass, and Begin cannot know whether one
 * follows: so the buffer's opening stamp waits for the first command.
 */
void command_open(struct command_buffer *buffer);

/* The stamp at which something starts or ends here. It is a new one only if it must be. */
uint32_t command_stamp_start(struct command_buffer *buffer);
uint32_t command_stamp_end(struct command_buffer *buffer);

/* NULL at --detail submit, or when memory is short. */
struct entry *command_add_entry(struct command_buffer *buffer, enum entry_kind kind);

/* The buffer's first command continues a pass that another buffer suspended. */
void command_note_resume(struct command_buffer *buffer);

/* A pass has run, or may have run in another command buffer of the same primary. */
void command_may_follow_pass(struct command_buffer *buffer);

/* A pipeline is used in the current pass, if there is one. */
void pass_note_pipeline(struct command_buffer *buffer, struct gt_name *pipeline);

/* A secondary starts inside its primary's pass. */
void pass_inherit(struct command_buffer *buffer, const VkCommandBufferInheritanceInfo *info);
