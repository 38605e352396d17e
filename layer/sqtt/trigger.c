/* SPDX-License-Identifier: MIT */
#include "sqtt/trigger.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "sqtt/claim.h"
#include "trace/trace.h"

enum label_step
label_push_step(const char *text)
{
   const struct gt_options *options = gt_trace_options();
   return options->sqtt == GT_SQTT_LABEL && fnmatch(options->sqtt_text, text, 0) == 0
             ? LABEL_PUSH_WANTED
             : LABEL_PUSH;
}

void
label_watch_step(struct label_watch *watch, struct label_nest *nest, enum label_step step)
{
   if (step != LABEL_POP)
      nest->depth++;
   else if (nest->depth && nest->depth-- == nest->wanted_depth)
      nest->wanted_depth = 0;

   if (step == LABEL_PUSH_WANTED && !nest->wanted_depth) {
      nest->wanted_depth = nest->depth;
      watch->has_begun = true;
   }
}

const char *
span_unit_name(const struct span *span)
{
   return span->unit == GT_SQTT_FRAME ? "frame" : "submit";
}

static bool
is_spent(const struct trigger *trigger)
{
   const struct gt_options *options = gt_trace_options();

   /* A label usually comes back in every frame. */
   const uint64_t limit = options->sqtt_limit              ? options->sqtt_limit
                          : options->sqtt == GT_SQTT_LABEL ? 1
                                                           : UINT64_MAX;
   return trigger->fired >= limit;
}

/* Skips the ranges that ended before `position`. */
static void
pass_ranges(struct trigger *trigger, uint64_t position)
{
   const struct gt_options *options = gt_trace_options();

   for (; trigger->next_range < options->sqtt_range_count &&
          options->sqtt_ranges[trigger->next_range].last < position;
        trigger->next_range++)
      gt_message(GT_NO_CAPTURE "%s %" PRIu64
                               " had no work on a graphics or compute queue of this device",
                 span_unit_name(&(struct span){options->sqtt}),
                 options->sqtt_ranges[trigger->next_range].first);
}

static bool
range_begins(struct trigger *trigger, uint64_t position, struct span *span)
{
   const struct gt_options *options = gt_trace_options();

   pass_ranges(trigger, position);
   if (trigger->next_range == options->sqtt_range_count ||
       position < options->sqtt_ranges[trigger->next_range].first)
      return false;

   *span = (struct span){options->sqtt, options->sqtt_ranges[trigger->next_range++]};
   return true;
}

/* Removing the file tells its maker that it was seen. One with something in it stays. */
static bool
file_has_appeared(struct trigger *trigger)
{
   const char *path = gt_trace_options()->sqtt_text;
   struct stat file;

   if (stat(path, &file) != 0) {
      trigger->file.st_ino = 0;
      return false;
   }
   if (file.st_ino == trigger->file.st_ino && file.st_mtim.tv_sec == trigger->file.st_mtim.tv_sec &&
       file.st_mtim.tv_nsec == trigger->file.st_mtim.tv_nsec)
      return false;

   trigger->file = file;
   if (S_ISREG(file.st_mode) && !file.st_size && unlink(path) == 0)
      trigger->file.st_ino = 0;
   return true;
}

/* A program that presents gets a whole frame, and any other a submit. */
static bool
file_fires(struct trigger *trigger, uint64_t submission, struct span *span)
{
   const uint64_t frame = gt_frame_current();
   const bool by_frame = trigger->wants_frame;

   trigger->wants_frame = false;
   *span = by_frame ? (struct span){GT_SQTT_FRAME, {frame, frame}}
                    : (struct span){GT_SQTT_SUBMIT, {submission, submission}};
   return by_frame || (frame == 1 && file_has_appeared(trigger));
}

static bool
is_due(struct trigger *trigger, uint64_t submission, const struct label_watch *labels,
       struct span *span)
{
   switch (gt_trace_options()->sqtt) {
   case GT_SQTT_FRAME:
      return range_begins(trigger, gt_frame_current(), span);
   case GT_SQTT_SUBMIT:
      return range_begins(trigger, submission, span);
   case GT_SQTT_LABEL:
      *span = (struct span){GT_SQTT_LABEL, {submission, UINT64_MAX}};
      return labels->has_begun;
   default:
      return file_fires(trigger, submission, span);
   }
}

bool
trigger_fires(struct trigger *trigger, uint64_t submission, const struct label_watch *labels,
              struct span *span)
{
   const bool fires = !is_spent(trigger) && is_due(trigger, submission, labels, span);

   trigger->fired += fires;
   return fires;
}

void
trigger_note_present(struct trigger *trigger)
{
   if (gt_trace_options()->sqtt == GT_SQTT_FILE && !is_spent(trigger) && !trigger->wants_frame)
      trigger->wants_frame = file_has_appeared(trigger);
}

void
trigger_finish(struct trigger *trigger)
{
   const struct gt_options *options = gt_trace_options();

   if (is_spent(trigger))
      return;

   pass_ranges(trigger, UINT64_MAX);
   if (options->sqtt == GT_SQTT_LABEL && !trigger->fired)
      gt_message(GT_NO_CAPTURE "no label matching '%s' was submitted to this device",
                 options->sqtt_text);
   if (options->sqtt == GT_SQTT_FILE && !trigger->fired)
      gt_message(GT_NO_CAPTURE "no work followed the appearance of %s", options->sqtt_text);
   trigger->fired = UINT64_MAX;
}
