/* SPDX-License-Identifier: MIT */

/*
 * Copies a trace into the timeline. Every file counts its sequences, tracks and
 * slices from the start, so each of those ids is moved past the highest one that
 * the timeline has. GPUs are matched by name. All else is copied as it is.
 */
#include <math.h>

#include "formats/trace/reader.h"
#include "output/timeline_private.h"
#include "record/gaps.h"
#include "tool.h"
#include "trace/encode.h"

/* A field of two bytes can grow to eleven, and pb_close() takes lengths of up to 2 MiB. */
#define MAX_GROWTH 6
#define MAX_RENUMBERED_KIB 256

/* NTP steps the wall clock, and a suspend stops ours, but two runs side by side agree. */
#define SAME_BOOT_NS 60e9

enum id_space {
   NO_ID,
   SEQUENCE_ID,
   TRACK_ID,
   EVENT_ID,
   GPU_ID,
};

/* A field that holds an id, or a message with such fields. A list ends with field 0. */
struct rule {
   unsigned field;
   enum id_space space;
   const struct rule *inside;
};

static const struct rule correlation_rules[] = {
   {PB_CORRELATION_SUBMITTED, EVENT_ID},
   {PB_CORRELATION_WAITED, EVENT_ID},
   {0},
};
static const struct rule gpu_annotation_rules[] = {{PB_ANNOTATION_UINT, GPU_ID}, {0}};
static const struct rule event_rules[] = {
   {PB_EVENT_TRACK, TRACK_ID},
   {PB_EVENT_CORRELATION, .inside = correlation_rules},
   {PB_EVENT_ANNOTATION, .inside = gpu_annotation_rules},
   {0},
};
static const struct rule defaults_rules[] = {{PB_DEFAULTS_TRACK_EVENT, .inside = event_rules}, {0}};
static const struct rule track_rules[] = {
   {PB_TRACK_UUID, TRACK_ID},
   {PB_TRACK_PARENT, TRACK_ID},
   {0},
};
static const struct rule slice_rules[] = {
   {PB_STAGE_EVENT_ID, EVENT_ID},
   {PB_STAGE_WAITED, EVENT_ID},
   {PB_STAGE_GPU, GPU_ID},
   {0},
};
static const struct rule packet_rules[] = {
   {PB_PACKET_SEQUENCE, SEQUENCE_ID},
   {PB_PACKET_TRACK_EVENT, .inside = event_rules},
   {PB_PACKET_RENDER_STAGE, .inside = slice_rules},
   {PB_PACKET_DEFAULTS, .inside = defaults_rules},
   {PB_PACKET_TRACK, .inside = track_rules},
   {0},
};

struct merge {
   struct output_timeline *timeline;
   const char *path;

   uint32_t sequence_base;
   uint64_t track_base, event_base;
   GT_ARRAY(uint32_t) gpus; /* the timeline's id for each of the file's */
   struct tally namesakes;  /* how many of the file's GPUs have each name */

   GT_ARRAY(uint8_t) buffer;
   bool too_large, other_boot;
};

struct gpu_namesakes {
   struct row_key key;
   uint32_t count;
};

static uint64_t
move_past(uint64_t id, uint64_t base, uint64_t *last)
{
   if (!id)
      return 0;
   *last = MAX2(*last, id + base);
   return id + base;
}

static uint64_t
renumber(struct merge *merge, enum id_space space, uint64_t id)
{
   struct output_timeline *timeline = merge->timeline;

   switch (space) {
   case SEQUENCE_ID:
      id = (uint32_t)(id + merge->sequence_base);
      timeline->last_sequence = MAX2(timeline->last_sequence, id);
      return id;
   case TRACK_ID:
      return move_past(id, merge->track_base, &timeline->last_track);
   case EVENT_ID:
      return move_past(id, merge->event_base, &timeline->last_event);
   default:
      return id < merge->gpus.count ? merge->gpus.items[id] : id;
   }
}

static void
copy_message(struct merge *merge, const struct rule *rules, struct pb_message message,
             uint8_t **out)
{
   const uint8_t *start = message.at;

   for (struct pb_field field; pb_next(&message, &field); start = message.at) {
      const struct rule *rule = rules;
      while (rule->field && rule->field != field.id)
         rule++;

      const bool goes_inside = rule->inside && pb_size(field.bytes) &&
                               (rule->inside != gpu_annotation_rules ||
                                pb_is_text(pb_find(field.bytes, PB_ANNOTATION_NAME).bytes, "gpu"));

      if (rule->space && !pb_size(field.bytes)) {
         pb_uint(out, field.id, renumber(merge, rule->space, field.number));
      } else if (goes_inside && pb_size(field.bytes) >> 10 >= MAX_RENUMBERED_KIB) {
         merge->too_large = true;
      } else if (goes_inside) {
         uint8_t *body = pb_open(out, field.id);
         copy_message(merge, rule->inside, field.bytes, out);
         pb_close(out, body);
      } else {
         *out = mempcpy(*out, start, message.at - start);
      }
   }
}

