/* SPDX-License-Identifier: MIT */
#include "formats/trace/reader.h"

#include <stdlib.h>
#include <string.h>

#include "formats/need.h"
#include "util/map.h"
#include "util/text.h"

/* Names, tracks and processes are all that is remembered. One process writes at most 32 MiB. */
#define MAX_STATE_MIB 256
#define STATE_OVERHEAD 96 /* of an allocation and its place in a map */

struct interned_entry {
   enum gt_stage stage; /* the one that has this name, if any */
   const struct read_variant *variant;
   char text[];
};

/* Two builds of a shader share a name, but not its id. */
struct read_variant {
   char shader_id[16];
   char text[];
};

/* What a process has interned. */
struct sequence {
   struct gt_read_process process;
   char *process_name;
   struct gt_map names, specifications, variants;
   uint64_t default_track;
};

/* The calls of a thread do not nest, and nor do frames. */
struct read_track {
   struct gt_read_track description;
   bool is_thread, is_counter, is_open;
   uint64_t name_id;
   struct gt_read_span span;
   char present_mode[32];
   char name[];
};

struct trace_reader {
   const char *path;
   const struct gt_trace_visitor *visitor;
   void *data;

   struct gt_map sequences, tracks;
   struct gt_map machine_names; /* by id + 1 */
   struct sequence *latest;
   size_t state_size;
   bool failed;
};

/* An earlier gputap cut text wherever it reached its limit, of which this was the lowest. */
#define SHORTEST_CUT_TEXT 127

/* Replaces half a UTF-8 character at the end with an ellipsis. */
static void
mark_broken_end(char text[GT_READ_MAX_TEXT], size_t size)
{
   const size_t last = gt_text_prefix(text, size - 1);
   const unsigned char lead = text[last];
   const size_t needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
   static const char mark[] = "\u2026";

   if (size - last < needed)
      memcpy(text + gt_text_prefix(text, MIN2(last, GT_READ_MAX_TEXT - sizeof(mark))), mark,
             sizeof(mark));
}

static const char *
copy_text(char out[GT_READ_MAX_TEXT], struct pb_message bytes)
{
   const size_t size = pb_size(bytes);

   if (size >= GT_READ_MAX_TEXT) {
      char *whole = strndup((const char *)bytes.at, size);

      need_memory(whole);
      gt_text_fit(out, GT_READ_MAX_TEXT, whole);
      free(whole);
      return out;
   }

   if (size)
      memcpy(out, bytes.at, size);
   out[size] = '\0';
   if (size >= SHORTEST_CUT_TEXT && strlen(out) == size)
      mark_broken_end(out, size);
   return out;
}

/* State */

/* Zeroed memory that the map owns, in place of what the key had. NULL after a message. */
static void *
remember(struct trace_reader *reader, struct gt_map *map, uint64_t key, size_t size)
{
   if (reader->failed)
      return NULL;

   reader->state_size += size + STATE_OVERHEAD;
   if (reader->state_size >> 20 >= MAX_STATE_MIB) {
      gt_message("%s has more than %d MiB of names, threads and processes", reader->path,
                 MAX_STATE_MIB);
      reader->failed = true;
      return NULL;
   }

   free(gt_map_remove(map, key));
   void *value = calloc(1, size);
   if (value && gt_map_put(map, key, value))
      return value;

   free(value);
   gt_message("out of memory");
   reader->failed = true;
   return NULL;
}

static void
sequence_destroy(void *data)
{
   struct sequence *sequence = data;
   gt_map_finish(&sequence->names, free);
   gt_map_finish(&sequence->specifications, free);
   gt_map_finish(&sequence->variants, free);
   free(sequence->process_name);
   free(sequence);
}

/* The first name stays, since processes point to it. */
static void
read_machine_name(struct trace_reader *reader, uint32_t machine, struct pb_message name)
{
   if (!pb_size(name) || gt_map_get(&reader->machine_names, machine + 1ull))
      return;

   char *text = remember(reader, &reader->machine_names, machine + 1ull, GT_READ_MAX_TEXT);
   if (text)
      copy_text(text, name);
}

