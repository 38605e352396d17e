/* SPDX-License-Identifier: MIT */

/*
 * Adds entries while the program records, and tells the instruments. The routine
 * hooks are made of these calls.
 */
#pragma once

#include <string.h>

#include "recording/recording.h"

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

/* Ahead of what none of our queries may span. */
void command_before_boundary(struct command_buffer *buffer);

/* `text` may be NULL. */
void command_begin_label(struct command_buffer *buffer, const char *text);
void command_end_label(struct command_buffer *buffer);

/* Those above accept a buffer that has no recording. These need one. */

/*
 * No timestamp may precede a resumed pass, and Begin cannot know whether one
 * follows: so the buffer's opening stamp waits for the first command.
 */
void command_open(struct command_buffer *buffer);

/* NULL at --detail submit, or when memory is short. */
struct entry *command_add_entry(struct command_buffer *buffer, enum entry_kind kind);

/* The buffer's first command continues a pass that another buffer suspended. */
void command_note_resume(struct command_buffer *buffer);

/* A pass has run, or may have run in another command buffer of the same primary. */
void command_may_follow_pass(struct command_buffer *buffer);

/*
 * Chains. Compute programs record long runs of dispatches, each of which starts at the stamp that
 * ended the one before. While such a command needs only an entry and a stamp, and there is room for
 * both, the timestamps say so in `chain_room`. Its hook then asks no instrument.
 */

/* The buffer, if its next command may be chained; otherwise NULL. */
static GT_INLINE struct command_buffer *
command_chain_of(VkCommandBuffer handle)
{
   struct command_buffer *buffer = gt_map_peek(&command_buffers, (uintptr_t)handle);

   return likely(buffer && buffer->at.chain_room && buffer->at.gap != GAP_WORK &&
                 !buffer->device->has_unknown_work)
             ? buffer
             : NULL;
}

/* In place of command_begin(). */
static GT_INLINE struct entry *
command_chain_begin(struct command_buffer *buffer, enum gt_stage stage, enum bind_point bind_point,
                    struct gt_name *command_name)
{
   struct recording *recording = buffer->recording;
   const struct binding *bound = &buffer->at.bound[bind_point];

   assert(recording->entries.count < recording->entries.capacity && recording->stamped);
   assert(!buffer->at.in_pass && !buffer->at.barred && !buffer->at.stamps_lag);
   assert(buffer->at.latest_stamp + 1 == recording->stamp_count);

   struct entry *entry = &recording->entries.items[recording->entries.count++];
   entry->kind = ENTRY_COMMAND;
   entry->stage = stage;
   entry->approximate = entry->has_grid = false;
   entry->stamp = buffer->at.latest_stamp++;
   entry->name = bound->name ? bound->name : command_name;
   entry->callstack = NULL;
   entry->command.end_stamp = buffer->at.latest_stamp;
   memcpy(entry->command.workgroup, bound->workgroup, sizeof(bound->workgroup));
   return entry;
}

/* In place of command_end(). */
static GT_INLINE void
command_chain_end(struct command_buffer *buffer)
{
   const struct stamp stamp = recording_take_next_stamp(buffer->recording);

   buffer->at.chain_room--;
   buffer->at.gap = GAP_EMPTY;
   buffer->device->vk.CmdWriteTimestamp(buffer->handle, ENDING, stamp.pool, stamp.query);
}
