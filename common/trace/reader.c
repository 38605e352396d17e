/* SPDX-License-Identifier: MIT */
#include "trace/reader.h"

#include <stdlib.h>
#include <string.h>

#include "util/map.h"
#include "util/text.h"

#define MAX_TEXT 1025

/* What a process has interned. */
struct sequence {
   struct gt_map names, specifications;
   uint64_t frame_track, frame_began;
};

struct reader {
   const struct gt_trace_visitor *visitor;
   void *data;
   struct gt_map sequences;
   bool out_of_memory;
};

static const char *
copy_text(char out[MAX_TEXT], struct pb_message bytes)
{
   const size_t size = MIN2(pb_size(bytes), MAX_TEXT - 1);
   if (size)
      memcpy(out, bytes.at, size);
   out[size] = '\0';
   return out;
}

static bool
is_text(struct pb_message bytes, const char *text)
{
   return pb_size(bytes) == strlen(text) && memcmp(bytes.at, text, pb_size(bytes)) == 0;
}

static const char *
interned(struct gt_map *table, uint64_t id)
{
   const char *text = gt_map_get(table, id);
   return text ? text : "";
}

static void
sequence_destroy(void *data)
{
   struct sequence *sequence = data;
   gt_map_finish(&sequence->names, free);
   gt_map_finish(&sequence->specifications, free);
   free(sequence);
}

static struct sequence *
find_sequence(struct reader *reader, uint32_t id)
{
   struct sequence *sequence = gt_map_get(&reader->sequences, id);
   if (sequence)
      return sequence;

   sequence = calloc(1, sizeof(*sequence));
   if (!sequence || !gt_map_put(&reader->sequences, id, sequence)) {
      free(sequence);
      reader->out_of_memory = true;
      return NULL;
   }
   return sequence;
}

static void
read_interned(struct reader *reader, struct sequence *sequence, struct pb_message message)
{
   for (struct pb_field entry; pb_next(&message, &entry);) {
      struct gt_map *table = entry.id == PB_INTERNED_EVENT_NAME      ? &sequence->names
                             : entry.id == PB_INTERNED_SPECIFICATION ? &sequence->specifications
                                                                     : NULL;
      const uint64_t id = pb_find(entry.bytes, PB_ENTRY_ID).number;
      if (!table || !id)
         continue;

      char text[MAX_TEXT];
      char *copy = strdup(copy_text(text, pb_find(entry.bytes, PB_ENTRY_NAME).bytes));
      free(gt_map_remove(table, id));
      if (!copy || !gt_map_put(table, id, copy)) {
         free(copy);
         reader->out_of_memory = true;
      }
   }
}

static void
read_extra(struct gt_read_slice *slice, struct pb_message extra)
{
   const struct pb_message key = pb_find(extra, PB_EXTRA_NAME).bytes;
   char text[MAX_TEXT];

   slice->approximate |= is_text(key, GT_EXTRA_APPROXIMATE);
   slice->unfinished |= is_text(key, GT_EXTRA_UNFINISHED);
   slice->untimed |= is_text(key, GT_EXTRA_UNTIMED);
   if (is_text(key, GT_EXTRA_BYTES))
      slice->bytes = strtoull(copy_text(text, pb_find(extra, PB_EXTRA_VALUE).bytes), NULL, 10);
}

static enum gt_stage
stage_named(const char *name)
{
   enum gt_stage stage = 0;
   while (stage < GT_STAGE_OTHER && strcmp(name, gt_stage_name(stage)) != 0)
      stage++;
   return stage;
}

static void
read_slice(struct reader *reader, struct sequence *sequence, uint64_t time,
           struct pb_message message)
{
   struct gt_read_slice slice = {.stage = GT_STAGE_OTHER, .name = "", .queue = "", .start = time};
   char text[MAX_TEXT];

   for (struct pb_field field; pb_next(&message, &field);) {
      switch (field.id) {
      case PB_STAGE_DURATION:
         slice.duration = MIN2(field.number, UINT64_MAX - time);
         break;
      case PB_STAGE_QUEUE:
         slice.queue = interned(&sequence->specifications, field.number);
         break;
      case PB_STAGE_STAGE:
         slice.stage = stage_named(interned(&sequence->specifications, field.number));
         break;
      case PB_STAGE_NAME_ID:
         slice.name = interned(&sequence->names, field.number);
         break;
      case PB_STAGE_NAME:
         slice.name = copy_text(text, field.bytes);
         break;
      case PB_STAGE_EXTRA:
         read_extra(&slice, field.bytes);
         break;
      }
   }
   reader->visitor->slice(reader->data, &slice);
}

