/* SPDX-License-Identifier: MIT */
#include "trace/tracks.h"

#include <inttypes.h>

#include "analysis/budget.h"
#include "output/lanes.h"
#include "tool.h"
#include "trace/episodes.h"
#include "util/hash.h"

#define MAX_LANE_BYTES (1u << 20)

/* An id's upper bits number its process, and a call causes only its own process's work. */
#define ID_MASK (((uint64_t)1 << 48) - 1)

/* Frames and counters have room of their own, so they outlast the detail of a long run. */
enum allowance {
   ALLOWANCE_DETAIL,
   ALLOWANCE_OUTLINE,
   ALLOWANCE_COUNT,
};

static const struct {
   const char *events;
   uint64_t bytes;
} allowances[ALLOWANCE_COUNT] = {
   [ALLOWANCE_DETAIL] = {"slices and calls", 40u << 20},
   [ALLOWANCE_OUTLINE] = {"frames and counter values", 8u << 20},
};

/* The name is its track's, and the kind a hash of all else that tells it apart. */
struct known_lane {
   struct row_key key;
   bool is_added;
   uint32_t number;

   /* A counter's last value before the range. */
   bool has_earlier;
   uint64_t earlier_time;
   int64_t earlier_value;
};

struct track_pass {
   const struct summary *summary;
   uint64_t start, end;
   struct budget budgets[ALLOWANCE_COUNT];

   /* These begin anew with each reading. */
   struct lanes *lanes;
   struct tally known_lanes, tracks;
   uint64_t left_out[ALLOWANCE_COUNT];
};

static enum allowance
allowance_of(enum lane_type type)
{
   return type == LANE_THREAD || type == LANE_QUEUE ? ALLOWANCE_DETAIL : ALLOWANCE_OUTLINE;
}

static int64_t
since_origin(const struct track_pass *pass, uint64_t time)
{
   const uint64_t origin = pass->summary->origin;
   return time < origin ? -(int64_t)MIN2(origin - time, INT64_MAX)
                        : (int64_t)MIN2(time - origin, INT64_MAX);
}

/* Lanes */

static char *
name_process(const struct gt_read_process *process)
{
   char *name = process->pid ? format("%s %u", process->name, process->pid) : format("%s", "");

   if (process->machine.name)
      append(&name, " on ", "%s", process->machine.name);
   return name;
}

/* NULL if there are too many. A queue is a track that has only a name. */
static struct known_lane *
find_lane(struct track_pass *pass, const struct gt_read_process *process,
          const struct gt_read_track *track, enum lane_type type, const char *kind)
{
   const uint64_t owner = (uint64_t)process->sequence << 32 | type << 16;
   const uint64_t track_hash = gt_hash(owner, &track->uuid, sizeof(track->uuid));
   struct known_lane *lane = tally_get_within(
      &pass->known_lanes, gt_hash(track_hash, kind, strlen(kind)), track->name, sizeof(*lane));
   if (!lane || lane->is_added)
      return lane;

   const struct row_key *row = tally_get(&pass->tracks, track_hash, track->name, sizeof(*row));
   char *process_name = name_process(process), *name = format("%s", track->name);
   if (type == LANE_THREAD)
      append(&name, " ", "%u", track->tid);

   const struct lane_description description = {
      type, process->sequence, row->index, process->pid, process_name, name, kind,
   };
   lane->number = lanes_add_lane(pass->lanes, &description);
   lane->is_added = true;
   free(process_name);
   free(name);
   return lane;
}

/* Events */

/* Unlike the tables, the timeline also has what began earlier and reaches into the range. */
static bool
admit(struct track_pass *pass, enum lane_type type, uint64_t start, uint64_t duration)
{
   const enum allowance allowance = allowance_of(type);

   if (start >= pass->end || (start < pass->start && start + duration <= pass->start))
      return false;
   if (start < pass->budgets[allowance].until)
      return true;

   pass->left_out[allowance]++;
   return false;
}

static void
add_event(struct track_pass *pass, enum lane_type type, const struct known_lane *lane,
          uint64_t start, uint64_t duration, struct lane_event event)
{
   struct budget *budget = &pass->budgets[allowance_of(type)];

   event.start = since_origin(pass, start);
   event.end = since_origin(pass, start + duration);
   budget_charge(budget, start, lanes_add_event(pass->lanes, lane->number, &event));
   if (budget_is_exceeded(budget))
      lanes_abandon(pass->lanes);
}

static void
add_size(struct lanes *lanes, const char *key, const uint32_t size[3])
{
   char text[3 * sizeof("4294967295")];

   if (size[0]) {
      snprintf(text, sizeof(text), "%ux%ux%u", size[0], size[1], size[2]);
      lanes_add_field(lanes, key, text);
   }
}

