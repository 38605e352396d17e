/* SPDX-License-Identifier: MIT */
#include "symbols/annotator.h"

#include "symbols/callstacks.h"
#include "tool.h"
#include "trace/encode.h"

/* Two texts, with their keys and frames. */
#define MAX_ADDED (2 * PB_MAX_TEXT + 128)

struct annotator {
   struct trace_reader *reader; /* NULL once it has failed */
   struct callstacks callstacks;
   bool has_deep_stacks; /* so slices may have them, and not only shaders */

   uint8_t added[MAX_ADDED], *added_end;
   GT_ARRAY(uint8_t) packet;
};

static void
add_pair(struct annotator *annotator, const unsigned fields[3], const char *key, const char *value)
{
   uint8_t *pair = pb_open(&annotator->added_end, fields[0]);

   pb_text(&annotator->added_end, fields[1], key);
   pb_text(&annotator->added_end, fields[2], value);
   pb_close(&annotator->added_end, pair);
}

static const unsigned annotation_fields[] = {PB_EVENT_ANNOTATION, PB_ANNOTATION_NAME,
                                             PB_ANNOTATION_STRING};

static void
annotate_stack(struct annotator *annotator, const struct gt_read_instant *event)
{
   char addresses[GT_READ_MAX_TEXT];
   const uint32_t sequence = event->process->sequence, id = gt_read_number(event, "id");
   const struct named_stack *names = callstacks_find(&annotator->callstacks, sequence, id);
   char *text = callstacks_spell_out(&annotator->callstacks, sequence, id);

   annotator->has_deep_stacks |= strchr(gt_read_text(event, "addresses", addresses), ' ') != NULL;
   if (text)
      add_pair(annotator, annotation_fields, "text", text);
   if (text && names && names->function)
      add_pair(annotator, annotation_fields, "function", names->function);
   free(text);
}

static void
annotate_instant(void *data, const struct gt_read_instant *event)
{
   struct annotator *annotator = data;

   callstacks_add_event(&annotator->callstacks, event);
   if (strcmp(event->name, GT_EVENT_STACK) == 0 && !gt_read_has(event, "text")) {
      annotate_stack(annotator, event);
   } else if (gt_read_has(event, "fingerprint") && !gt_read_has(event, "array")) {
      char *name = callstacks_name_code(&annotator->callstacks, event);

      add_pair(annotator, annotation_fields, "array", name ? name : "");
      free(name);
   }
}

static void
annotate_slice(void *data, const struct gt_read_slice *slice)
{
   static const unsigned fields[] = {PB_STAGE_EXTRA, PB_EXTRA_NAME, PB_EXTRA_VALUE};
   struct annotator *annotator = data;
   const struct named_stack *names =
      callstacks_find(&annotator->callstacks, slice->process->sequence, slice->stack);

   if (names && !gt_read_extra(slice, GT_EXTRA_CALLER, (char[GT_READ_MAX_TEXT]){0}))
      add_pair(annotator, fields, GT_EXTRA_CALLER, names->caller);
}

struct annotator *
annotator_create(const char *path)
{
   static const struct gt_trace_visitor visitor = {.instant = annotate_instant,
                                                   .slice = annotate_slice};
   struct annotator *annotator = allocate(sizeof(*annotator));

   annotator->reader = gt_trace_reader_create(path, &visitor, annotator);
   return annotator;
}

void
annotator_destroy(struct annotator *annotator)
{
   if (annotator->reader)
      gt_trace_reader_destroy(annotator->reader);
   callstacks_finish(&annotator->callstacks);
   gt_array_finish(&annotator->packet);
   free(annotator);
}

/* The packet, with what was added at the end of its payload. */
static struct pb_message
lengthen(struct annotator *annotator, struct pb_message packet, const uint8_t *payload_start,
         struct pb_field payload)
{
   const size_t added = annotator->added_end - annotator->added;

   need_memory(gt_array_reserve(&annotator->packet, pb_size(packet) + added + 16));
   uint8_t *out = mempcpy(annotator->packet.items, packet.at, payload_start - packet.at);
   pb_varint(&out, payload.id << 3 | PB_WIRE_BYTES);
   pb_varint(&out, pb_size(payload.bytes) + added);
   out = mempcpy(out, payload.bytes.at, pb_size(payload.bytes));
   out = mempcpy(out, annotator->added, added);
   return (struct pb_message){annotator->packet.items,
                              mempcpy(out, payload.bytes.end, packet.end - payload.bytes.end)};
}

struct pb_message
annotator_take(struct annotator *annotator, struct pb_message packet)
{
   struct pb_message rest = packet;
   struct pb_field payload = {0};
   const uint8_t *start;

   do
      start = rest.at;
   while (pb_next(&rest, &payload) && payload.id != PB_PACKET_TRACK_EVENT &&
          payload.id != PB_PACKET_RENDER_STAGE);

   /* Nearly all packets are of these two kinds, and the reader need not see them. */
   const bool is_event = payload.id == PB_PACKET_TRACK_EVENT,
              is_slice = payload.id == PB_PACKET_RENDER_STAGE;
   if (!annotator->reader || (is_slice && !annotator->has_deep_stacks) ||
       (is_event && pb_find(payload.bytes, PB_EVENT_TYPE).number != PB_TYPE_INSTANT))
      return packet;

   annotator->added_end = annotator->added;
   if (!gt_trace_reader_take(annotator->reader, packet)) {
      gt_trace_reader_destroy(annotator->reader);
      annotator->reader = NULL;
   }
   return annotator->added_end > annotator->added && rest.at > start
             ? lengthen(annotator, packet, start, payload)
             : packet;
}
