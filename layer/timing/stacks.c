/* SPDX-License-Identifier: MIT */
#include "timing/stacks.h"

#include "recording/recording.h"
#include "trace/callstack.h"

static bool
is_asked_for(const struct gt_options *options)
{
   return options->stacks;
}

/* Only for what gets a slice. */
static void
take_stack(struct command_buffer *buffer, struct entry *entry)
{
   if (entry->kind != ENTRY_LABEL_BEGIN && entry->stamp < STAMP_OPENING)
      entry->callstack = gt_callstack_take();
}

const struct instrument stacks_instrument = {
   .name = "call stacks",
   .is_asked_for = is_asked_for,
   .before_command = take_stack,
};
