/* SPDX-License-Identifier: MIT */
#include "timing/timeline.h"

#include <stdio.h>
#include <string.h>

#include "clock/host.h"
#include "util/hash.h"

/* Some programs begin labels that they never end. At twice this depth the older half goes. */
#define LABEL_DEPTH 256

/* How far a time may lie outside its batch's life, beyond the clock's error, and be believed. */
#define TOLERANCE (10 * GT_MS)

struct replay {
   struct timeline *timeline;
   const struct execution *execution;
   const struct run *next_run, *end_run;

   struct gt_clock_map *clock;
   bool has_times;
   int64_t earliest, latest;
   uint64_t queue_was_free; /* when the command buffer before this one ended */

   /* Where the latest command ended, and so most often where the next one starts. */
   uint32_t latest_result;
   struct moment latest_end;
};

static struct moment
lost(enum gt_loss loss)
{
   return (struct moment){MOMENT_LOST, loss, 0};
}

static inline struct moment
moment_of_result(const struct replay *replay, uint32_t result)
{
   const struct execution *execution = replay->execution;
   assert(result < execution->result_count);

   const int64_t time = (int64_t)gt_clock_map_to_host(replay->clock, execution->results[result],
                                                      execution->seen_done);

   if (unlikely(time < replay->earliest || time > replay->latest))
      return lost(GT_LOSS_IMPOSSIBLE_TIME);
   return (struct moment){.state = MOMENT_TIMED,
                          .time = MAX2((uint64_t)time, replay->queue_was_free)};
}

static struct moment
moment_of_any(const struct replay *replay, const struct run *run, uint32_t stamp)
{
   const struct execution *execution = replay->execution;

   if (stamp == STAMP_OPENING)
      stamp = run->recording->opening;

   if (stamp == STAMP_UNWANTED)
      return (struct moment){.state = MOMENT_UNWANTED};
   if (!execution->in_window)
      return (struct moment){.state = MOMENT_OUTSIDE_WINDOW};
   if (!execution->results)
      return lost(execution->why_unread);
   if (stamp == STAMP_MISSING)
      return lost(run->recording->why_unstamped);
   if (!replay->clock->calibrated)
      return lost(GT_LOSS_IMPOSSIBLE_TIME);
   return moment_of_result(replay, run->first_result + stamp);
}

static inline struct moment
moment_of(const struct replay *replay, const struct run *run, uint32_t stamp)
{
   if (unlikely(!replay->has_times || stamp >= STAMP_OPENING))
      return moment_of_any(replay, run, stamp);
   return moment_of_result(replay, run->first_result + stamp);
}

/* Writes the slice if both of its ends are known, and counts it if they should have been. */
static void
emit(struct gt_slice *slice, struct moment start, struct moment end)
{
   if (start.state == MOMENT_TIMED && end.state == MOMENT_TIMED && start.time <= end.time) {
      slice->start = start.time;
      slice->end = end.time;
      if (!slice->likeness || !gt_write_repeat(slice))
         gt_write_slice(slice);
   } else if (start.state == MOMENT_UNWANTED || start.state == MOMENT_AWAITED ||
              end.state == MOMENT_UNWANTED || end.state == MOMENT_OUTSIDE_WINDOW) {
      return;
   } else {
      gt_record_loss(end.state == MOMENT_LOST               ? end.loss
                     : start.state == MOMENT_LOST           ? start.loss
                     : start.state == MOMENT_OUTSIDE_WINDOW ? GT_LOSS_BEFORE_WINDOW
                                                            : GT_LOSS_IMPOSSIBLE_TIME,
                     1);
   }
}

static struct gt_slice
slice_of(const struct replay *replay, enum gt_stage stage, struct gt_name *name)
{
   return (struct gt_slice){
      .queue = &replay->timeline->track,
      .stage = stage,
      .submission = replay->execution->submission,
      .name = name,
   };
}

/* Work that never finished has no times. It stands at its submit, with no length. */
static void
emit_unfinished(const struct replay *replay, struct gt_slice slice)
{
   static const struct gt_field unfinished = {GT_EXTRA_UNFINISHED, .number = 1};

   if (replay->execution->unfinished && replay->execution->in_window) {
      slice.start = slice.end = replay->execution->submitted;
      slice.likeness = 0;
      slice.fields = &unfinished;
      slice.field_count = 1;
      gt_write_slice(&slice);
   }
}

