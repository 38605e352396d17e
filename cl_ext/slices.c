/* SPDX-License-Identifier: MIT */

/* Turns harvested commands into slices. Collector only. */
#include <inttypes.h>
#include <stdio.h>

#include "queue.h"

static void
release_label(struct label *label, struct track *track)
{
   for (struct label *parent; label && --label->references == 0; label = parent) {
      if (label->end)
         gt_write_slice(&(struct gt_slice){
            .queue = &track->output,
            .stage = GT_STAGE_LABEL,
            .start = label->start,
            .end = label->end,
            .text = label->text,
         });

      parent = label->parent;
      free(label);
   }
}

static void
widen_labels(struct label *label, const struct host_times *times)
{
   for (; label; label = label->parent) {
      label->start = label->end ? MIN2(label->start, times->start) : times->start;
      label->end = MAX2(label->end, times->end);
   }
}

/* Perfetto's grid counts workgroups. Returns whether that says all about the global size. */
static bool
find_grid(const struct command *command, uint32_t grid[3])
{
   bool exact = true;

   for (unsigned i = 0; i < 3; i++) {
      const uint64_t groups = DIV_ROUND_UP(command->global[i], command->local[i]);
      grid[i] = MIN2(groups, UINT32_MAX);
      exact &= (uint64_t)grid[i] * command->local[i] == command->global[i];
   }
   return exact;
}

static void
write_command(const struct command *command)
{
   static const enum gt_loss losses[] = {
      [OUTCOME_TIMED] = GT_LOSS_IMPOSSIBLE_TIME,
      [OUTCOME_NO_TIMES] = GT_LOSS_NO_PROFILING,
      [OUTCOME_FAILED] = GT_LOSS_FAILED_COMMAND,
      [OUTCOME_UNFINISHED] = GT_LOSS_UNFINISHED,
   };
   struct gt_field fields[3];
   struct gt_slice slice = {
      .queue = &command->track->output,
      .stage = command->stage,
      .id = command->id,
      .name = command->name,
      .waited_for =
         command->wait_count > INLINE_WAITS ? command->waits.allocated : command->waits.ids,
      .wait_count = command->wait_count,
      .fields = fields,
   };

   struct host_times times;
   if (command->outcome == OUTCOME_TIMED &&
       device_clock_convert(&command->track->device->clock, &command->times, &times)) {
      slice.start = times.start;
      slice.end = times.end;
      fields[slice.field_count++] = (struct gt_field){"wait_ns", .number = times.waited};
      widen_labels(command->label, &times);
   } else {
      /* It stands at its enqueue, with no length. */
      slice.start = slice.end = command->times.enqueue_ended;
      fields[slice.field_count++] = (struct gt_field){
         command->outcome == OUTCOME_UNFINISHED ? GT_EXTRA_UNFINISHED : GT_EXTRA_UNTIMED,
         .number = 1,
      };
      gt_record_loss(losses[command->outcome], 1);
   }

   uint32_t grid[3];
   char global[64];
   if (command->local[0] && command->local[1] && command->local[2]) {
      slice.grid = grid;
      slice.workgroup = command->local;
   }
   if (command->global[0] && !(slice.grid && find_grid(command, grid))) {
      snprintf(global, sizeof(global), "%" PRIu64 "x%" PRIu64 "x%" PRIu64, command->global[0],
               command->global[1], command->global[2]);
      fields[slice.field_count++] = (struct gt_field){"global_size", .text = global};
   } else if (!command->global[0]) {
      slice.grid = NULL;
   }

   if (command->bytes)
      fields[slice.field_count++] = (struct gt_field){GT_EXTRA_BYTES, .number = command->bytes};
   gt_write_slice(&slice);
}

void
commands_write(command_array *commands, enum gt_poll mode)
{
   struct device *device = NULL;

   gt_array_foreach(command, commands) {
      if (command->track->device != device) {
         device = command->track->device;
         device_clock_calibrate(&device->clock, GT_MS, mode == GT_POLL_RUNNING);
         gt_write_clock(&device->gpu, device->clock.name, device_clock_error(&device->clock));
      }

      if (command->outcome != OUTCOME_LABEL_POPPED)
         write_command(command);
      release_label(command->label, command->track);
      command_finish(command);
   }
   commands->count = 0;
}
