/* SPDX-License-Identifier: MIT */
#include <assert.h>
#include <inttypes.h>

#include "output/timeline_private.h"
#include "tool.h"
#include "trace/packet.h"

#define CONTEXT_ID 1

/* Room for a text or a few numbers, with their tags. */
#define ITEM_SIZE ((size_t)PB_MAX_TEXT + 64)

/* pb_close() takes lengths of up to 2 MiB. */
#define MAX_FIELDS 512u

/* `time` may be NULL. */
static struct pb_packet
open_packet(struct output_timeline *timeline, uint32_t sequence, const uint64_t *time,
            unsigned flags, unsigned payload_field)
{
   need_memory(gt_array_reserve(&timeline->buffer, (2 * MAX_FIELDS + 4) * ITEM_SIZE));

   if (time)
      timeline->some_time = *time;
   return pb_open_packet(timeline->buffer.items, sequence, time, flags, payload_field);
}

static void
close_packet_of(struct output_timeline *timeline, struct pb_packet *packet, uint32_t machine)
{
   pb_close(&packet->at, packet->payload);
   if (machine)
      pb_uint(&packet->at, PB_PACKET_MACHINE, machine);
   pb_close(&packet->at, packet->body);
   fwrite_unlocked(timeline->buffer.items, 1, packet->at - timeline->buffer.items, timeline->file);
}

static void
close_packet(struct output_timeline *timeline, struct pb_packet *packet)
{
   close_packet_of(timeline, packet, 0);
}

/* Sequences */

/* Without a trace, nothing is known of the other clocks, but Perfetto needs a way to its own. */
static void
write_snapshot(struct output_timeline *timeline, uint32_t sequence)
{
   static const unsigned clocks[] = {PB_CLOCK_MONOTONIC, PB_CLOCK_BOOTTIME};
   struct pb_packet packet = open_packet(timeline, sequence, NULL, 0, PB_PACKET_CLOCK_SNAPSHOT);

   for (unsigned i = 0; i < ARRAY_SIZE(clocks); i++)
      pb_clock_reading(&packet.at, clocks[i], 0);
   pb_uint(&packet.at, PB_SNAPSHOT_PRIMARY, PB_CLOCK_MONOTONIC);
   close_packet(timeline, &packet);
   timeline->has_snapshot = true;
}

void
timeline_set_clock(struct output_timeline *timeline, struct pb_message snapshot)
{
   assert(!timeline->has_snapshot && pb_size(snapshot) <= MAX_FIELDS * ITEM_SIZE);

   struct pb_packet packet = open_packet(timeline, 1, NULL, 0, PB_PACKET_CLOCK_SNAPSHOT);
   packet.at = mempcpy(packet.at, snapshot.at, pb_size(snapshot));
   close_packet(timeline, &packet);
   timeline->has_snapshot = true;
}

void
timeline_set_shift(struct output_timeline *timeline, uint64_t shift)
{
   timeline->shift = shift;
}

static uint32_t
start_sequence(struct output_timeline *timeline, uint32_t machine)
{
   const uint32_t sequence = ++timeline->last_sequence;
   if (!timeline->has_snapshot)
      write_snapshot(timeline, sequence);

   struct pb_packet packet =
      open_packet(timeline, sequence, NULL, PB_FLAG_STARTS_STATE, PB_PACKET_DEFAULTS);
   pb_uint(&packet.at, PB_DEFAULTS_CLOCK, PB_CLOCK_MONOTONIC);
   close_packet_of(timeline, &packet, machine);
   return sequence;
}

static uint32_t
own_sequence(struct output_timeline *timeline)
{
   if (!timeline->sequence)
      timeline->sequence = start_sequence(timeline, 0);
   return timeline->sequence;
}

