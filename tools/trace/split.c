/* SPDX-License-Identifier: MIT */
#include "trace/split.h"

#include <inttypes.h>
#include <string.h>

#include "tool.h"

const char *
dimensions_as_text(const uint32_t size[3], char room[DIMENSIONS_SIZE])
{
   if (!size[0])
      return NULL;

   snprintf(room, DIMENSIONS_SIZE, "%ux%ux%u", size[0], size[1], size[2]);
   return room;
}

const char *
size_of_slice(const struct gt_read_slice *slice, char room[GT_READ_MAX_TEXT])
{
   const struct gt_read_launch launch = gt_read_launch(slice);
   char *text = format("%s", "");

   if (dimensions_as_text(launch.grid, room))
      append(&text, ", ", "grid %s", room);
   if (dimensions_as_text(launch.workgroup, room))
      append(&text, ", ", "workgroup %s", room);
   if (slice->stage == GT_STAGE_KERNEL && gt_read_extra(slice, "global_size", room))
      append(&text, ", ", "global size %s", room);
   if (*slice->variant)
      append(&text, ", ", "%s", slice->variant);
   if (slice->bytes)
      append(&text, ", ", "%" PRIu64 " bytes", slice->bytes);

   const size_t length = gt_text_fit(room, GT_READ_MAX_TEXT, text);
   free(text);
   return length ? room : NULL;
}

static const char *
by_size(const struct gt_read_slice *slice, struct callstacks *callstacks,
        char room[GT_READ_MAX_TEXT])
{
   return size_of_slice(slice, room);
}

static const char *
by_caller(const struct gt_read_slice *slice, struct callstacks *callstacks,
          char room[GT_READ_MAX_TEXT])
{
   const struct named_stack *stack =
      callstacks_find(callstacks, slice->process->sequence, slice->stack);
   return stack ? stack->caller : NULL;
}

static const char *
by_queue(const struct gt_read_slice *slice, struct callstacks *callstacks,
         char room[GT_READ_MAX_TEXT])
{
   return slice->queue;
}

const struct work_split *
work_split_find(const char *name)
{
   static const struct work_split splits[] = {
      {"size", by_size, .shows_grid = true},
      {"caller", by_caller, .needs_stacks = true},
      {"label", NULL},
      {"queue", by_queue},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(splits); i++) {
      if (strcasecmp(name, splits[i].name) == 0)
         return &splits[i];
   }

   char *names = format("%s", "");
   for (unsigned i = 0; i < ARRAY_SIZE(splits); i++)
      append(&names, i + 1 < ARRAY_SIZE(splits) ? ", " : " or ", "%s", splits[i].name);
   gt_message("--by %s: expected %s", name, names);
   free(names);
   return NULL;
}
