/* SPDX-License-Identifier: MIT */

/*
 * Copies a trace into the timeline. Every file counts its sequences, tracks and
 * slices from the start, so each of those ids is moved past the highest one that
 * the timeline has. A machine's GPUs are matched by name. Times and machines are
 * as the trace's placement says. All else is copied as it is.
 */
#include "formats/trace/reader.h"
#include "output/sieve.h"
#include "output/timeline_private.h"
#include "record/gaps.h"
#include "symbols/annotator.h"
#include "tool.h"
#include "trace/encode.h"

/* A field of two bytes can grow to eleven, and pb_close() takes lengths of up to 2 MiB. */
#define MAX_GROWTH 6
#define MAX_RENUMBERED_KIB 256
#define MACHINE_FIELD_SIZE 7

enum id_space {
   NO_ID,
   SEQUENCE_ID,
   TRACK_ID,
   EVENT_ID,
   GPU_ID,
   TIME,
   MACHINE_ID, /* which most packets lack, so it is left out and appended */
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
   {PB_PACKET_TIMESTAMP, TIME},
   {PB_PACKET_SEQUENCE, SEQUENCE_ID},
   {PB_PACKET_TRACK_EVENT, .inside = event_rules},
   {PB_PACKET_RENDER_STAGE, .inside = slice_rules},
   {PB_PACKET_DEFAULTS, .inside = defaults_rules},
   {PB_PACKET_TRACK, .inside = track_rules},
   {PB_PACKET_MACHINE, MACHINE_ID},
   {0},
};

/* The kind is its id in the file. */
struct merged_machine {
   struct row_key key;
   uint32_t number;         /* in the timeline */
   GT_ARRAY(uint32_t) gpus; /* the timeline's id for each of the file's */
   struct tally namesakes;  /* how many of the file's GPUs have each name */
};

struct merge {
   struct annotator *annotator;
   struct output_timeline *timeline;
   struct timeline_placement *placement; /* or NULL */
   struct sieve sieve;

   uint32_t sequence_base;
   uint64_t track_base, event_base;
   struct tally machines;

   /* Of the packet that is being copied. */
   struct merged_machine *machine;
   uint64_t time;

   GT_ARRAY(uint8_t) buffer;
   bool too_large;
};

struct gpu_namesakes {
   struct row_key key;
   uint32_t count;
};

