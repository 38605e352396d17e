/* SPDX-License-Identifier: MIT */
#include "formats/trace/reader.h"

#include <stdlib.h>
#include <string.h>

#include "formats/need.h"
#include "formats/trace/interned.h"
#include "util/map.h"
#include "util/text.h"

/* Names, tracks and processes are all that is remembered. One process writes at most 32 MiB. */
#define MAX_STATE_MIB 256
#define STATE_OVERHEAD 96 /* of an allocation and its place in a map */

/* Two builds of a shader share a name, but not its id. */
struct read_variant {
   char shader_id[16];
   char text[];
};

/* What a process has interned. */
struct sequence {
   struct gt_read_process process;
   char *process_name;
   struct interned_table names, specifications;
   struct gt_map variants;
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
   struct interned_store texts;
   size_t state_size;
   bool failed;

   struct gt_read_extent extent;
   uint32_t open_spans;
};

static const struct gt_read_extent empty_extent = {.from = UINT64_MAX, .first_caused = UINT64_MAX};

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

/* Whether there is room for this much more. False after a message. */
static bool
admit(struct trace_reader *reader, size_t size)
{
   if (reader->failed)
      return false;

   reader->extent.describes = true;
   reader->state_size += size + STATE_OVERHEAD;
   if (reader->state_size >> 20 >= MAX_STATE_MIB) {
      gt_message("%s has more than %d MiB of names, threads and processes", reader->path,
                 MAX_STATE_MIB);
      reader->failed = true;
   }
   return !reader->failed;
}

/* Zeroed memory that the map owns, in place of what the key had. NULL after a message. */
static void *
remember(struct trace_reader *reader, struct gt_map *map, uint64_t key, size_t size)
{
   if (!admit(reader, size))
      return NULL;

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
   interned_finish(&sequence->names);
   interned_finish(&sequence->specifications);
   gt_map_finish(&sequence->variants, free);
   free(sequence->process_name);
   free(sequence);
}