static struct sequence *
find_sequence(struct trace_reader *reader, uint32_t id, uint32_t machine)
{
   if (reader->latest && reader->latest->process.sequence == id)
      return reader->latest;

   struct sequence *sequence = gt_map_get(&reader->sequences, id);
   if (!sequence) {
      reader->state_size += GT_READ_MAX_TEXT; /* its name, and its maps' first tables */
      sequence = remember(reader, &reader->sequences, id, sizeof(*sequence));
      if (sequence)
         sequence->process = (struct gt_read_process){
            .sequence = id,
            .name = "",
            .machine = {machine, gt_map_get(&reader->machine_names, machine + 1ull)},
         };
   }
   return reader->latest = sequence;
}

static const char *
interned(struct gt_map *table, uint64_t id)
{
   const struct interned_entry *entry = gt_map_get(table, id);
   return entry ? entry->text : "";
}

static void
read_interned(struct trace_reader *reader, struct sequence *sequence, struct pb_message message)
{
   for (struct pb_field field; pb_next(&message, &field);) {
      struct gt_map *table = field.id == PB_INTERNED_EVENT_NAME      ? &sequence->names
                             : field.id == PB_INTERNED_SPECIFICATION ? &sequence->specifications
                                                                     : NULL;
      const uint64_t id = pb_find(field.bytes, PB_ENTRY_ID).number;
      if (!table || !id)
         continue;

      char text[GT_READ_MAX_TEXT];
      const size_t size = strlen(copy_text(text, pb_find(field.bytes, PB_ENTRY_NAME).bytes)) + 1;
      struct interned_entry *entry = gt_map_get(table, id);
      if (entry && strcmp(entry->text, text) == 0)
         continue;

      entry = remember(reader, table, id, sizeof(*entry) + size);
      if (!entry)
         return;

      memcpy(entry->text, text, size);
      while (entry->stage < GT_STAGE_OTHER && strcmp(text, gt_stage_name(entry->stage)) != 0)
         entry->stage++;
   }
}

static void
read_process(struct trace_reader *reader, struct sequence *sequence, struct pb_message message)
{
   const uint32_t pid = pb_find(message, PB_PROCESS_PID).number;
   char name[GT_READ_MAX_TEXT];

   copy_text(name, pb_find(message, PB_PROCESS_NAME).bytes);
   if (sequence->process_name && sequence->process.pid == pid &&
       strcmp(sequence->process_name, name) == 0)
      return;

   free(sequence->process_name);
   sequence->process_name = strdup(name);
   sequence->process.name = sequence->process_name ? sequence->process_name : "";
   sequence->process.pid = pid;
   if (reader->visitor->process)
      reader->visitor->process(reader->data, &sequence->process);
}

static void
read_track(struct trace_reader *reader, struct sequence *sequence, struct pb_message message)
{
   const struct pb_field process = pb_find(message, PB_TRACK_PROCESS);
   if (process.id) {
      read_process(reader, sequence, process.bytes);
      return;
   }

   const uint64_t uuid = pb_find(message, PB_TRACK_UUID).number;
   const struct pb_field thread = pb_find(message, PB_TRACK_THREAD);
   const struct pb_field counter = pb_find(message, PB_TRACK_COUNTER);
   char name[GT_READ_MAX_TEXT];

   copy_text(name, thread.id ? pb_find(thread.bytes, PB_THREAD_NAME).bytes
                             : pb_find(message, PB_TRACK_NAME).bytes);
   const bool is_wanted = thread.id    ? reader->visitor->call != NULL
                          : counter.id ? reader->visitor->counter != NULL
                                       : strcmp(name, "frames") == 0;
   if (!uuid || !is_wanted || gt_map_get(&reader->tracks, uuid))
      return;

   const size_t size = strlen(name) + 1;
   struct read_track *track = remember(reader, &reader->tracks, uuid, sizeof(*track) + size);
   if (!track)
      return;

   track->is_thread = thread.id;
   track->is_counter = counter.id && !thread.id;
   track->description = (struct gt_read_track){
      .uuid = uuid,
      .name = memcpy(track->name, name, size),
      .tid = pb_find(thread.bytes, PB_THREAD_TID).number,
      .counts_bytes = pb_find(counter.bytes, PB_COUNTER_UNIT).number == PB_UNIT_BYTES,
   };
}

