/* SPDX-License-Identifier: MIT */
#include "timing/progress.h"

#include "clock/host.h"
#include "timing/hang_marks.h"

struct step_walk {
   void (*visit)(void *data, const struct execution_step *step);
   void *data;
   const struct run *next_run, *end_run;
   struct execution_step step;
};

static void
take_step(struct step_walk *walk, const struct run *run, const struct entry *entry)
{
   walk->step.run = run;
   walk->step.entry = entry;
   walk->visit(walk->data, &walk->step);
   walk->step.number++;
}

static void
walk_entries(struct step_walk *walk, const struct run *run)
{
   gt_array_foreach(entry, &run->recording->entries) {
      if (entry->kind != ENTRY_SECONDARY)
         take_step(walk, run, entry);
      else if (walk->next_run < walk->end_run)
         walk_entries(walk, walk->next_run++);
   }
}

void
execution_walk(const struct execution *execution,
               void (*visit)(void *data, const struct execution_step *step), void *data)
{
   if (!execution->runs.count)
      return;

   struct step_walk walk = {visit, data, execution->runs.items,
                            gt_array_last(&execution->runs) + 1};
   while (walk.next_run < walk.end_run) {
      const struct run *run = walk.next_run++;

      if (run->is_primary) {
         walk.step.primary = run;
         walk_entries(&walk, run);
         take_step(&walk, run, NULL);
      }
   }
}

static const struct batch_progress nothing_known = {.limit = UINT32_MAX};

struct progress_search {
   struct batch_progress progress;
   const uint64_t *stamps;
   bool is_primary_begun, has_marks;
};

static void
note_step(struct batch_progress *progress, const struct execution_step *step, bool is_passed)
{
   /* What lies beyond may be left from an earlier execution. */
   if (progress->limit != UINT32_MAX)
      return;

   if (is_passed)
      progress->passed = step->number + 1;
   else
      progress->limit = step->number + 1;
}

static void
look_at_mark(void *data, const struct execution_step *step)
{
   struct progress_search *search = data;
   const struct recording *recording = step->run->recording, *primary = step->primary->recording;

   if (search->progress.limit != UINT32_MAX || !has_hang_marks(recording) ||
       !hang_marks_follow(recording, step->entry))
      return;

   const uint32_t own =
      step->entry ? MARK_AFTER_ENTRY(step->entry - recording->entries.items) : MARK_CLOSED;

   search->has_marks = true;
   search->is_primary_begun = has_hang_marks(primary) && hang_marks_read(primary) != MARK_NOT_BEGUN;
   note_step(&search->progress, step, hang_marks_read(recording) >= own);
}

static void
look_at_stamp(void *data, const struct execution_step *step)
{
   struct progress_search *search = data;
   const struct entry *entry = step->entry;
   const uint32_t stamp = !entry                          ? step->run->recording->closing
                          : entry->kind == ENTRY_COMMAND  ? entry->command.end_stamp
                          : entry->kind == ENTRY_PASS_END ? entry->stamp
                                                          : STAMP_MISSING;

   if (stamp < step->run->recording->stamp_count)
      note_step(&search->progress, step,
                search->stamps[2 * (size_t)(step->run->first_result + stamp) + 1]);
}

/* Until the batch begins and resets them, its queries hold the times of earlier work. */
static bool
has_fresh_stamps(struct vulkan_queue *queue, const struct execution *execution)
{
   const struct glimpse *glimpse = &queue->glimpse;
   const bool may_be_stale = execution->reading == READ_FROM_COPY;
   bool has_any = false;

   if (may_be_stale && !queue->clock->calibrated)
      return false;

   for (uint32_t i = 0; i < glimpse->stamps.count; i += 2) {
      if (!glimpse->stamps.items[i + 1])
         continue;

      has_any = true;
      if (may_be_stale &&
          gt_clock_map_to_host(queue->clock, glimpse->stamps.items[i], glimpse->taken_at) +
                queue->clock->estimate.error + 100 * GT_US <
             execution->submitted)
         return false;
   }
   return has_any;
}

static struct batch_progress
progress_by_marks(const struct execution *execution)
{
   struct progress_search search = {nothing_known};

   if (execution->device->instruments[INSTRUMENT_HANG_MARKS] && !execution->last_repeat)
      execution_walk(execution, look_at_mark, &search);

   if (search.is_primary_begun && search.progress.limit != UINT32_MAX) {
      search.progress.source = PROGRESS_BY_MARKS;
      return search.progress;
   }
   return (struct batch_progress){
      .limit = UINT32_MAX, .is_closed = search.has_marks && search.progress.limit == UINT32_MAX};
}

static struct batch_progress
progress_by_stamps(struct vulkan_queue *queue, const struct execution *execution)
{
   struct progress_search search = {nothing_known, queue->glimpse.stamps.items};

   if (queue->glimpse.serial != execution->serial || !queue->glimpse.stamps.count)
      return nothing_known;

   search.progress.source =
      has_fresh_stamps(queue, execution) ? PROGRESS_BY_STAMPS : PROGRESS_NO_STAMP_YET;
   if (search.progress.source == PROGRESS_BY_STAMPS)
      execution_walk(execution, look_at_stamp, &search);
   return search.progress;
}

struct batch_progress
execution_progress(struct vulkan_queue *queue, const struct execution *execution)
{
   const struct batch_progress marks = progress_by_marks(execution);
   struct batch_progress stamps = progress_by_stamps(queue, execution);

   /* Stamps may be finer, as in a pass of secondaries. Marks are newer, above all after a loss. */
   if (marks.source == PROGRESS_BY_MARKS && stamps.passed <= marks.passed)
      return marks;

   stamps.is_closed = marks.is_closed;
   return stamps;
}