/* Labels */

static struct gt_slice
label_slice(const struct replay *replay, const struct label_stack *stack,
            const struct open_label *label)
{
   struct gt_slice slice = slice_of(replay, GT_STAGE_LABEL, NULL);
   slice.text = stack->text.items + label->text;
   slice.submission = label->submission;
   return slice;
}

static void
forget_oldest_labels(struct label_stack *stack, uint32_t count)
{
   struct open_label *labels = stack->labels.items;
   const uint32_t text_size = count < stack->labels.count ? labels[count].text : stack->text.count;

   for (uint32_t i = 0; i < count; i++) {
      if (labels[i].start.state == MOMENT_TIMED)
         gt_record_open_label(stack->text.items + labels[i].text);
   }

   stack->forgotten += count;
   stack->labels.count -= count;
   stack->text.count -= text_size;
   memmove(labels, labels + count, stack->labels.count * sizeof(*labels));
   memmove(stack->text.items, stack->text.items + text_size, stack->text.count);
   gt_array_foreach(label, &stack->labels)
      label->text -= text_size;
}

static void
push_label(struct label_stack *stack, const char *text, struct moment start, uint32_t submission)
{
   if (stack->labels.count == 2 * LABEL_DEPTH)
      forget_oldest_labels(stack, LABEL_DEPTH);

   const size_t size = strlen(text) + 1;
   const struct open_label label = {start, stack->text.count, submission};

   if (stack->untracked || !gt_array_reserve(&stack->text, size) ||
       !gt_array_push(&stack->labels, label)) {
      stack->untracked++;
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return;
   }
   memcpy(stack->text.items + label.text, text, size);
   stack->text.count += size;
}

static void
pop_label(const struct replay *replay, struct label_stack *stack, struct moment end)
{
   if (stack->untracked) {
      stack->untracked--;
   } else if (stack->labels.count) {
      const struct open_label *label = &stack->labels.items[--stack->labels.count];
      struct gt_slice slice = label_slice(replay, stack, label);

      emit(&slice, label->start, end);
      stack->text.count = label->text;
   } else if (stack->forgotten) {
      stack->forgotten--;
      gt_record_loss(GT_LOSS_LABEL_DEPTH, 1);
   }
}

static void
emit_unfinished_labels(const struct replay *replay, const struct label_stack *stack, uint32_t first)
{
   for (uint32_t i = first; replay->execution->unfinished && i < stack->labels.count; i++) {
      struct gt_slice slice = label_slice(replay, stack, &stack->labels.items[i]);
      slice.submission = replay->execution->submission;
      emit_unfinished(replay, slice);
   }
}

/* Entries */

/* Returns how many fields it has filled in. A draw's figures go to its pass. */
static GT_COLD uint32_t
replay_counters(const struct replay *replay, const struct run *run, const struct entry *entry,
                struct gt_field *fields)
{
   const struct execution *execution = replay->execution;
   struct invocation_counts own = {0};

   counters_add(
      entry->stage == GT_STAGE_DRAW ? &replay->timeline->pass_counts : &own, run->recording, entry,
      execution->results && execution->reading != READ_RAW ? execution->results + run->first_result
                                                           : NULL);
   return counters_as_fields(&own, fields);
}

static __attribute__((noinline)) void
describe_command(const struct replay *replay, const struct run *run, const struct entry *entry,
                 uint64_t likeness)
{
   struct gt_slice slice = slice_of(replay, entry->stage, entry->name);
   struct gt_field fields[5];

   slice.likeness = likeness;
   slice.fields = fields;
   slice.callstack = entry->callstack;
   slice.grid = entry->has_grid ? entry->command.grid : NULL;
   if (entry->stage != GT_STAGE_TRANSFER)
      slice.workgroup = entry->command.workgroup[0] ? entry->command.workgroup : NULL;
   else if (entry->command.bytes)
      fields[slice.field_count++] =
         (struct gt_field){GT_EXTRA_BYTES, .number = entry->command.bytes};

   if (entry->approximate)
      fields[slice.field_count++] = (struct gt_field){GT_EXTRA_APPROXIMATE, .number = 1};

   if (unlikely(has_counters(run->recording)))
      slice.field_count += replay_counters(replay, run, entry, fields + slice.field_count);
   if (unlikely(entry->stamp == STAMP_UNWANTED) && replay->execution->in_window)
      gt_write_shader(entry->name);

   const struct moment start = moment_of(replay, run, entry->stamp);
   emit(&slice, start, moment_of(replay, run, entry->command.end_stamp));
}