/* GPU work */

struct gt_read_launch
gt_read_launch(const struct gt_read_slice *slice)
{
   struct gt_read_launch launch = {0};
   struct pb_message message = slice->encoded_launch;

   for (struct pb_field field; pb_next(&message, &field);) {
      uint32_t *size = field.id == PB_LAUNCH_GRID        ? launch.grid
                       : field.id == PB_LAUNCH_WORKGROUP ? launch.workgroup
                                                         : NULL;

      for (struct pb_field axis; size && pb_next(&field.bytes, &axis);) {
         if (axis.id >= 1 && axis.id <= 3)
            size[axis.id - 1] = axis.number;
      }
   }
   return launch;
}

const char *
gt_read_extra(const struct gt_read_slice *slice, const char *key, char out[GT_READ_MAX_TEXT])
{
   struct pb_message message = slice->encoded;

   for (struct pb_field field; pb_next(&message, &field);) {
      if (field.id == PB_STAGE_EXTRA && pb_is_text(pb_find(field.bytes, PB_EXTRA_NAME).bytes, key))
         return copy_text(out, pb_find(field.bytes, PB_EXTRA_VALUE).bytes);
   }
   return NULL;
}

uint64_t
gt_read_wait(const struct gt_read_slice *slice)
{
   char text[GT_READ_MAX_TEXT];
   const uint64_t wait = gt_read_extra(slice, GT_EXTRA_WAIT, text) ? strtoull(text, NULL, 10) : 0;

   return MIN2(wait, slice->start);
}

bool
gt_read_next_extra(struct pb_message *rest, char key[GT_READ_MAX_TEXT],
                   char value[GT_READ_MAX_TEXT])
{
   for (struct pb_field field; pb_next(rest, &field);) {
      if (field.id == PB_STAGE_EXTRA) {
         copy_text(key, pb_find(field.bytes, PB_EXTRA_NAME).bytes);
         copy_text(value, pb_find(field.bytes, PB_EXTRA_VALUE).bytes);
         return true;
      }
   }
   return false;
}

static void
read_common_extra(struct gt_read_slice *slice, struct pb_message extra)
{
   const struct pb_message key = pb_find(extra, PB_EXTRA_NAME).bytes;
   char text[GT_READ_MAX_TEXT];

   slice->approximate |= pb_is_text(key, GT_EXTRA_APPROXIMATE);
   slice->unfinished |= pb_is_text(key, GT_EXTRA_UNFINISHED);
   slice->untimed |= pb_is_text(key, GT_EXTRA_UNTIMED);
   if (pb_is_text(key, GT_EXTRA_BYTES))
      slice->bytes = strtoull(copy_text(text, pb_find(extra, PB_EXTRA_VALUE).bytes), NULL, 10);
   if (pb_is_text(key, GT_EXTRA_STACK))
      slice->stack = strtoul(copy_text(text, pb_find(extra, PB_EXTRA_VALUE).bytes), NULL, 10);
   slice->has_invocations |=
      pb_is_text(key, GT_EXTRA_INVOCATIONS) || pb_is_text(key, GT_EXTRA_FRAGMENTS);
}

static void
name_slice(struct gt_read_slice *slice, const struct interned_entry *name)
{
   if (name)
      slice->name = name->text;
   if (name && name->variant) {
      slice->shader_id = name->variant->shader_id;
      slice->variant = name->variant->text;
   }
}

static void
read_slice(struct trace_reader *reader, struct sequence *sequence, uint64_t time,
           struct pb_message message)
{
   struct gt_read_slice slice = {
      .process = &sequence->process,
      .stage = GT_STAGE_OTHER,
      .name = "",
      .queue = "",
      .shader_id = "",
      .variant = "",
      .start = time,
      .encoded = message,
   };
   char text[GT_READ_MAX_TEXT];
   const struct interned_entry *stage;

