/* SPDX-License-Identifier: MIT */
#include "timing/slices.h"

#include "core/events.h"
#include "timing/launch.h"
#include "util/hash.h"

#define CONVERSION_BATCH 64

static void
widen_label(struct queue_label *label, uint64_t start, uint64_t end)
{
   if (label) {
      label->start = label->end ? MIN2(label->start, start) : start;
      label->end = MAX2(label->end, end);
   }
}

static void
release_label(struct queue_label *label, struct queue_track *track)
{
   for (struct queue_label *parent; label && --label->references == 0; label = parent) {
      if (label->end && !label->is_abandoned)
         gt_write_slice(&(struct gt_slice){
            .queue = &track->output,
            .stage = GT_STAGE_LABEL,
            .start = label->start,
            .end = label->end,
            .text = label->text,
         });

      parent = label->parent;
      if (label->end)
         widen_label(parent, label->start, label->end);
      free(label);
   }
}

/* Fills in the rest of the slice, and writes it. */
static __attribute__((noinline)) void
describe_command(const struct gt_slice *begun, const struct opencl_command *command)
{
   static const enum gt_loss losses[] = {
      [OUTCOME_TIMED] = GT_LOSS_IMPOSSIBLE_TIME,
      [OUTCOME_NO_TIMES] = GT_LOSS_NO_PROFILING,
      [OUTCOME_FAILED] = GT_LOSS_FAILED_COMMAND,
      [OUTCOME_UNFINISHED] = GT_LOSS_UNFINISHED,
   };
   struct gt_slice slice = *begun;
   struct gt_field fields[3];

   slice.stage = command->stage;
   slice.name = command->name;
   slice.fields = fields;
   slice.callstack = command->callstack;

   if (!slice.has_wait) {
      /* It stands at its enqueue, with no length. */
      slice.start = slice.end = command->times.enqueue_ended;
      slice.likeness = 0;
      fields[slice.field_count++] = (struct gt_field){
         command->outcome == OUTCOME_UNFINISHED ? GT_EXTRA_UNFINISHED : GT_EXTRA_UNTIMED,
         .number = 1,
      };
      gt_record_loss(losses[command->outcome], 1);
   }

   struct kernel_launch launch;
   kernel_launch_init(&launch, &command->size);
   slice.grid = launch.grid;
   slice.workgroup = launch.workgroup;
   if (launch.global_size)
      fields[slice.field_count++] = (struct gt_field){"global_size", .text = launch.global_size};
   if (command->size.bytes)
      fields[slice.field_count++] =
         (struct gt_field){GT_EXTRA_BYTES, .number = command->size.bytes};
   gt_write_slice(&slice);
}

static GT_INLINE uint64_t
likeness_of(const struct opencl_command *command)
{
   const struct command_size *size = &command->size;
   uint64_t hash = gt_hash_word((uintptr_t)command->name, (uint64_t)command->stage << 56);

   hash = gt_hash_word(hash, size->global[0] ? size->global[0] : ~size->bytes);
   hash = gt_hash_word(hash, (uint64_t)size->local[1] << 32 | size->local[0]);
   if (size->global[1] != 1 || size->global[2] != 1 || size->local[2] > 1)
      hash = gt_hash_word(gt_hash_word(gt_hash_word(hash, size->global[1]), size->global[2]),
                          size->local[2]);
   return unlikely(command->callstack) ? gt_hash_word(hash, (uintptr_t)command->callstack) : hash;
}

/* `times` is NULL if it has none. One slice serves a whole batch, to spare clearing it. */
static GT_INLINE void
write_command(struct gt_slice *slice, const struct opencl_command *command,
              const struct host_times *times)
{
   slice->queue = &command->track->output;
   slice->id = command->id;
   slice->has_wait = times != NULL;
   slice->wait_count = command->wait_count;

   if (unlikely(command->wait_count)) {
      slice->waited_for = command_waits(command);
      while (slice->wait_count && (slice->waited_for[slice->wait_count - 1] & USER_EVENT_ID))
         slice->wait_count--;
   }

   if (likely(times)) {
      slice->start = times->start;
      slice->end = times->end;
      slice->wait_ns = times->waited;
      slice->likeness = likeness_of(command);
      widen_label(command->label, times->start, times->end);
   }
   if (unlikely(!times || !gt_write_repeat(slice)))
      describe_command(slice, command);
}

/* In order, a command cannot run before the last has ended, though its START may say so. */
static void
follow_previous(struct queue_track *track, struct host_times *times)
{
   const struct host_times *previous = &track->previous;

   /* Two threads may have left theirs out of turn. */
   if (unlikely(times->start < previous->end) && track->in_order &&
       times->start >= previous->start && times->end >= previous->end) {
      const struct host_times own = *times;

      times->waited += previous->end - times->start;
      times->start = previous->end;
      track->previous = own;
   } else {
      track->previous = *times;
   }
}

/* Writes the first few commands, all of one device, and returns how many. */
static uint32_t
write_batch(struct opencl_command *commands, uint32_t count, struct opencl_device *device)
{
   struct host_times times[CONVERSION_BATCH];
   bool is_timed[CONVERSION_BATCH];
   struct gt_slice slice = {0};
   uint32_t taken = 0, labels = 0;

   /* Writing may wait for the disk, and the program's queries need this lock. */
   opencl_clock_lock(&device->clock);
   for (; taken < MIN2(count, CONVERSION_BATCH) && commands[taken].track->device == device; taken++)
      is_timed[taken] = commands[taken].outcome == OUTCOME_TIMED &&
                        opencl_clock_convert(&device->clock, &commands[taken].times, &times[taken]);
   const char *method = device->clock.name;
   const uint64_t error =
      MAX2(gt_clock_map_error(&device->clock.run.map), device->clock.fallback_error);
   opencl_clock_unlock(&device->clock);

   gt_write_clock(&device->gpu, method, error);
   for (uint32_t i = 0; i < taken; i++) {
      if (is_timed[i])
         follow_previous(commands[i].track, &times[i]);
      if (commands[i].outcome != OUTCOME_LABEL_POPPED)
         write_command(&slice, &commands[i], is_timed[i] ? &times[i] : NULL);
      else
         labels++;
      release_label(commands[i].label, commands[i].track);
      command_finish(&commands[i]);
   }
   gt_work_written(taken - labels);
   return taken;
}

void
commands_write(command_array *commands)
{
   for (uint32_t done = 0; done < commands->count;) {
      struct opencl_command *first = &commands->items[done];
      done += write_batch(first, commands->count - done, first->track->device);
   }
   commands->count = 0;
}