/* The first name stays, since processes point to it. */
static GT_COLD void
read_machine_name(struct trace_reader *reader, uint32_t machine, struct pb_message system)
{
   const struct pb_message name = pb_find(system, PB_SYSTEM_MACHINE_NAME).bytes;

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

static GT_COLD void
read_interned(struct trace_reader *reader, struct sequence *sequence, struct pb_message message)
{
   for (struct pb_field field; pb_next(&message, &field);) {
      struct interned_table *table = field.id == PB_INTERNED_EVENT_NAME ? &sequence->names
                                     : field.id == PB_INTERNED_SPECIFICATION
                                        ? &sequence->specifications
                                        : NULL;
      const uint64_t id = pb_find(field.bytes, PB_ENTRY_ID).number;
      if (!table || !id)
         continue;

      char text[GT_READ_MAX_TEXT];
      const size_t size = strlen(copy_text(text, pb_find(field.bytes, PB_ENTRY_NAME).bytes)) + 1;
      const struct interned_entry *entry = interned_find(table, id);
      if ((!entry || strcmp(entry->text, text) != 0) && admit(reader, size))
         interned_put(table, &reader->texts, id, text);
   }
}

static GT_COLD void
read_defaults(struct trace_reader *reader, struct sequence *sequence, struct pb_message message)
{
   const struct pb_field of_events = pb_find(message, PB_DEFAULTS_TRACK_EVENT);
   if (!of_events.id)
      return;

   const uint64_t track = pb_find(of_events.bytes, PB_EVENT_TRACK).number;
   reader->extent.describes |= track != sequence->default_track;
   sequence->default_track = track;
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

   reader->extent.describes = true;
   free(sequence->process_name);
   sequence->process_name = strdup(name);
   sequence->process.name = sequence->process_name ? sequence->process_name : "";
   sequence->process.pid = pid;
   if (reader->visitor->process)
      reader->visitor->process(reader->data, &sequence->process);
}

static GT_COLD void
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

static void
extend(struct gt_read_extent *extent, uint64_t start, uint64_t duration)
{
   extent->from = MIN2(extent->from, start);
   extent->to = MAX2(extent->to, start + duration);
}

/* GPU work */

static void
read_axes(uint32_t axes[3], struct pb_message message)
{
   uint64_t numbers[PB_NUMBER_IDS];

   for (unsigned i = 0; i < 3; i++)
      numbers[i + 1] = axes[i];
   for (struct pb_field field; pb_next_other(&message, numbers, &field);)
      continue;
   for (unsigned i = 0; i < 3; i++)
      axes[i] = numbers[i + 1];
}

struct gt_read_launch
gt_read_launch(const struct gt_read_slice *slice)
{
   struct gt_read_launch launch = {0};
   struct pb_message message = slice->encoded_launch;

   for (struct pb_field field; pb_next_inline(&message, &field);) {
      if (field.id == PB_LAUNCH_GRID || field.id == PB_LAUNCH_WORKGROUP)
         read_axes(field.id == PB_LAUNCH_GRID ? launch.grid : launch.workgroup, field.bytes);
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
name_slice(struct gt_read_slice *slice, struct sequence *sequence, uint64_t id)
{
   const struct interned_entry *name = interned_find(&sequence->names, id);

   if (name)
      slice->name = name->text;
   if (name && name->has_variant) {
      const struct read_variant *variant = gt_map_get_inline(&sequence->variants, id);

      slice->shader_id = variant->shader_id;
      slice->variant = variant->text;
   }
}

static __attribute__((noinline)) void
read_slice(struct trace_reader *reader, struct sequence *sequence, uint64_t time,
           struct pb_message message)
{
   struct gt_read_slice slice = {
      .process = &sequence->process,
      .name = "",
      .shader_id = "",
      .variant = "",
      .start = time,
      .encoded = message,
   };
   char text[GT_READ_MAX_TEXT];
   uint64_t numbers[PB_NUMBER_IDS];

   numbers[PB_STAGE_EVENT_ID] = numbers[PB_STAGE_DURATION] = numbers[PB_STAGE_SUBMISSION] = 0;
   numbers[PB_STAGE_QUEUE] = numbers[PB_STAGE_STAGE] = numbers[PB_STAGE_NAME_ID] = 0;
   for (struct pb_field field; pb_next_other(&message, numbers, &field);) {
      if (field.id == PB_STAGE_LAUNCH)
         slice.encoded_launch = field.bytes;
      else if (field.id == PB_STAGE_EXTRA)
         read_common_extra(&slice, field.bytes);
      else if (field.id == PB_STAGE_NAME)
         slice.name = copy_text(text, field.bytes);
   }

   const struct interned_entry *stage =
      interned_find(&sequence->specifications, numbers[PB_STAGE_STAGE]);

   slice.stage = stage ? stage->stage : GT_STAGE_OTHER;
   slice.queue = interned_text(&sequence->specifications, numbers[PB_STAGE_QUEUE]);
   slice.id = numbers[PB_STAGE_EVENT_ID];
   slice.duration = MIN2(numbers[PB_STAGE_DURATION], UINT64_MAX - time);
   slice.submission = numbers[PB_STAGE_SUBMISSION];
   name_slice(&slice, sequence, numbers[PB_STAGE_NAME_ID]);
   slice.has_loose_name = slice.name == text;

   extend(&reader->extent, slice.start, slice.duration);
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

static GT_COLD void
read_variant(struct trace_reader *reader, struct sequence *sequence, struct pb_message event)
{
   const uint64_t id = pb_find(annotation(event, "name_id"), PB_ANNOTATION_UINT).number;
   struct interned_entry *name = interned_find(&sequence->names, id);
   char text[GT_READ_MAX_TEXT];

   if (!name || name->has_variant)
      return;

   const size_t size = strlen(text_in(event, "variant", text)) + 1;
   struct read_variant *variant =
      remember(reader, &sequence->variants, id, sizeof(*variant) + size);
   if (variant) {
      memcpy(variant->text, text, size);
      gt_text_fit(variant->shader_id, sizeof(variant->shader_id), text_in(event, "id", text));
   }
   name->has_variant = variant;
}

static GT_COLD void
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
extend_by_call(struct gt_read_extent *extent, const struct gt_read_span *call)
{
   extend(extent, call->start, call->duration);
   if (call->first_caused) {
      extent->first_caused = MIN2(extent->first_caused, call->first_caused);
      extent->last_caused = MAX2(extent->last_caused, call->last_caused);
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
      track->span.name = interned_text(&sequence->names, track->name_id);
      track->span.duration = time - track->span.start;
      if (track->is_thread)
         extend_by_call(&reader->extent, &track->span);
      visit(reader->data, &track->span);
   }
   reader->open_spans -= track->is_open;
   track->is_open = false;
}

/* A call's ids are consecutive. */
static void
read_caused(struct gt_read_span *call, struct pb_message correlation)
{
   for (struct pb_field field; pb_next_inline(&correlation, &field);) {
      if (field.id == PB_CORRELATION_SUBMITTED) {
         call->first_caused = call->first_caused ? call->first_caused : field.number;
         call->last_caused = field.number;
      }
   }
}

static void
read_span_annotation(struct read_track *track, struct pb_message annotation)
{
   struct gt_read_span *span = &track->span;
   struct pb_message key = {0}, text = {0};
   uint64_t number = 0;
   char mode[GT_READ_MAX_TEXT];

   for (struct pb_field field; pb_next_inline(&annotation, &field);) {
      if (field.id == PB_ANNOTATION_NAME)
         key = field.bytes;
      else if (field.id == PB_ANNOTATION_UINT)
         number = field.number;
      else if (field.id == PB_ANNOTATION_STRING)
         text = field.bytes;
   }

   if (track->is_thread)
      span->submission = pb_is_text(key, "submission") ? number : span->submission;
   else if (pb_is_text(key, "number"))
      span->number = number;
   else if (pb_is_text(key, "swapchain"))
      span->swapchain = number;
   else if (pb_is_text(key, "present_mode") &&
            gt_text_fit(track->present_mode, sizeof(track->present_mode), copy_text(mode, text)))
      span->present_mode = track->present_mode;
}

static void
read_span_annotations(struct read_track *track, struct pb_message event)
{
   uint64_t numbers[PB_NUMBER_IDS];

   for (struct pb_field field; pb_next_other(&event, numbers, &field);) {
      if (field.id == PB_EVENT_ANNOTATION)
         read_span_annotation(track, field.bytes);
   }
}

static void
read_event(struct trace_reader *reader, struct sequence *sequence, const struct gt_packet *packet)
{
   const uint64_t time = packet->time;
   const struct pb_message event = packet->payload;
   struct pb_message rest = event, correlation = {0};
   struct pb_field value = {0};
   bool is_annotated = false;
   uint64_t numbers[PB_NUMBER_IDS];

   numbers[PB_EVENT_TYPE] = numbers[PB_EVENT_NAME_ID] = 0;
   numbers[PB_EVENT_TRACK] = sequence->default_track;
   for (struct pb_field field; pb_next_other(&rest, numbers, &field);) {
      if (field.id == PB_EVENT_CORRELATION)
         correlation = field.bytes;
      else if (field.id == PB_EVENT_ANNOTATION)
         is_annotated = true;
      else if (field.id == PB_EVENT_VALUE && !value.id)
         value = field;
   }

   const uint64_t type = numbers[PB_EVENT_TYPE], name_id = numbers[PB_EVENT_NAME_ID];
   struct read_track *track = gt_map_get_inline(&reader->tracks, numbers[PB_EVENT_TRACK]);
   if (type == PB_TYPE_INSTANT) {
      const char *name = interned_text(&sequence->names, name_id);

      if (strcmp(name, GT_EVENT_SHADER) == 0)
         read_variant(reader, sequence, event);
      read_instant(reader,
                   &(struct gt_read_instant){&sequence->process, name, time, event, packet->bytes});
   } else if (track && track->is_counter) {
      const struct gt_read_counter counter = {&sequence->process, &track->description, time,
                                              (int64_t)value.number};
      if (type == PB_TYPE_COUNTER && value.id)
         reader->visitor->counter(reader->data, &counter);
   } else if (track && type == PB_TYPE_END) {
      end_span(reader, sequence, track, time);
   } else if (track && type == PB_TYPE_BEGIN) {
      reader->open_spans += !track->is_open;
      track->is_open = true;
      track->name_id = name_id;
      track->span = (struct gt_read_span){.track = &track->description, .start = time};
      read_caused(&track->span, correlation);
      if (is_annotated)
         read_span_annotations(track, event);
   }
}

bool
gt_trace_reader_visit(void *data, const struct gt_packet *packet)
{
   struct trace_reader *reader = data;

   if (reader->visitor->packet && !reader->visitor->packet(reader->data, packet->bytes))
      return false;
   if (packet->payload_id == PB_PACKET_SYSTEM_INFO)
      read_machine_name(reader, packet->machine, packet->payload);

   struct sequence *sequence =
      packet->sequence ? find_sequence(reader, packet->sequence, packet->machine) : NULL;
   if (!sequence)
      return !reader->failed;

   if (packet->defaults.at)
      read_defaults(reader, sequence, packet->defaults);
   if (packet->interned.at)
      read_interned(reader, sequence, packet->interned);

   if (packet->payload_id == PB_PACKET_RENDER_STAGE && reader->visitor->slice)
      read_slice(reader, sequence, packet->time, packet->payload);
   else if (packet->payload_id == PB_PACKET_TRACK_EVENT)
      read_event(reader, sequence, packet);
   else if (packet->payload_id == PB_PACKET_TRACK)
      read_track(reader, sequence, packet->payload);
   return !reader->failed;
}

bool
gt_trace_reader_take(struct trace_reader *reader, struct pb_message bytes)
{
   struct gt_packet packet;

   gt_packet_parse(&packet, bytes);
   return gt_trace_reader_visit(reader, &packet);
}

struct trace_reader *
gt_trace_reader_create(const char *path, const struct gt_trace_visitor *visitor, void *data)
{
   struct trace_reader *reader = malloc(sizeof(*reader));

   need_memory(reader);
   *reader = (struct trace_reader){path, visitor, data, .extent = empty_extent};
   return reader;
}

void
gt_trace_reader_destroy(struct trace_reader *reader)
{
   gt_map_finish(&reader->sequences, sequence_destroy);
   gt_map_finish(&reader->tracks, free);
   gt_map_finish(&reader->machine_names, free);
   interned_store_finish(&reader->texts);
   free(reader);
}

struct gt_read_extent
gt_trace_reader_take_extent(struct trace_reader *reader)
{
   const struct gt_read_extent extent = reader->extent;

   reader->extent = empty_extent;
   return extent;
}

bool
gt_trace_reader_is_inside_span(const struct trace_reader *reader)
{
   return reader->open_spans;
}

bool
gt_trace_reader_conclude(struct trace_reader *reader, bool is_walked,
                         const struct gt_packets_result *result)
{
   if (is_walked && !reader->sequences.count) {
      gt_message("%s is %s", reader->path,
                 !result->files ? "a folder with no trace in it"
                 : result->packets || result->cut || result->damaged ? "not a Perfetto trace"
                                                                     : "empty");
      is_walked = false;
   }
   gt_trace_reader_destroy(reader);
   return is_walked;
}

bool
gt_trace_read_from(const struct input *input, const struct gt_trace_visitor *visitor, void *data,
                   struct gt_packets_result *result)
{
   struct trace_reader *reader = gt_trace_reader_create(input->path, visitor, data);
   return gt_trace_reader_conclude(
      reader, gt_packets_walk_from(input, gt_trace_reader_visit, reader, result), result);
}

bool
gt_trace_read(const char *path, const struct gt_trace_visitor *visitor, void *data,
              struct gt_packets_result *result)
{
   struct trace_reader *reader = gt_trace_reader_create(path, visitor, data);
   return gt_trace_reader_conclude(
      reader, gt_packets_walk(path, gt_trace_reader_visit, reader, result), result);
}
