/* SPDX-License-Identifier: MIT */
#include "trace/episodes.h"

#include "tool.h"

const char *
activity_name(enum activity activity)
{
   static const char *const names[ACTIVITY_COUNT] = {"compiling", "submitting", "waiting"};
   return names[activity];
}

enum activity
activity_of_call(const char *name)
{
   static const struct {
      const char *part;
      enum activity activity;
   } parts[] = {
      {"vkCreate", ACTIVITY_COMPILING},
      {"Program", ACTIVITY_COMPILING},
      {"clEnqueueWaitForEvents", ACTIVITY_SUBMITTING},
      {"Wait", ACTIVITY_WAITING},
      {"Finish", ACTIVITY_WAITING},
      {"vkAcquire", ACTIVITY_WAITING},
      {"Present", ACTIVITY_WAITING},
      {"QueryPoolResults", ACTIVITY_WAITING},
      {GT_CALL_POLLING, ACTIVITY_WAITING},

      /* These are long only when they block. */
      {"clEnqueueRead", ACTIVITY_WAITING},
      {"clEnqueueWrite", ACTIVITY_WAITING},
      {"clEnqueueMap", ACTIVITY_WAITING},
      {"clEnqueueSVMMap", ACTIVITY_WAITING},
      {"clEnqueueSVMMemcpy", ACTIVITY_WAITING},
      {"clEnqueueMemcpyINTEL", ACTIVITY_WAITING},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
      if (strstr(name, parts[i].part))
         return parts[i].activity;
   }
   return ACTIVITY_SUBMITTING;
}

static uint64_t
length_of(const struct episode *episode)
{
   return episode->end - episode->start;
}

static void
keep_if_long(struct episode *list, unsigned *count, unsigned room, const struct episode *episode)
{
   unsigned place = *count;

   while (place && length_of(&list[place - 1]) < length_of(episode))
      place--;
   if (place == room || !length_of(episode))
      return;

   *count = MIN2(*count + 1, room);
   memmove(list + place + 1, list + place, (*count - 1 - place) * sizeof(*list));
   list[place] = *episode;
}

void
episodes_init(struct episodes *episodes, const struct summary *summary)
{
   *episodes = (struct episodes){.summary = summary};

   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;
      const struct stretch *stretches = process->busy.stretches.items;

      /* What `export` added has no host. */
      if (!process->pid)
         continue;

      for (uint32_t i = 1; i < process->busy.stretches.count; i++) {
         const struct episode gap = {process, stretches[i - 1].end, stretches[i].start,
                                     .closer = stretches[i].opener};
         keep_if_long(episodes->gaps, &episodes->gap_count, LONGEST_GAPS, &gap);
      }
      for (unsigned i = 0; i < WORST_FRAMES; i++) {
         const struct summary_frame *worst = &process->worst_frames[i];
         const struct episode frame = {process, worst->start, worst->start + worst->duration,
                                       .frame = worst->number};
         keep_if_long(episodes->frames, &episodes->frame_count, WORST_FRAMES, &frame);
      }
   }
}

static bool
is_of(const struct episode *episode, const struct gt_read_process *process)
{
   return episode->process->key.kind == process->sequence;
}

void
episodes_add_slice(struct episodes *episodes, const struct gt_read_slice *slice)
{
   if (!occupies_queue(slice))
      return;

   for (struct episode *gap = episodes->gaps; gap < episodes->gaps + episodes->gap_count; gap++) {
      /* A command buffer's name stands in until something inside it turns up. */
      const uint64_t start =
         is_container(slice->stage) ? slice->start + slice->duration : slice->start;

      if (slice->start >= gap->end && (!gap->next || start < gap->next_start) &&
          is_of(gap, slice->process)) {
         free(gap->next);
         gap->next = format("%s", slice->name);
         gap->next_start = start;
      }
   }

   for (unsigned i = 0; i < episodes->frame_count; i++) {
      struct episode *frame = &episodes->frames[i];
      if (is_of(frame, slice->process))
         busy_add(&frame->gpu, MAX2(slice->start, frame->start),
                  MIN2(slice->start + slice->duration, frame->end), 0);
   }
}

static void
add_call(struct episode *episode, const struct gt_read_span *call)
{
   const uint64_t start = MAX2(call->start, episode->start);
   const uint64_t end = MIN2(call->start + call->duration, episode->end);

   if (!is_of(episode, call->process))
      return;
   if (episode->closer && episode->closer >= call->first_caused &&
       episode->closer <= call->last_caused)
      episode->submitted = call->start + call->duration;
   if (start >= end)
      return;

   const enum activity activity = activity_of_call(call->name);
   busy_add(&episode->host[activity], start, end, 0);
   if (end - start > episode->calls[activity].ns) {
      free(episode->calls[activity].name);
      episode->calls[activity].name = format("%s", call->name);
      episode->calls[activity].ns = end - start;
   }
}

void
episodes_add_call(struct episodes *episodes, const struct gt_read_span *call)
{
   for (unsigned i = 0; i < episodes->gap_count; i++)
      add_call(&episodes->gaps[i], call);
   for (unsigned i = 0; i < episodes->frame_count; i++)
      add_call(&episodes->frames[i], call);
}

/*
 * Many programs have a thread that always waits, so another activity that fills
 * half the time comes first.
 */
struct episode_verdict
episode_verdict(const struct episode *episode)
{
   uint64_t in_calls = 0, most = 0;
   enum activity chosen = 0;

   for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
      const uint64_t ns = busy_total(&episode->host[activity]);

      if (ns > most && most <= length_of(episode) / 2) {
         most = ns;
         chosen = activity;
      }
      in_calls = add_counts(in_calls, ns);
   }

   if (most < length_of(episode) - MIN2(in_calls, length_of(episode)))
      return (struct episode_verdict){"not submitting"};
   return (struct episode_verdict){activity_name(chosen), episode->calls[chosen].name};
}

static void
finish_list(struct episode *list, unsigned count)
{
   for (struct episode *episode = list; episode < list + count; episode++) {
      for (unsigned i = 0; i < ACTIVITY_COUNT; i++) {
         busy_finish(&episode->host[i]);
         free(episode->calls[i].name);
      }
      busy_finish(&episode->gpu);
      free(episode->next);
   }
}

void
episodes_finish(struct episodes *episodes)
{
   finish_list(episodes->gaps, episodes->gap_count);
   finish_list(episodes->frames, episodes->frame_count);
}
