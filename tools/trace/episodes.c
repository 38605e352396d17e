/* SPDX-License-Identifier: MIT */
#include "trace/episodes.h"

#include "tool.h"

/* Beyond this many, an episode's busy times get little memory. */
#define ROOMY_EPISODES 10

static uint64_t
length_of(const struct episode *episode)
{
   return episode->end - episode->start;
}

/* Choosing */

static struct episode *
offer(struct ranking *ranking, const struct summary_process *process, uint64_t start, uint64_t end)
{
   struct episode *episode = ranking_offer(ranking, end - start, sizeof(*episode));

   if (episode)
      *episode = (struct episode){episode->rank, process, start, end};
   return episode;
}

static void
offer_gaps(struct episodes *episodes, const struct summary_process *process)
{
   const struct stretch *stretches = process->busy.stretches.items;

   for (uint32_t i = 1; i < process->busy.stretches.count; i++) {
      struct episode *gap =
         offer(&episodes->gaps, process, stretches[i - 1].end, stretches[i].start);
      if (gap)
         gap->closer = stretches[i].opener;
   }
}

static int
compare_starts(const void *left, const void *right)
{
   const struct episode *a = ((const struct placed_episode *)left)->episode;
   const struct episode *b = ((const struct placed_episode *)right)->episode;
   const int order = order_of(a->process->key.kind, b->process->key.kind);

   return order ? order : order_of(a->start, b->start);
}

static int
compare_closers(const void *left, const void *right)
{
   return order_of(((const struct placed_episode *)left)->episode->closer,
                   ((const struct placed_episode *)right)->episode->closer);
}

static void
put_in_order(episode_order *order, const struct ranking *ranking,
             int (*compare)(const void *, const void *))
{
   gt_array_foreach(item, &ranking->items)
      need_memory(gt_array_push(order, (struct placed_episode){(struct episode *)*item}));
   SORT_ARRAY(order, compare);

   gt_array_foreach(at, order) {
      const bool follows = at > order->items && at[-1].episode->process == at->episode->process;
      at->reach = MAX2(at->episode->end, follows ? at[-1].reach : 0);
   }
}

static void
settle_choice(struct ranking *ranking)
{
   ranking_settle(ranking);
   for (uint32_t i = ROOMY_EPISODES; i < ranking->items.count; i++) {
      struct episode *episode = (struct episode *)ranking->items.items[i];

      episode->gpu.limit = BUSY_LEAST_LIMIT;
      for (unsigned activity = 0; activity < ACTIVITY_COUNT; activity++)
         episode->host[activity].limit = BUSY_LEAST_LIMIT;
   }
}

void
episodes_init(struct episodes *episodes, const struct summary *summary)
{
   *episodes = (struct episodes){
      .summary = summary,
      .gaps.room = longest_wanted(summary->filter.options, LONGEST_EVENTS),
      .frames.room = summary->pacing.worst.room,
   };

   gt_array_foreach(row, &summary->processes.rows) {
      const struct summary_process *process = *row;

      /* What `export` added has no host. */
      if (process->pid)
         offer_gaps(episodes, process);
   }
   gt_array_foreach(item, &summary->pacing.worst.items) {
      const struct judged_frame *frame = &((const struct ranked_frame *)*item)->frame;
      struct episode *episode = offer(&episodes->frames, frame->window->process, frame->start,
                                      frame->start + frame->duration);
      if (episode)
         episode->frame = frame;
   }

   settle_choice(&episodes->gaps);
   settle_choice(&episodes->frames);
   put_in_order(&episodes->gaps_in_order, &episodes->gaps, compare_starts);
   put_in_order(&episodes->gaps_by_closer, &episodes->gaps, compare_closers);
   put_in_order(&episodes->frames_in_order, &episodes->frames, compare_starts);
}

/* Finding */

static bool
is_of(const struct episode *episode, const struct gt_read_process *process)
{
   return episode->process->key.kind == process->sequence;
}