/* A transfer's bytes lie where the workgroup does. */
static inline uint64_t
likeness_of(const struct entry *entry)
{
   const uint32_t *grid = entry->command.grid, *workgroup = entry->command.workgroup;
   uint64_t hash = gt_hash_word((uintptr_t)entry->name, (uint64_t)entry->stage << 56);

   hash = gt_hash_word(hash, entry->command.bytes);
   hash = gt_hash_word(hash, (uint64_t)workgroup[2] << 32 | entry->approximate);
   if (entry->has_grid)
      hash = gt_hash_word(gt_hash_word(hash, (uint64_t)grid[1] << 32 | grid[0]), grid[2]);
   return unlikely(entry->callstack) ? gt_hash_word(hash, (uintptr_t)entry->callstack) : hash;
}

static GT_INLINE void
replay_command(struct replay *replay, const struct run *run, const struct entry *entry)
{
   if (unlikely(!replay->has_times || entry->stamp >= STAMP_OPENING ||
                entry->command.end_stamp >= STAMP_OPENING || has_counters(run->recording))) {
      describe_command(replay, run, entry, 0);
      return;
   }

   const uint32_t first = run->first_result + entry->stamp;
   const struct moment start =
      likely(first == replay->latest_result) ? replay->latest_end : moment_of_result(replay, first);

   replay->latest_result = run->first_result + entry->command.end_stamp;
   replay->latest_end = moment_of_result(replay, replay->latest_result);

   const struct gt_slice slice = {
      .queue = &replay->timeline->track,
      .start = start.time,
      .end = replay->latest_end.time,
      .submission = replay->execution->submission,
      .likeness = likeness_of(entry),
   };
   if (unlikely(start.state != MOMENT_TIMED || replay->latest_end.state != MOMENT_TIMED ||
                slice.start > slice.end || !gt_write_repeat(&slice)))
      describe_command(replay, run, entry, slice.likeness);
}

const char *
pass_name(const struct entry *pass, char room[PASS_NAME_SIZE])
{
   if (pass->name)
      return pass->name->text;

   const struct gt_name *pipeline = pass->pass.pipeline;
   const int length = snprintf(room, PASS_NAME_SIZE, "%ux%u%s", pass->pass.area.width,
                               pass->pass.area.height, pipeline ? " " : "");
   if (pipeline)
      gt_text_fit(room + length, PASS_NAME_SIZE - length, pipeline->text);
   return room;
}

static void
end_pass(const struct replay *replay, struct moment end)
{
   struct timeline *timeline = replay->timeline;
   const struct entry *pass = &timeline->pass;
   struct gt_slice slice = slice_of(replay, GT_STAGE_PASS, pass->name);
   char text[PASS_NAME_SIZE];
   struct gt_field fields[3];

   slice.text = pass_name(pass, text);
   slice.callstack = pass->callstack;
   slice.fields = fields;
   slice.field_count = counters_as_fields(&timeline->pass_counts, fields);
   if (end.state == MOMENT_TIMED)
      gt_write_shader(pass->pass.pipeline);
   emit(&slice, timeline->pass_start, end);
   timeline->pass_start = lost(GT_LOSS_MEMORY);
}