   for (struct pb_field field; pb_next(&message, &field);) {
      switch (field.id) {
      case PB_STAGE_EVENT_ID:
         slice.id = field.number;
         break;
      case PB_STAGE_DURATION:
         slice.duration = MIN2(field.number, UINT64_MAX - time);
         break;
      case PB_STAGE_QUEUE:
         slice.queue = interned(&sequence->specifications, field.number);
         break;
      case PB_STAGE_STAGE:
         stage = gt_map_get(&sequence->specifications, field.number);
         slice.stage = stage ? stage->stage : GT_STAGE_OTHER;
         break;
      case PB_STAGE_SUBMISSION:
         slice.submission = field.number;
         break;
      case PB_STAGE_NAME_ID:
         name_slice(&slice, gt_map_get(&sequence->names, field.number));
         break;
      case PB_STAGE_NAME:
         slice.name = copy_text(text, field.bytes);
         break;
      case PB_STAGE_LAUNCH:
         slice.encoded_launch = field.bytes;
         break;
      case PB_STAGE_EXTRA:
         read_common_extra(&slice, field.bytes);
         break;
      }
   }
   reader->visitor->slice(reader->data, &slice);
}

/* Host events */

/* The annotation of this key, or an empty message. */
static struct pb_message
annotation(struct pb_message event, const char *key)
{
   for (struct pb_field field; pb_next(&event, &field);) {
      if (field.id == PB_EVENT_ANNOTATION &&
          pb_is_text(pb_find(field.bytes, PB_ANNOTATION_NAME).bytes, key))
         return field.bytes;
   }
   return (struct pb_message){0};
}

static uint64_t
number_in(struct pb_message event, const char *key)
{
   return pb_find(annotation(event, key), PB_ANNOTATION_UINT).number;
}

static const char *
text_in(struct pb_message event, const char *key, char out[GT_READ_MAX_TEXT])
{
   return copy_text(out, pb_find(annotation(event, key), PB_ANNOTATION_STRING).bytes);
}

bool
gt_read_has(const struct gt_read_instant *instant, const char *key)
{
   return pb_size(annotation(instant->encoded, key));
}

uint64_t
gt_read_number(const struct gt_read_instant *instant, const char *key)
{
   return number_in(instant->encoded, key);
}

const char *
gt_read_text(const struct gt_read_instant *instant, const char *key, char out[GT_READ_MAX_TEXT])
{
   return text_in(instant->encoded, key, out);
}

static void
read_variant(struct trace_reader *reader, struct sequence *sequence, struct pb_message event)
{
   const uint64_t id = pb_find(annotation(event, "name_id"), PB_ANNOTATION_UINT).number;
   struct interned_entry *name = gt_map_get(&sequence->names, id);
   char text[GT_READ_MAX_TEXT];

   if (!name || name->variant)
      return;

   const size_t size = strlen(text_in(event, "variant", text)) + 1;
   struct read_variant *variant =
      remember(reader, &sequence->variants, id, sizeof(*variant) + size);
   if (variant) {
      memcpy(variant->text, text, size);
      gt_text_fit(variant->shader_id, sizeof(variant->shader_id), text_in(event, "id", text));
   }
   name->variant = variant;
}

static void
read_instant(struct trace_reader *reader, const struct gt_read_instant *instant)
{
   const struct gt_trace_visitor *visitor = reader->visitor;
   char texts[4][GT_READ_MAX_TEXT];

   if (visitor->instant)
      visitor->instant(reader->data, instant);

   if (visitor->loss && strcmp(instant->name, GT_EVENT_LOSS) == 0) {
      const struct gt_read_loss loss = {
         .reason = gt_read_text(instant, "reason", texts[0]),
         .text = gt_read_text(instant, "text", texts[1]),
         .count = gt_read_number(instant, "count"),
      };
      visitor->loss(reader->data, &loss);
   } else if (visitor->note && strcmp(instant->name, GT_EVENT_NOTE) == 0) {
      visitor->note(reader->data, gt_read_text(instant, "text", texts[0]));
   } else if (visitor->clock && strcmp(instant->name, GT_EVENT_CLOCK) == 0) {
      const struct gt_read_clock clock = {
         .gpu = gt_read_number(instant, "gpu"),
         .device = gt_read_text(instant, "device", texts[0]),
         .api = gt_read_text(instant, "api", texts[1]),
         .driver = gt_read_text(instant, "driver", texts[2]),
         .method = gt_read_text(instant, "method", texts[3]),
         .error_ns = gt_read_number(instant, "error_ns"),
         .machine = instant->process->machine,
      };
      visitor->clock(reader->data, &clock);
   }
}