static struct pb_field
annotation(struct pb_message event, const char *key, unsigned value_field)
{
   for (struct pb_field field; pb_next(&event, &field);) {
      if (field.id == PB_EVENT_ANNOTATION &&
          is_text(pb_find(field.bytes, PB_ANNOTATION_NAME).bytes, key))
         return pb_find(field.bytes, value_field);
   }
   return (struct pb_field){0};
}

static uint64_t
number_of(struct pb_message event, const char *key)
{
   return annotation(event, key, PB_ANNOTATION_UINT).number;
}

static const char *
text_of(struct pb_message event, const char *key, char out[MAX_TEXT])
{
   return copy_text(out, annotation(event, key, PB_ANNOTATION_STRING).bytes);
}

static void
read_instant(struct reader *reader, const char *name, struct pb_message event)
{
   const struct gt_trace_visitor *visitor = reader->visitor;
   char texts[4][MAX_TEXT];

   if (strcmp(name, GT_EVENT_LOSS) == 0) {
      visitor->loss(reader->data, text_of(event, "text", texts[0]), number_of(event, "count"));
   } else if (strcmp(name, GT_EVENT_NOTE) == 0) {
      visitor->note(reader->data, text_of(event, "text", texts[0]));
   } else if (strcmp(name, GT_EVENT_CLOCK) == 0) {
      const struct gt_read_clock clock = {
         .gpu = number_of(event, "gpu"),
         .device = text_of(event, "device", texts[0]),
         .api = text_of(event, "api", texts[1]),
         .driver = text_of(event, "driver", texts[2]),
         .method = text_of(event, "method", texts[3]),
         .error_ns = number_of(event, "error_ns"),
      };
      visitor->clock(reader->data, &clock);
   }
}

static void
read_event(struct reader *reader, struct sequence *sequence, uint64_t time, struct pb_message event)
{
   const uint64_t type = pb_find(event, PB_EVENT_TYPE).number;
   const uint64_t track = pb_find(event, PB_EVENT_TRACK).number;

   if (type == PB_TYPE_END) {
      if (track && track == sequence->frame_track && time >= sequence->frame_began)
         reader->visitor->frame(reader->data, time - sequence->frame_began);
      return;
   }

   const char *name = interned(&sequence->names, pb_find(event, PB_EVENT_NAME_ID).number);
   if (type == PB_TYPE_INSTANT) {
      read_instant(reader, name, event);
   } else if (type == PB_TYPE_BEGIN && strcmp(name, GT_EVENT_FRAME) == 0) {
      sequence->frame_track = track;
      sequence->frame_began = time;
   }
}

static void
read_track(struct reader *reader, struct pb_message track)
{
   const struct pb_field process = pb_find(track, PB_TRACK_PROCESS);
   char name[MAX_TEXT];

   if (process.id)
      reader->visitor->process(reader->data,
                               copy_text(name, pb_find(process.bytes, PB_PROCESS_NAME).bytes));
}

static bool
read_packet(void *data, struct pb_message packet)
{
   struct reader *reader = data;
   uint64_t time = 0;
   uint32_t sequence_id = 0;
   struct pb_field interned_data = {0}, payload = {0};

   for (struct pb_field field; pb_next(&packet, &field);) {
      if (field.id == PB_PACKET_TIMESTAMP)
         time = field.number;
      else if (field.id == PB_PACKET_SEQUENCE)
         sequence_id = field.number;
      else if (field.id == PB_PACKET_INTERNED)
         interned_data = field;
      else if (field.id == PB_PACKET_RENDER_STAGE || field.id == PB_PACKET_TRACK_EVENT ||
               field.id == PB_PACKET_TRACK)
         payload = field;
   }

   struct sequence *sequence = sequence_id ? find_sequence(reader, sequence_id) : NULL;
   if (sequence) {
      read_interned(reader, sequence, interned_data.bytes);
      if (payload.id == PB_PACKET_RENDER_STAGE)
         read_slice(reader, sequence, time, payload.bytes);
      else if (payload.id == PB_PACKET_TRACK_EVENT)
         read_event(reader, sequence, time, payload.bytes);
      else if (payload.id == PB_PACKET_TRACK)
         read_track(reader, payload.bytes);
   }

   if (reader->out_of_memory)
      gt_message("out of memory");
   return !reader->out_of_memory;
}

bool
gt_trace_read(const char *path, const struct gt_trace_visitor *visitor, void *data,
              struct gt_packets_result *result)
{
   struct reader reader = {.visitor = visitor, .data = data};
   bool is_trace = gt_packets_walk(path, read_packet, &reader, result);

   if (is_trace && !reader.sequences.count) {
      gt_message("%s is %s", path,
                 !result->files ? "a folder with no trace in it"
                 : result->packets || result->cut || result->damaged ? "not a Perfetto trace"
                                                                     : "empty");
      is_trace = false;
   }
   gt_map_finish(&reader.sequences, sequence_destroy);
   return is_trace;
}