static void
add_slice(void *data, const struct gt_read_slice *slice)
{
   struct track_pass *pass = data;
   const struct filter *filter = &pass->summary->filter;
   if (!filter_takes_queue(filter, slice) || !filter_takes_name(filter, slice->name) ||
       !admit(pass, LANE_QUEUE, slice->start, slice->duration))
      return;

   const struct known_lane *lane =
      find_lane(pass, slice->process, &(struct gt_read_track){.name = slice->queue}, LANE_QUEUE,
                gt_stage_name(slice->stage));
   if (!lane)
      return;

   const struct gt_read_launch launch = gt_read_launch(slice);
   add_size(pass->lanes, "grid", launch.grid);
   add_size(pass->lanes, "workgroup", launch.workgroup);
   if (*slice->variant)
      lanes_add_field(pass->lanes, "variant", slice->variant);

   /* A stack's number says nothing to people, who have its caller. */
   char key[GT_READ_MAX_TEXT], value[GT_READ_MAX_TEXT];
   for (struct pb_message rest = slice->encoded; gt_read_next_extra(&rest, key, value);) {
      if (strcmp(key, GT_EXTRA_STACK) != 0)
         lanes_add_field(pass->lanes, key, value);
   }

   add_event(pass, LANE_QUEUE, lane, slice->start, slice->duration,
             (struct lane_event){slice->name, .id = (int64_t)(slice->id & ID_MASK),
                                 .group = slice->submission});
}

static void
add_call(void *data, const struct gt_read_span *call)
{
   struct track_pass *pass = data;
   const struct filter *filter = &pass->summary->filter;
   if (!filter_takes_process(filter, call->process) || !filter_takes_name(filter, call->name) ||
       !admit(pass, LANE_THREAD, call->start, call->duration))
      return;

   const uint32_t caused = call->first_caused ? call->last_caused - call->first_caused + 1 : 0;
   const struct known_lane *lane = find_lane(pass, call->process, call->track, LANE_THREAD,
                                             activity_name(activity_of_call(call->name)));
   if (lane)
      add_event(pass, LANE_THREAD, lane, call->start, call->duration,
                (struct lane_event){call->name, .id = (int64_t)(call->first_caused & ID_MASK),
                                    .group = caused});
}

static void
add_frame(void *data, const struct gt_read_span *frame)
{
   struct track_pass *pass = data;
   if (!filter_takes_process(&pass->summary->filter, frame->process) ||
       !admit(pass, LANE_FRAMES, frame->start, frame->duration))
      return;

   char name[sizeof("swapchain 4294967295")] = "";
   if (frame->swapchain)
      snprintf(name, sizeof(name), "swapchain %u", frame->swapchain);

   const struct gt_read_track track = {frame->track->uuid, name};
   const struct known_lane *lane =
      find_lane(pass, frame->process, &track, LANE_FRAMES, GT_EVENT_FRAME);
   if (!lane)
      return;

   lanes_add_field(pass->lanes, "present_mode", frame->present_mode);
   add_event(pass, LANE_FRAMES, lane, frame->start, frame->duration,
             (struct lane_event){GT_EVENT_FRAME, .id = (int64_t)(frame->number & INT64_MAX)});
}

static void
add_counter(void *data, const struct gt_read_counter *counter)
{
   struct track_pass *pass = data;
   const bool is_earlier = counter->time < pass->start;
   if (!filter_takes_process(&pass->summary->filter, counter->process) ||
       (!is_earlier && !admit(pass, LANE_COUNTER, counter->time, 0)))
      return;

   struct known_lane *lane = find_lane(pass, counter->process, counter->track, LANE_COUNTER,
                                       counter->track->counts_bytes ? "bytes" : "count");
   if (lane && !is_earlier) {
      add_event(pass, LANE_COUNTER, lane, counter->time, 0,
                (struct lane_event){counter->track->name, .id = counter->value});
   } else if (lane && counter->time >= lane->earlier_time) {
      lane->has_earlier = true;
      lane->earlier_time = counter->time;
      lane->earlier_value = counter->value;
   }
}

/* These and the stuck work are few, and so they are not charged for. */
static void
add_earlier_values(struct track_pass *pass)
{
   gt_array_foreach(row, &pass->known_lanes.rows) {
      const struct known_lane *lane = *row;
      const int64_t time = since_origin(pass, lane->earlier_time);

      if (lane->has_earlier)
         lanes_add_event(pass->lanes, lane->number,
                         &(struct lane_event){lane->key.name, time, time, lane->earlier_value});
   }
}