static void
enter_machine(struct merge *merge, uint32_t id)
{
   if (merge->machine && merge->machine->key.kind == id)
      return;

   const struct placed_machine *placed =
      merge->placement ? tally_find(&merge->placement->machines, id, "") : NULL;

   merge->machine = tally_get(&merge->machines, id, "", sizeof(*merge->machine));
   merge->machine->number = placed ? placed->number : id;
}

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
   case TIME:
      return timeline->some_time = merge->time;
   default:
      return id < merge->machine->gpus.count ? merge->machine->gpus.items[id] : id;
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

      if (rule->space == MACHINE_ID)
         continue;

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
merge_gpus(struct merge *merge, struct pb_message packet, struct pb_message list)
{
   enter_machine(merge, pb_find(packet, PB_PACKET_MACHINE).number);

   struct merged_machine *machine = merge->machine;
   struct tally *gpus = timeline_gpus(merge->timeline, machine->number);
   uint32_t index = 0;

   for (struct pb_field gpu; pb_next(&list, &gpu) && index < TIMELINE_MAX_GPUS;) {
      if (gpu.id != PB_GPU_INFO_GPU || index++ < machine->gpus.count)
         continue;

      const struct pb_message text = pb_find(gpu.bytes, PB_GPU_NAME).bytes;
      char *name = format("%.*s", (int)pb_size(text), text.at ? (const char *)text.at : "");
      struct gpu_namesakes *namesakes = tally_get(&machine->namesakes, 0, name, sizeof(*namesakes));
      const struct row_key *row = tally_get(gpus, namesakes->count++, name, sizeof(*row));

      need_memory(gt_array_push(&machine->gpus, row->index));
      free(name);
   }

   const uint64_t sequence = pb_find(packet, PB_PACKET_SEQUENCE).number;
   timeline_write_gpus(merge->timeline, renumber(merge, SEQUENCE_ID, sequence), machine->number);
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

static void
copy_packet(void *data, struct pb_message packet, uint64_t time)
{
   struct merge *merge = data;

   enter_machine(merge, pb_find(packet, PB_PACKET_MACHINE).number);
   merge->time = time;
   packet = annotator_take(merge->annotator, packet);

   need_memory(gt_array_reserve(&merge->buffer, MAX_GROWTH * pb_size(packet) + MACHINE_FIELD_SIZE));
   uint8_t *out = merge->buffer.items;
   copy_message(merge, packet_rules, packet, &out);
   if (merge->machine->number)
      pb_uint(&out, PB_PACKET_MACHINE, merge->machine->number);
   write_packet(merge->timeline->file, merge->buffer.items, out);
}

static uint64_t
shifted(const struct merge *merge, uint64_t time)
{
   return merge->placement ? time + merge->placement->shift : time;
}

static bool
is_cutting(const struct merge *merge)
{
   return merge->sieve.cut.kept_until;
}

/* Perfetto wants snapshots to rise through the file, and the first says all that is needed. */
static bool
keeps_snapshot(struct output_timeline *timeline)
{
   const bool is_first = !timeline->has_snapshot;

   timeline->has_snapshot = true;
   return is_first;
}

/* An earlier export's. A placed trace's machines have been described anew. */
static bool
describes_machine(struct pb_message packet, unsigned field)
{
   return (field == PB_PACKET_SYSTEM_INFO || field == PB_PACKET_CLOCK_SYNC) &&
          !pb_find(packet, PB_PACKET_TRUSTED_UID).id;
}

static bool
merge_packet(void *data, struct pb_message packet)
{
   struct merge *merge = data;
   struct pb_message rest = packet;
   struct pb_field time = {0};
   uint64_t type = 0;

   for (struct pb_field field; pb_next(&rest, &field);) {
      if (field.id == PB_PACKET_TIMESTAMP) {
         time = field;
      } else if (field.id == PB_PACKET_TRACK_EVENT) {
         type = pb_find(field.bytes, PB_EVENT_TYPE).number;
      } else if (field.id == PB_PACKET_GPU_INFO) {
         merge_gpus(merge, packet, field.bytes);
         return true;
      } else if ((field.id == PB_PACKET_CLOCK_SNAPSHOT && !keeps_snapshot(merge->timeline)) ||
                 (merge->placement && describes_machine(packet, field.id))) {
         return true;
      }
   }

   /* What becomes of an instant depends on its name, with which the reader calls us again. */
   if (type == PB_TYPE_INSTANT && pb_find(packet, PB_PACKET_SEQUENCE).number)
      return true;

   if (time.id && is_cutting(merge))
      sieve_packet(&merge->sieve, packet, shifted(merge, time.number));
   else
      copy_packet(merge, packet, shifted(merge, time.number));
   return true;
}

static void
merge_instant(void *data, const struct gt_read_instant *instant)
{
   struct merge *merge = data;

   /* An excerpt's range does not hold for the other traces, nor for a new cut. */
   if (merge->placement && strcmp(instant->name, GT_EVENT_CUT) == 0)
      return;

   if (is_cutting(merge))
      sieve_instant(&merge->sieve, instant, shifted(merge, instant->time));
   else
      copy_packet(merge, instant->packet, shifted(merge, instant->time));
}

/* Remembers what a slice that is added to this queue must repeat. */
static void
note_queue(void *data, const struct gt_read_slice *slice)
{
   struct merge *merge = data;
   struct timeline_queue *queue =
      tally_get(&merge->timeline->queues, 0, slice->queue, sizeof(*queue));

   if (!queue->has_gpu) {
      enter_machine(merge, slice->process->machine.id);
      queue->has_gpu = true;
      queue->machine = merge->machine->number;
      queue->gpu = renumber(merge, GPU_ID, pb_find(slice->encoded, PB_STAGE_GPU).number);
      queue->id = pb_find(slice->encoded, PB_STAGE_QUEUE).number;
      queue->pid = slice->process->pid;
      queue->api =
         strncmp(slice->queue, "OpenCL", strlen("OpenCL")) ? GT_API_VULKAN : GT_API_OPENCL;
   }
}

static void
admit_damage(struct output_timeline *timeline, const char *path, bool is_damaged)
{
   char *note = format("%s is %s; only what precedes that was merged", path,
                       is_damaged ? "damaged" : "cut short");
   gt_message("%s", note);
   timeline_write_note(timeline, note);
   free(note);

   char *loss = format("the rest of %s", path);
   timeline_write_loss(timeline, is_damaged ? GAP_DAMAGED : GAP_CUT, loss, 1);
   free(loss);
}

static void
finish_machine(void *row)
{
   struct merged_machine *machine = row;

   gt_array_finish(&machine->gpus);
   tally_finish(&machine->namesakes, NULL);
}

bool
timeline_merge(struct output_timeline *timeline, const struct input *input,
               struct timeline_placement *placement)
{
   static const struct gt_trace_visitor visitor = {
      .packet = merge_packet,
      .instant = merge_instant,
      .slice = note_queue,
   };
   struct gt_packets_result result;
   struct merge merge = {
      .timeline = timeline,
      .placement = placement,
      .annotator = annotator_create(input->path),
      .sieve = {.keep = copy_packet, .data = &merge},
      .sequence_base = timeline->last_sequence,
      .track_base = timeline->last_track,
      .event_base = timeline->last_event,
   };

   if (placement)
      merge.sieve.cut = placement->cut;

   const bool is_read = gt_trace_read_from(input, &visitor, &merge, &result);
   sieve_finish(&merge.sieve);

   if (is_read && merge.too_large)
      gt_message("%s has an event of more than %d KiB", input->path, MAX_RENUMBERED_KIB);
   else if (is_read && (result.cut || result.damaged))
      admit_damage(timeline, input->path, result.damaged);

   annotator_destroy(merge.annotator);
   tally_finish(&merge.machines, finish_machine);
   gt_array_finish(&merge.buffer);
   return is_read && !merge.too_large;
}