/* Each list repeats the GPUs that its process knew before. */
static void
merge_gpus(struct merge *merge, struct pb_message list)
{
   uint32_t index = 0;

   for (struct pb_field gpu; pb_next(&list, &gpu) && index < TIMELINE_MAX_GPUS;) {
      if (gpu.id != PB_GPU_INFO_GPU || index++ < merge->gpus.count)
         continue;

      const struct pb_message text = pb_find(gpu.bytes, PB_GPU_NAME).bytes;
      char *name = format("%.*s", (int)pb_size(text), text.at ? (const char *)text.at : "");
      struct gpu_namesakes *namesakes = tally_get(&merge->namesakes, 0, name, sizeof(*namesakes));
      const struct row_key *row =
         tally_get(&merge->timeline->gpus, namesakes->count++, name, sizeof(*row));

      need_memory(gt_array_push(&merge->gpus, row->index));
      free(name);
   }
}

/* CLOCK_REALTIME at the trace clock's 0, or 0 if the snapshot does not say. */
static double
boot_time(struct pb_message snapshot)
{
   double times[PB_CLOCK_MONOTONIC + 1] = {0};

   for (struct pb_field clock; pb_next(&snapshot, &clock);) {
      const uint64_t id = pb_find(clock.bytes, PB_CLOCK_ID).number;
      if (id < ARRAY_SIZE(times))
         times[id] = (double)pb_find(clock.bytes, PB_CLOCK_TIME).number;
   }
   return times[PB_CLOCK_REALTIME] > 0 ? times[PB_CLOCK_REALTIME] - times[PB_CLOCK_MONOTONIC] : 0;
}

/* Perfetto wants snapshots to rise through the file, and the first says all that is needed. */
static bool
keeps_snapshot(struct merge *merge, struct pb_message snapshot)
{
   struct output_timeline *timeline = merge->timeline;
   const double booted = boot_time(snapshot);

   if (timeline->has_snapshot) {
      merge->other_boot |=
         booted > 0 && timeline->boot_time > 0 && fabs(booted - timeline->boot_time) > SAME_BOOT_NS;
      return false;
   }
   timeline->boot_time = booted;
   return timeline->has_snapshot = true;
}

static void
write_packet(FILE *file, const uint8_t *start, const uint8_t *end)
{
   uint8_t header[16], *at = header;

   pb_varint(&at, PB_TRACE_PACKET << 3 | PB_WIRE_BYTES);
   pb_varint(&at, end - start);
   fwrite_unlocked(header, 1, at - header, file);
   fwrite_unlocked(start, 1, end - start, file);
}

static bool
merge_packet(void *data, struct pb_message packet)
{
   struct merge *merge = data;
   struct pb_message rest = packet;

   for (struct pb_field field; pb_next(&rest, &field);) {
      if (field.id == PB_PACKET_TIMESTAMP) {
         merge->timeline->some_time = field.number;
      } else if (field.id == PB_PACKET_CLOCK_SNAPSHOT && !keeps_snapshot(merge, field.bytes)) {
         return true;
      } else if (field.id == PB_PACKET_GPU_INFO) {
         const uint64_t sequence = pb_find(packet, PB_PACKET_SEQUENCE).number;
         merge_gpus(merge, field.bytes);
         timeline_write_gpus(merge->timeline, renumber(merge, SEQUENCE_ID, sequence));
         return true;
      }
   }

   need_memory(gt_array_reserve(&merge->buffer, MAX_GROWTH * pb_size(packet) + 1));
   uint8_t *out = merge->buffer.items;
   copy_message(merge, packet_rules, packet, &out);
   write_packet(merge->timeline->file, merge->buffer.items, out);

   if (merge->too_large)
      gt_message("%s has an event of more than %d KiB", merge->path, MAX_RENUMBERED_KIB);
   return !merge->too_large;
}

/* Remembers what a slice that is added to this queue must repeat. */
static void
note_queue(void *data, const struct gt_read_slice *slice)
{
   struct merge *merge = data;
   struct timeline_queue *queue =
      tally_get(&merge->timeline->queues, 0, slice->queue, sizeof(*queue));

   if (!queue->has_gpu) {
      queue->has_gpu = true;
      queue->gpu = renumber(merge, GPU_ID, pb_find(slice->encoded, PB_STAGE_GPU).number);
      queue->id = pb_find(slice->encoded, PB_STAGE_QUEUE).number;
      queue->pid = slice->process->pid;
      queue->api =
         strncmp(slice->queue, "OpenCL", strlen("OpenCL")) ? GT_API_VULKAN : GT_API_OPENCL;
   }
}

bool
timeline_merge(struct output_timeline *timeline, const struct input *input)
{
   const struct gt_trace_visitor visitor = {.packet = merge_packet, .slice = note_queue};
   struct gt_packets_result result;
   struct merge merge = {
      .timeline = timeline,
      .path = input->path,
      .sequence_base = timeline->last_sequence,
      .track_base = timeline->last_track,
      .event_base = timeline->last_event,
   };

   const bool merged = gt_trace_read_from(input, &visitor, &merge, &result);
   if (merged && (result.cut || result.damaged)) {
      char *note = format("%s is %s; only what precedes that was merged", input->path,
                          result.damaged ? "damaged" : "cut short");
      gt_message("%s", note);
      timeline_write_note(timeline, note);
      free(note);

      char *loss = format("the rest of %s", input->path);
      timeline_write_loss(timeline, result.damaged ? GAP_DAMAGED : GAP_CUT, loss, 1);
      free(loss);
   }
   if (merged && merge.other_boot)
      gt_message("%s is from another boot or machine, or from after a suspend, so its times do "
                 "not line up with the first trace's",
                 input->path);

   tally_finish(&merge.namesakes, NULL);
   gt_array_finish(&merge.gpus);
   gt_array_finish(&merge.buffer);
   return merged;
}