static void
add_stuck_work(struct track_pass *pass, const struct stalled_queue *queue,
               const struct stalled_work *work)
{
   const struct gt_read_process process = {queue->key.kind, queue->pid, queue->process};
   const struct known_lane *lane = find_lane(
      pass, &process, &(struct gt_read_track){.name = queue->key.name}, LANE_QUEUE, "stuck");
   if (!lane)
      return;

   char *count = work->count > 1 ? format("%" PRIu64, work->count) : NULL;
   const char *const fields[][2] = {
      {"state", gt_flight_state_name(work->state)},
      {"stage", work->stage},
      {"count", count},
      {"labels", work->labels},
      {"grid", work->grid},
      {"workgroup", work->workgroup},
      {"global_size", work->global_size},
      {"waits_for", work->waits_for},
      {"doubt", work->doubt},
   };
   for (unsigned i = 0; i < ARRAY_SIZE(fields); i++)
      lanes_add_field(pass->lanes, fields[i][0], fields[i][1]);
   lanes_add_event(pass->lanes, lane->number,
                   &(struct lane_event){work->name,
                                        since_origin(pass, MIN2(work->since, queue->seen_at)),
                                        since_origin(pass, queue->seen_at)});
   free(count);
}

static void
add_stalls(struct track_pass *pass)
{
   gt_array_foreach(row, &pass->summary->stalls.queues.rows) {
      const struct stalled_queue *queue = *row;

      gt_array_foreach(work, &queue->work) {
         if (work->state == GT_FLIGHT_RUNNING || work->state == GT_FLIGHT_QUEUED)
            add_stuck_work(pass, queue, work);
      }
   }
}

/* Readings */

static void
forget_reading(struct track_pass *pass)
{
   lanes_destroy(pass->lanes);
   tally_finish(&pass->known_lanes, NULL);
   tally_finish(&pass->tracks, NULL);

   pass->lanes = NULL;
   pass->known_lanes = (struct tally){.max_size = MAX_LANE_BYTES};
   pass->tracks = (struct tally){0};
   memset(pass->left_out, 0, sizeof(pass->left_out));
}

/* False if the trace cannot be read. With no temporary file, `lanes` is left NULL, and errno set.
 */
static bool
read_until_it_fits(struct track_pass *pass, const struct input *input)
{
   static const struct gt_trace_visitor visitor = {
      .slice = add_slice,
      .call = add_call,
      .frame = add_frame,
      .counter = add_counter,
   };

   for (bool fits = false; !fits;) {
      forget_reading(pass);
      pass->lanes = lanes_create();
      if (!pass->lanes)
         return true;

      input_expect_another_pass(input);
      if (!gt_trace_read_from(input, &visitor, pass, &(struct gt_packets_result){0}))
         return false;

      fits = true;
      for (enum allowance i = 0; i < ALLOWANCE_COUNT; i++)
         fits &= budget_settle(&pass->budgets[i]);
   }
   return true;
}

static bool
close_lanes(struct track_pass *pass)
{
   struct lanes_extent extent = {since_origin(pass, pass->start), since_origin(pass, pass->end)};

   for (enum lane_type type = 0; type < LANE_TYPE_COUNT; type++) {
      const enum allowance i = allowance_of(type);
      extent.until[type] =
         pass->left_out[i] ? since_origin(pass, pass->budgets[i].until) : extent.end;
   }
   add_earlier_values(pass);
   add_stalls(pass);
   return lanes_close(pass->lanes, &extent);
}

static void
say_what_is_left_out(struct document *document, const struct track_pass *pass)
{
   for (enum allowance i = 0; i < ALLOWANCE_COUNT; i++) {
      const int64_t us = MAX2(since_origin(pass, pass->budgets[i].until), 0) / 1000;

      if (pass->left_out[i])
         document_add_caveat(document,
                             "the timeline has no room for the last %" PRIu64 " %s; --from %" PRId64
                             ".%06" PRId64 "s makes a page of them",
                             pass->left_out[i], allowances[i].events, us / 1000000, us % 1000000);
   }
   if (pass->known_lanes.overflowed)
      document_add_caveat(document,
                          "the timeline has room for only the first %u tracks; "
                          "--process and --queue choose others",
                          pass->tracks.rows.count);
}

bool
describe_tracks(struct document *document, struct plot *overview, const struct input *input,
                const struct summary *summary)
{
   struct track_pass pass = {.summary = summary};

   /* The last event may have no length. */
   pass.start = MAX2(summary->origin, summary->filter.from);
   pass.end = MAX2(pass.start, MIN2(add_counts(summary->finish, 1), summary->filter.to));
   for (enum allowance i = 0; i < ALLOWANCE_COUNT; i++)
      budget_init(&pass.budgets[i], allowances[i].bytes, pass.start, pass.end);

   const bool read = read_until_it_fits(&pass, input);
   if (read && pass.lanes && close_lanes(&pass)) {
      say_what_is_left_out(document, &pass);
      plot_take_lanes(overview, pass.lanes);
      pass.lanes = NULL;
   } else if (read) {
      document_add_caveat(document, "no timeline: cannot write a temporary file, in TMPDIR: %m");
   }
   forget_reading(&pass);
   return read;
}
