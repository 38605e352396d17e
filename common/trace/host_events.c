/* SPDX-License-Identifier: MIT */

/* Calls, frames, counters and instants, as track events. */
#include <unistd.h>

#include "clock/host.h"
#include "trace/loss.h"
#include "trace/writer_private.h"

static struct gt_name loss_name = {.text = GT_EVENT_LOSS};

void
host_events_init(void)
{
   /* The file's last word has no room to do this. */
   name_id(&loss_name);
}

static GT_COLD void
describe_thread(struct gt_thread_track *track)
{
   struct pb_packet packet = open_track();
   uint8_t *thread = pb_open(&packet.at, PB_TRACK_THREAD);
   pb_uint(&packet.at, PB_THREAD_PID, gt_recorder.pid);
   pb_uint(&packet.at, PB_THREAD_TID, track->tid == getpid() ? gt_recorder.pid : track->tid);
   pb_text(&packet.at, PB_THREAD_NAME, track->name);
   pb_close(&packet.at, thread);
   close_packet(&packet);
   track->uuid = track_uuid(writer.tracks);
}

/* The track of this name under the process. */
static uint64_t
named_track(struct gt_name *name, bool counts_bytes)
{
   adopt(name);
   if (name->track)
      return track_uuid(name->track);

   struct pb_packet packet = open_track();
   pb_text(&packet.at, PB_TRACK_NAME, name->text);
   pb_uint(&packet.at, PB_TRACK_PARENT, track_uuid(PROCESS_TRACK));
   if (counts_bytes) {
      uint8_t *counter = pb_open(&packet.at, PB_TRACK_COUNTER);
      pb_uint(&packet.at, PB_COUNTER_UNIT, PB_UNIT_BYTES);
      pb_close(&packet.at, counter);
   }
   close_packet(&packet);
   name->track = writer.tracks;
   return track_uuid(name->track);
}

static GT_INLINE struct pb_packet
open_event(uint64_t track, unsigned type, uint64_t time, struct gt_name *name)
{
   const uint32_t id = name ? name_id(name) : 0;

   struct pb_packet packet = open_timed_packet(time, PB_PACKET_TRACK_EVENT);
   pb_uint(&packet.at, PB_EVENT_TYPE, type);
   pb_uint(&packet.at, PB_EVENT_TRACK, track);
   if (name)
      pb_uint(&packet.at, PB_EVENT_NAME_ID, id);
   return packet;
}

static GT_INLINE void
annotate(struct pb_packet *packet, const struct gt_field *field)
{
   uint8_t *annotation = pb_open(&packet->at, PB_EVENT_ANNOTATION);
   pb_word(&packet->at, PB_ANNOTATION_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_ANNOTATION_STRING, field->text);
   else
      pb_uint(&packet->at, PB_ANNOTATION_UINT, field->number);
   pb_close(&packet->at, annotation);
}

static GT_INLINE void
write_end(uint64_t track, uint64_t time)
{
   struct pb_packet packet = open_event(track, PB_TYPE_END, time, NULL);
   pb_close_short(&packet.at, packet.payload);
   pb_close_short(&packet.at, packet.body);
   writer.at = packet.at;
}

void
gt_write_call(struct gt_thread_track *thread, const struct gt_call *call)
{
   if (!admit_event())
      return;
   if (unlikely(!thread->uuid))
      describe_thread(thread);

   const uint64_t track = thread->uuid;
   struct pb_packet packet = open_event(track, PB_TYPE_BEGIN, call->begin, call->name);
   if (call->submission)
      annotate(&packet, &(struct gt_field){"submission", .number = call->submission});

   if (call->caused_count || call->waited_for) {
      uint8_t *correlation = pb_open(&packet.at, PB_EVENT_CORRELATION);
      const uint64_t end = call->first_caused + MIN2(call->caused_count, MAX_LINKS);
      for (uint64_t id = call->first_caused; id < end; id++)
         pb_uint(&packet.at, PB_CORRELATION_SUBMITTED, id);
      if (call->waited_for)
         pb_uint(&packet.at, PB_CORRELATION_WAITED, call->waited_for);
      pb_close(&packet.at, correlation);
   }
   close_packet(&packet);
   write_end(track, call->end);
}

void
gt_write_polling(struct gt_thread_track *thread, const struct gt_call *calls, uint64_t count)
{
   if (!admit_event())
      return;
   if (!thread->uuid)
      describe_thread(thread);

   struct pb_packet packet =
      open_event(thread->uuid, PB_TYPE_BEGIN, calls->begin, GT_STATIC_NAME(GT_CALL_POLLING));
   annotate(&packet, &(struct gt_field){"first", .text = calls->name->text});
   annotate(&packet, &(struct gt_field){"calls", .number = count});
   close_packet(&packet);
   write_end(thread->uuid, calls->end);
}

void
gt_write_frame(uint64_t frame, uint64_t begin, uint64_t end)
{
   if (!admit_event())
      return;

   const uint64_t track = named_track(GT_STATIC_NAME("frames"), false);

   struct pb_packet packet =
      open_event(track, PB_TYPE_BEGIN, begin, GT_STATIC_NAME(GT_EVENT_FRAME));
   annotate(&packet, &(struct gt_field){"number", .number = frame});
   close_packet(&packet);
   write_end(track, end);
}

void
gt_write_counter(struct gt_name *track, uint64_t time, uint64_t bytes)
{
   if (!admit_event())
      return;

   struct pb_packet packet = open_event(named_track(track, true), PB_TYPE_COUNTER, time, NULL);
   pb_uint(&packet.at, PB_EVENT_VALUE, bytes);
   close_packet(&packet);
}

void
write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
              unsigned field_count)
{
   struct pb_packet packet = open_event(track_uuid(PROCESS_TRACK), PB_TYPE_INSTANT, time, name);
   for (unsigned i = 0; i < MIN2(field_count, GT_MAX_FIELDS); i++)
      annotate(&packet, &fields[i]);
   close_packet(&packet);
}

void
gt_write_note(struct gt_name *note, uint64_t time)
{
   adopt(note);
   if (note->noted || !admit_event())
      return;

   write_instant(GT_STATIC_NAME(GT_EVENT_NOTE), time,
                 &(struct gt_field){"text", .text = note->text}, 1);
   note->noted = true;
}

void
write_loss(enum gt_loss loss, uint64_t time, uint64_t count)
{
   const struct gt_field fields[] = {
      {"reason", .text = gt_loss_reasons[loss].key},
      {"text", .text = gt_loss_reasons[loss].text},
      {"count", .number = count},
   };
   write_instant(&loss_name, time, fields, ARRAY_SIZE(fields));
}

void
gt_write_loss(enum gt_loss loss, uint64_t count)
{
   /* If this packet is lost, so is the count in it. */
   writer.events += count;
   writer.work += count;
   write_loss(loss, gt_now(), count);
}