/* How many are of an earlier process, or of this one and start before this time. */
static uint32_t
count_before(const episode_order *order, const struct gt_read_process *process, uint64_t time)
{
   uint32_t low = 0, high = order->count;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      const struct episode *episode = order->items[middle].episode;

      if (is_of(episode, process) ? episode->start < time
                                  : episode->process->key.kind < process->sequence)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

/* Counts `place` down to the next episode that may reach past this time; or returns NULL. */
static struct episode *
next_reaching(const episode_order *order, uint32_t *place, const struct gt_read_process *process,
              uint64_t time)
{
   const struct placed_episode *at = *place ? &order->items[--*place] : NULL;
   return at && is_of(at->episode, process) && at->reach > time ? at->episode : NULL;
}

bool
episodes_want(const struct episodes *episodes, const struct gt_read_extent *extent)
{
   gt_array_foreach(at, &episodes->frames_in_order) {
      if (extent->to >= at->episode->start && extent->from <= at->episode->end)
         return true;
   }
   gt_array_foreach(at, &episodes->gaps_in_order) {
      const struct episode *gap = at->episode;

      if ((extent->to >= gap->start && (!gap->next || extent->from <= gap->next_start)) ||
          (extent->first_caused <= gap->closer && gap->closer <= extent->last_caused))
         return true;
   }
   return false;
}

/* Filling in */

static void
note_next_work(struct episodes *episodes, const struct gt_read_slice *slice)
{
   uint32_t place = count_before(&episodes->gaps_in_order, slice->process, slice->start);
   struct episode *gap = next_reaching(&episodes->gaps_in_order, &place, slice->process, 0);

   /* A command buffer's name stands in until something inside it turns up. */
   const uint64_t start = slice->start + (is_container(slice->stage) ? slice->duration : 0);

   if (gap && slice->start >= gap->end && (!gap->next || start < gap->next_start)) {
      free(gap->next);
      gap->next = format("%s", slice->name);
      gap->next_start = start;
   }
}

void
episodes_add_slice(struct episodes *episodes, const struct gt_read_slice *slice)
{
   const episode_order *frames = &episodes->frames_in_order;
   const uint64_t end = slice->start + slice->duration;

   if (!occupies_queue(slice))
      return;

   note_next_work(episodes, slice);

   uint32_t place = count_before(frames, slice->process, end);
   for (struct episode *frame;
        (frame = next_reaching(frames, &place, slice->process, slice->start));)
      busy_add(&frame->gpu, MAX2(slice->start, frame->start), MIN2(end, frame->end), 0);
}

static void
add_call(struct episode *episode, const struct gt_read_span *call)
{
   const uint64_t start = MAX2(call->start, episode->start);
   const uint64_t end = MIN2(call->start + call->duration, episode->end);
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

static void
add_call_to_each(const episode_order *order, const struct gt_read_span *call)
{
   uint32_t place = count_before(order, call->process, call->start + call->duration);

   for (struct episode *at; (at = next_reaching(order, &place, call->process, call->start));)
      add_call(at, call);
}

static void
note_submit(const episode_order *gaps, const struct gt_read_span *call)
{
   uint32_t low = 0, high = gaps->count;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (gaps->items[middle].episode->closer < call->first_caused)
         low = middle + 1;
      else
         high = middle;
   }
   for (; low < gaps->count && gaps->items[low].episode->closer <= call->last_caused; low++) {
      if (is_of(gaps->items[low].episode, call->process))
         gaps->items[low].episode->submitted = call->start + call->duration;
   }
}

void
episodes_add_call(struct episodes *episodes, const struct gt_read_span *call)
{
   if (call->first_caused)
      note_submit(&episodes->gaps_by_closer, call);
   add_call_to_each(&episodes->gaps_in_order, call);
   add_call_to_each(&episodes->frames_in_order, call);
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
finish_list(struct ranking *list)
{
   gt_array_foreach(item, &list->items) {
      struct episode *episode = (struct episode *)*item;

      for (unsigned i = 0; i < ACTIVITY_COUNT; i++) {
         busy_finish(&episode->host[i]);
         free(episode->calls[i].name);
      }
      busy_finish(&episode->gpu);
      free(episode->next);
   }
   ranking_finish(list);
}

void
episodes_finish(struct episodes *episodes)
{
   finish_list(&episodes->gaps);
   finish_list(&episodes->frames);
   gt_array_finish(&episodes->gaps_in_order);
   gt_array_finish(&episodes->gaps_by_closer);
   gt_array_finish(&episodes->frames_in_order);
}