static void
end_span(struct trace_reader *reader, struct sequence *sequence, struct read_track *track,
         uint64_t time)
{
   void (*visit)(void *, const struct gt_read_span *) =
      track->is_thread ? reader->visitor->call : reader->visitor->frame;

   if (visit && track->is_open && time >= track->span.start) {
      track->span.process = &sequence->process;
      track->span.name = interned(&sequence->names, track->name_id);
      track->span.duration = time - track->span.start;
      visit(reader->data, &track->span);
   }
   track->is_open = false;
}

/* A call's ids are consecutive. */
static void
read_caused(struct gt_read_span *call, struct pb_message correlation)
{
   for (struct pb_field field; pb_next(&correlation, &field);) {
      if (field.id == PB_CORRELATION_SUBMITTED) {
         call->first_caused = call->first_caused ? call->first_caused : field.number;
         call->last_caused = field.number;
      }
   }
}

static void
read_span_annotations(struct read_track *track, struct pb_message event)
{
   struct gt_read_span *span = &track->span;
   char mode[GT_READ_MAX_TEXT];

   if (track->is_thread) {
      span->submission = number_in(event, "submission");
      return;
   }

   span->number = number_in(event, "number");
   span->swapchain = number_in(event, "swapchain");
   if (gt_text_fit(track->present_mode, sizeof(track->present_mode),
                   text_in(event, "present_mode", mode)))
      span->present_mode = track->present_mode;
}

static void
read_event(struct trace_reader *reader, struct sequence *sequence, uint64_t time,
           struct pb_message event, struct pb_message packet)
{
   uint64_t type = 0, name_id = 0, uuid = sequence->default_track;
   struct pb_message rest = event, correlation = {0};
   bool is_annotated = false;

   for (struct pb_field field; pb_next(&rest, &field);) {
      if (field.id == PB_EVENT_TYPE)
         type = field.number;
      else if (field.id == PB_EVENT_NAME_ID)
         name_id = field.number;
      else if (field.id == PB_EVENT_TRACK)
         uuid = field.number;
      else if (field.id == PB_EVENT_CORRELATION)
         correlation = field.bytes;
      else if (field.id == PB_EVENT_ANNOTATION)
         is_annotated = true;
   }

   struct read_track *track = gt_map_get(&reader->tracks, uuid);
   if (type == PB_TYPE_INSTANT) {
      const char *name = interned(&sequence->names, name_id);

      if (strcmp(name, GT_EVENT_SHADER) == 0)
         read_variant(reader, sequence, event);
      read_instant(reader,
                   &(struct gt_read_instant){&sequence->process, name, time, event, packet});
   } else if (track && track->is_counter) {
      const struct pb_field value = pb_find(event, PB_EVENT_VALUE);
      const struct gt_read_counter counter = {&sequence->process, &track->description, time,
                                              (int64_t)value.number};
      if (type == PB_TYPE_COUNTER && value.id)
         reader->visitor->counter(reader->data, &counter);
   } else if (track && type == PB_TYPE_END) {
      end_span(reader, sequence, track, time);
   } else if (track && type == PB_TYPE_BEGIN) {
      track->is_open = true;
      track->name_id = name_id;
      track->span = (struct gt_read_span){.track = &track->description, .start = time};
      read_caused(&track->span, correlation);
      if (is_annotated)
         read_span_annotations(track, event);
   }
}