static void
replay_entries(struct replay *replay, const struct run *run)
{
   struct timeline *timeline = replay->timeline;
   struct label_stack *labels = &timeline->buffer_labels;

   gt_array_foreach(entry, &run->recording->entries) {
      switch (entry->kind) {
      case ENTRY_COMMAND:
         replay_command(replay, run, entry);
         break;
      case ENTRY_PASS_BEGIN:
         timeline->pass = *entry;
         timeline->pass_counts = (struct invocation_counts){0};
         timeline->pass_start = moment_of(replay, run, entry->stamp);
         break;
      case ENTRY_PASS_END:
         end_pass(replay, moment_of(replay, run, entry->stamp));
         break;
      case ENTRY_LABEL_BEGIN: {
         const uint32_t depth = labels->labels.count;
         push_label(labels, label_text(run->recording, entry), moment_of(replay, run, entry->stamp),
                    replay->execution->submission);
         emit_unfinished_labels(replay, labels, depth);
         break;
      }
      case ENTRY_LABEL_END:
         pop_label(replay, labels, moment_of(replay, run, entry->stamp));
         break;
      case ENTRY_EVENT_WAIT:
         break;
      case ENTRY_SECONDARY:
         if (replay->next_run < replay->end_run)
            replay_entries(replay, replay->next_run++);
         break;
      }
   }
}

static void
replay_primary(struct replay *replay, const struct run *run)
{
   struct timeline *timeline = replay->timeline;
   const struct execution *execution = replay->execution;
   const struct run outside = {.recording = execution->outside,
                               .first_result = execution->outside_result};

   if (!run->merged) {
      replay->queue_was_free = timeline->busy_until;

      const bool from_outside = run->before != STAMP_UNWANTED;
      const struct run *timed = from_outside ? &outside : run;
      const struct moment start =
         moment_of(replay, timed, from_outside ? run->before : run->recording->opening);
      timeline->last_end =
         moment_of(replay, timed, from_outside ? run->after : run->recording->closing);
      if (timeline->last_end.state == MOMENT_TIMED)
         timeline->busy_until = timeline->last_end.time;

      struct gt_slice slice = slice_of(replay, GT_STAGE_COMMAND_BUFFER,
                                       run->name ? run->name : GT_STATIC_NAME("command buffer"));
      slice.id = run->id;
      slice.likeness = gt_hash_word((uintptr_t)slice.name, (uint64_t)slice.stage << 56);
      emit(&slice, start, timeline->last_end);
      emit_unfinished(replay, slice);

      gt_array_foreach(label, &timeline->queue_labels.labels) {
         if (label->start.state == MOMENT_AWAITED)
            *label = (struct open_label){start, label->text, execution->submission};
      }
   }
   replay_entries(replay, run);
}

void
timeline_replay(struct timeline *timeline, struct gt_clock_map *clock,
                const struct execution *execution)
{
   struct replay replay = {
      .timeline = timeline,
      .execution = execution,
      .next_run = execution->runs.items,
      .end_run =
         execution->runs.count ? gt_array_last(&execution->runs) + 1 : execution->runs.items,
      .clock = clock,
      .latest_result = UINT32_MAX,
      .has_times = execution->in_window && execution->results && clock->calibrated,
      .earliest = (int64_t)execution->submitted - clock->estimate.error - TOLERANCE,
      .latest = (int64_t)execution->seen_done + clock->estimate.error + TOLERANCE,
   };

   if (execution->kind == EXECUTION_LABEL_BEGIN) {
      push_label(&timeline->queue_labels, execution->label,
                 (struct moment){.state = MOMENT_AWAITED}, 0);
   } else if (execution->kind == EXECUTION_LABEL_END) {
      pop_label(&replay, &timeline->queue_labels, timeline->last_end);
   } else {
      emit_unfinished_labels(&replay, &timeline->queue_labels, 0);
      emit_unfinished_labels(&replay, &timeline->buffer_labels, 0);
   }

   while (replay.next_run < replay.end_run) {
      const struct run *run = replay.next_run++;
      if (run->is_primary)
         replay_primary(&replay, run);
   }
}

static void
close_labels(struct label_stack *stack)
{
   if (stack->labels.count)
      forget_oldest_labels(stack, stack->labels.count);
   stack->forgotten = 0;
}

void
timeline_close(struct timeline *timeline)
{
   close_labels(&timeline->buffer_labels);
   close_labels(&timeline->queue_labels);
}

void
timeline_finish(struct timeline *timeline)
{
   gt_array_finish(&timeline->buffer_labels.labels);
   gt_array_finish(&timeline->buffer_labels.text);
   gt_array_finish(&timeline->queue_labels.labels);
   gt_array_finish(&timeline->queue_labels.text);
}