static void
intern(struct output_timeline *timeline, uint32_t sequence, uint32_t machine, unsigned table,
       uint64_t id, const char *text)
{
   struct pb_packet packet =
      open_packet(timeline, sequence, NULL, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   pb_interned_name(&packet.at, table, id, text, 0);
   close_packet_of(timeline, &packet, machine);
}

/* Machines */

/*
 * Tells Perfetto that a machine's times are already the timeline's. A snapshot of its own would
 * make its clock that of the whole trace. Perfetto averages two rounds, ignores a time of 0, and in
 * older versions takes a machine's times by way of its boot clock.
 */
static void
write_clock_sync(struct output_timeline *timeline, uint32_t sequence, uint32_t machine)
{
   const uint64_t any_time = 1;
   struct pb_packet packet = open_packet(timeline, sequence, NULL, 0, PB_PACKET_CLOCK_SYNC);

   for (unsigned i = 0; i < 2; i++) {
      uint8_t *round = pb_open(&packet.at, PB_SYNC_ROUND);
      uint8_t *client = pb_open(&packet.at, PB_ROUND_CLIENT);
      pb_clock_reading(&packet.at, PB_CLOCK_MONOTONIC, any_time);
      pb_clock_reading(&packet.at, PB_CLOCK_BOOTTIME, any_time);
      pb_close(&packet.at, client);

      uint8_t *host = pb_open(&packet.at, PB_ROUND_HOST);
      pb_clock_reading(&packet.at, PB_CLOCK_MONOTONIC, any_time);
      pb_close(&packet.at, host);
      pb_close(&packet.at, round);
   }
   close_packet_of(timeline, &packet, machine);
}

void
timeline_describe_machine(struct output_timeline *timeline, uint32_t number, const char *name)
{
   const uint32_t sequence = start_sequence(timeline, number);
   if (number)
      write_clock_sync(timeline, sequence, number);

   struct pb_packet packet = open_packet(timeline, sequence, NULL, 0, PB_PACKET_SYSTEM_INFO);
   pb_text(&packet.at, PB_SYSTEM_MACHINE_NAME, name);
   close_packet_of(timeline, &packet, number);
}

/* Tracks */

static uint64_t
add_track(struct output_timeline *timeline, uint64_t parent, const char *name, bool is_counter)
{
   struct pb_packet packet =
      open_packet(timeline, own_sequence(timeline), NULL, 0, PB_PACKET_TRACK);

   pb_uint(&packet.at, PB_TRACK_UUID, ++timeline->last_track);
   pb_text(&packet.at, PB_TRACK_NAME, name);
   if (parent)
      pb_uint(&packet.at, PB_TRACK_PARENT, parent);
   if (is_counter)
      pb_close(&packet.at, pb_open(&packet.at, PB_TRACK_COUNTER));
   close_packet(timeline, &packet);
   return timeline->last_track;
}

uint64_t
timeline_add_track(struct output_timeline *timeline, uint64_t parent, const char *name)
{
   return add_track(timeline, parent, name, false);
}

uint64_t
timeline_add_counter(struct output_timeline *timeline, uint64_t parent, const char *name)
{
   return add_track(timeline, parent, name, true);
}

static uint64_t
name_id(struct output_timeline *timeline, const char *name)
{
   const uint32_t known = timeline->names.rows.count;
   const struct row_key *row = tally_get(&timeline->names, 0, name, sizeof(*row));

   if (row->index == known)
      intern(timeline, own_sequence(timeline), 0, PB_INTERNED_EVENT_NAME, row->index + 1, name);
   return row->index + 1;
}

static struct pb_packet
open_event(struct output_timeline *timeline, uint64_t track, unsigned type, uint64_t time,
           const char *name)
{
   const uint64_t id = name ? name_id(timeline, name) : 0;
   struct pb_packet packet = open_packet(timeline, own_sequence(timeline), &time,
                                         PB_FLAG_USES_STATE, PB_PACKET_TRACK_EVENT);

   pb_uint(&packet.at, PB_EVENT_TYPE, type);
   pb_uint(&packet.at, PB_EVENT_TRACK, track);
   if (id)
      pb_uint(&packet.at, PB_EVENT_NAME_ID, id);
   return packet;
}

static void
annotate(struct pb_packet *packet, const struct timeline_field *field)
{
   uint8_t *annotation = pb_open(&packet->at, PB_EVENT_ANNOTATION);

   pb_text(&packet->at, PB_ANNOTATION_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_ANNOTATION_STRING, field->text);
   else
      pb_uint(&packet->at, PB_ANNOTATION_UINT, field->number);
   pb_close(&packet->at, annotation);
}

void
timeline_write_slice(struct output_timeline *timeline, const struct timeline_slice *slice)
{
   const uint64_t start = slice->start + timeline->shift;
   const uint64_t end = MAX2(slice->start, slice->end) + timeline->shift;

   struct pb_packet packet = open_event(timeline, slice->track, PB_TYPE_BEGIN, start, slice->name);
   for (unsigned i = 0; i < MIN2(slice->field_count, MAX_FIELDS); i++)
      annotate(&packet, &slice->fields[i]);
   close_packet(timeline, &packet);

   packet = open_event(timeline, slice->track, PB_TYPE_END, end, NULL);
   close_packet(timeline, &packet);
}

void
timeline_write_count(struct output_timeline *timeline, uint64_t counter, uint64_t time,
                     uint64_t value)
{
   struct pb_packet packet =
      open_event(timeline, counter, PB_TYPE_COUNTER, time + timeline->shift, NULL);
   pb_uint(&packet.at, PB_EVENT_VALUE, value);
   close_packet(timeline, &packet);
}

void
timeline_write_loss(struct output_timeline *timeline, const char *reason, const char *text,
                    uint64_t count)
{
   need_memory(
      gt_array_push(&timeline->notes, (struct timeline_note){format("%s", text), reason, count}));
}

void
timeline_write_note(struct output_timeline *timeline, const char *text)
{
   timeline_write_loss(timeline, NULL, text, 0);
}

static uint64_t
own_track(struct output_timeline *timeline)
{
   if (!timeline->track)
      timeline->track = timeline_add_track(timeline, 0, "gputap");
   return timeline->track;
}

void
timeline_state_range(struct output_timeline *timeline, struct gt_time_range range)
{
   assert(!timeline->last_sequence);

   struct pb_packet packet =
      open_event(timeline, own_track(timeline), PB_TYPE_INSTANT, range.from, GT_EVENT_CUT);
   annotate(&packet, &(struct timeline_field){"duration_ns", .number = range.to - range.from});
   close_packet(timeline, &packet);
}

/* A note has no time of its own, and one far from the events would stretch the view. */
static void
write_notes(struct output_timeline *timeline)
{
   gt_array_foreach(note, &timeline->notes) {
      struct pb_packet packet =
         open_event(timeline, own_track(timeline), PB_TYPE_INSTANT, timeline->some_time,
                    note->reason ? GT_EVENT_LOSS : GT_EVENT_NOTE);
      if (note->reason)
         annotate(&packet, &(struct timeline_field){"reason", note->reason});
      annotate(&packet, &(struct timeline_field){"text", note->text});
      if (note->reason)
         annotate(&packet, &(struct timeline_field){"count", .number = note->count});
      close_packet(timeline, &packet);
      free(note->text);
   }
   gt_array_finish(&timeline->notes);
}

/* GPU queues */

struct tally *
timeline_gpus(struct output_timeline *timeline, uint32_t machine)
{
   struct timeline_machine *row = tally_get(&timeline->machines, machine, "", sizeof(*row));
   return &row->gpus;
}

void
timeline_write_gpus(struct output_timeline *timeline, uint32_t sequence, uint32_t machine)
{
   const struct tally *gpus = timeline_gpus(timeline, machine);
   struct pb_packet packet = open_packet(timeline, sequence, NULL, 0, PB_PACKET_GPU_INFO);

   for (uint32_t i = 0; i < MIN2(gpus->rows.count, TIMELINE_MAX_GPUS); i++) {
      uint8_t *gpu = pb_open(&packet.at, PB_GPU_INFO_GPU);
      pb_text(&packet.at, PB_GPU_NAME, ((struct row_key *)gpus->rows.items[i])->name);
      pb_close(&packet.at, gpu);
   }
   close_packet_of(timeline, &packet, machine);
}

static uint64_t
stage_id(const struct timeline_queue *queue, enum gt_stage stage)
{
   return queue->id + 1 + stage;
}

/* Perfetto joins queues of one id and name. Ids are a sequence's own, so each queue gets one. */
static void
describe_queue(struct output_timeline *timeline, struct timeline_queue *queue)
{
   queue->sequence = start_sequence(timeline, queue->machine);
   if (!queue->id)
      queue->id = 1;
   if (!queue->has_gpu) {
      const struct row_key *gpu =
         tally_get(timeline_gpus(timeline, queue->machine), 0, queue->key.name, sizeof(*gpu));

      queue->gpu = gpu->index;
      timeline_write_gpus(timeline, queue->sequence, queue->machine);
   }

   intern(timeline, queue->sequence, queue->machine, PB_INTERNED_SPECIFICATION, queue->id,
          queue->key.name);
   for (enum gt_stage stage = 0; stage < GT_STAGE_COUNT; stage++)
      intern(timeline, queue->sequence, queue->machine, PB_INTERNED_SPECIFICATION,
             stage_id(queue, stage), gt_stage_name(stage));

   struct pb_packet packet =
      open_packet(timeline, queue->sequence, NULL, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   uint8_t *context = pb_open(&packet.at, PB_INTERNED_CONTEXT);
   pb_uint(&packet.at, PB_ENTRY_ID, CONTEXT_ID);
   if (queue->pid) {
      pb_uint(&packet.at, PB_CONTEXT_PID, queue->pid);
      pb_uint(&packet.at, PB_CONTEXT_API, queue->api);
   }
   pb_close(&packet.at, context);
   close_packet_of(timeline, &packet, queue->machine);
}

uint64_t
timeline_add_queue(struct output_timeline *timeline, const char *name)
{
   struct timeline_queue *queue = tally_get(&timeline->queues, 0, name, sizeof(*queue));

   if (!queue->sequence)
      describe_queue(timeline, queue);
   return queue->key.index + 1;
}

void
timeline_write_gpu_slice(struct output_timeline *timeline, const struct timeline_slice *slice,
                         enum gt_stage stage, uint32_t submission)
{
   assert(slice->track && slice->track <= timeline->queues.rows.count);
   assert(stage < GT_STAGE_COUNT);

   const struct timeline_queue *queue = timeline->queues.rows.items[slice->track - 1];
   const uint64_t start = slice->start + timeline->shift;
   struct pb_packet packet =
      open_packet(timeline, queue->sequence, &start, PB_FLAG_USES_STATE, PB_PACKET_RENDER_STAGE);

   pb_uint(&packet.at, PB_STAGE_EVENT_ID, ++timeline->last_event);
   pb_uint(&packet.at, PB_STAGE_DURATION, MAX2(slice->start, slice->end) - slice->start);
   pb_uint(&packet.at, PB_STAGE_QUEUE, queue->id);
   pb_uint(&packet.at, PB_STAGE_STAGE, stage_id(queue, stage));
   pb_uint(&packet.at, PB_STAGE_CONTEXT, CONTEXT_ID);
   pb_uint(&packet.at, PB_STAGE_GPU, queue->gpu);
   if (submission)
      pb_uint(&packet.at, PB_STAGE_SUBMISSION, submission);
   pb_text(&packet.at, PB_STAGE_NAME, slice->name);

   for (unsigned i = 0; i < MIN2(slice->field_count, MAX_FIELDS); i++) {
      const struct timeline_field *field = &slice->fields[i];
      char digits[24];
      snprintf(digits, sizeof(digits), "%" PRIu64, field->number);

      uint8_t *extra = pb_open(&packet.at, PB_STAGE_EXTRA);
      pb_text(&packet.at, PB_EXTRA_NAME, field->key);
      pb_text(&packet.at, PB_EXTRA_VALUE, field->text ? field->text : digits);
      pb_close(&packet.at, extra);
   }
   close_packet_of(timeline, &packet, queue->machine);
}

struct output_timeline *
timeline_create(FILE *file)
{
   struct output_timeline *timeline = allocate(sizeof(*timeline));
   timeline->file = file;
   return timeline;
}

struct output_timeline *
timeline_create_as_part(FILE *file, uint32_t part, uint64_t time)
{
   struct output_timeline *timeline = timeline_create(file);

   timeline->has_snapshot = true;
   timeline->last_sequence = part;
   timeline->last_track = (uint64_t)part << 32;
   timeline->some_time = time;
   return timeline;
}

static void
finish_machine(void *row)
{
   tally_finish(&((struct timeline_machine *)row)->gpus, NULL);
}

void
timeline_destroy(struct output_timeline *timeline)
{
   write_notes(timeline);
   if (!timeline->has_snapshot)
      own_sequence(timeline);

   tally_finish(&timeline->machines, finish_machine);
   tally_finish(&timeline->queues, NULL);
   tally_finish(&timeline->names, NULL);
   gt_array_finish(&timeline->buffer);
   free(timeline);
}