bool
gt_trace_reader_take(struct trace_reader *reader, struct pb_message packet)
{
   struct pb_message rest = packet;
   uint64_t time = 0;
   uint32_t sequence_id = 0, machine = 0;
   struct pb_field interned_data = {0}, defaults = {0}, payload = {0};

   if (reader->visitor->packet && !reader->visitor->packet(reader->data, packet))
      return false;

   for (struct pb_field field; pb_next(&rest, &field);) {
      if (field.id == PB_PACKET_TIMESTAMP)
         time = field.number;
      else if (field.id == PB_PACKET_SEQUENCE)
         sequence_id = field.number;
      else if (field.id == PB_PACKET_INTERNED)
         interned_data = field;
      else if (field.id == PB_PACKET_DEFAULTS)
         defaults = pb_find(field.bytes, PB_DEFAULTS_TRACK_EVENT);
      else if (field.id == PB_PACKET_RENDER_STAGE || field.id == PB_PACKET_TRACK_EVENT ||
               field.id == PB_PACKET_TRACK || field.id == PB_PACKET_SYSTEM_INFO)
         payload = field;
      else if (field.id == PB_PACKET_MACHINE)
         machine = field.number;
   }

   if (payload.id == PB_PACKET_SYSTEM_INFO)
      read_machine_name(reader, machine, pb_find(payload.bytes, PB_SYSTEM_MACHINE_NAME).bytes);

   struct sequence *sequence = sequence_id ? find_sequence(reader, sequence_id, machine) : NULL;
   if (!sequence)
      return !reader->failed;

   if (defaults.id)
      sequence->default_track = pb_find(defaults.bytes, PB_EVENT_TRACK).number;
   read_interned(reader, sequence, interned_data.bytes);

   if (payload.id == PB_PACKET_RENDER_STAGE && reader->visitor->slice)
      read_slice(reader, sequence, time, payload.bytes);
   else if (payload.id == PB_PACKET_TRACK_EVENT)
      read_event(reader, sequence, time, payload.bytes, packet);
   else if (payload.id == PB_PACKET_TRACK)
      read_track(reader, sequence, payload.bytes);
   return !reader->failed;
}

static bool
read_packet(void *reader, struct pb_message packet)
{
   return gt_trace_reader_take(reader, packet);
}

struct trace_reader *
gt_trace_reader_create(const char *path, const struct gt_trace_visitor *visitor, void *data)
{
   struct trace_reader *reader = malloc(sizeof(*reader));

   need_memory(reader);
   *reader = (struct trace_reader){.path = path, .visitor = visitor, .data = data};
   return reader;
}

void
gt_trace_reader_destroy(struct trace_reader *reader)
{
   gt_map_finish(&reader->sequences, sequence_destroy);
   gt_map_finish(&reader->tracks, free);
   gt_map_finish(&reader->machine_names, free);
   free(reader);
}

/* Takes and returns whether all went well. */
static bool
finish_reading(struct trace_reader *reader, bool is_trace, const struct gt_packets_result *result)
{
   if (is_trace && !reader->sequences.count) {
      gt_message("%s is %s", reader->path,
                 !result->files ? "a folder with no trace in it"
                 : result->packets || result->cut || result->damaged ? "not a Perfetto trace"
                                                                     : "empty");
      is_trace = false;
   }
   gt_trace_reader_destroy(reader);
   return is_trace;
}

bool
gt_trace_read_from(const struct input *input, const struct gt_trace_visitor *visitor, void *data,
                   struct gt_packets_result *result)
{
   struct trace_reader *reader = gt_trace_reader_create(input->path, visitor, data);
   return finish_reading(reader, gt_packets_walk_from(input, read_packet, reader, result), result);
}

bool
gt_trace_read(const char *path, const struct gt_trace_visitor *visitor, void *data,
              struct gt_packets_result *result)
{
   struct trace_reader *reader = gt_trace_reader_create(path, visitor, data);
   return finish_reading(reader, gt_packets_walk(path, read_packet, reader, result), result);
}
