/* SPDX-License-Identifier: MIT */

/* Calls, frames, counters and instants, as track events. */
#include <inttypes.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/loss.h"
#include "trace/snapshot.h"
#include "trace/writer_private.h"

static GT_COLD void
describe_thread(struct gt_thread_track *track)
{
   track->segment = writer.segment;
   track->number = track->number ? track->number : ++writer.tracks;

   struct pb_packet packet = open_track(track->number);
   uint8_t *thread = pb_open(&packet.at, PB_TRACK_THREAD);
   pb_uint(&packet.at, PB_THREAD_PID, gt_recorder.pid);
   pb_uint(&packet.at, PB_THREAD_TID, track->tid == getpid() ? gt_recorder.pid : track->tid);
   pb_text(&packet.at, PB_THREAD_NAME, track->name);
   pb_close(&packet.at, thread);
   close_packet(&packet);
   track->uuid = track_uuid(track->number);
   track->epoch = UINT64_MAX;
}

/* A note or a counter holds until it is changed, so each new segment repeats it. */
static void
make_lasting(struct gt_name *name)
{
   if (!name->is_lasting) {
      name->is_lasting = true;
      *writer.lasting_end = name;
      writer.lasting_end = &name->next_lasting;
   }
}

/* The track of this name under the process. */
static uint64_t
named_track(struct gt_name *name, bool is_counter)
{
   adopt(name);
   if (name->described & AS_TRACK)
      return track_uuid(name->track);

   name->described |= AS_TRACK;
   name->track = name->track ? name->track : ++writer.tracks;

   struct pb_packet packet = open_track(name->track);
   pb_text(&packet.at, PB_TRACK_NAME, name->text);
   pb_uint(&packet.at, PB_TRACK_PARENT, track_uuid(PROCESS_TRACK));
   if (is_counter) {
      uint8_t *counter = pb_open(&packet.at, PB_TRACK_COUNTER);
      if (name->counts_bytes)
         pb_uint(&packet.at, PB_COUNTER_UNIT, PB_UNIT_BYTES);
      pb_close(&packet.at, counter);
   }
   close_packet(&packet);
   return track_uuid(name->track);
}

static void
write_end(uint64_t track, uint64_t time)
{
   struct pb_packet packet = open_event(track, PB_TYPE_END, time, NULL);
   close_packet(&packet);
}

static void
keep_head(struct gt_event_head *head, uint64_t track, unsigned type, uint64_t time)
{
   struct pb_packet packet = open_event(track, type, time, NULL);

   head->size = pb_close_short_packet(&packet) - writer.at;
   head->payload = packet.payload - writer.at;
   assert(head->size <= sizeof(head->bytes));
   memcpy(head->bytes, writer.at, sizeof(head->bytes));
}

/* As open_event(), for the events of which there are millions. */
static GT_INLINE struct pb_packet
open_from_head(uint8_t *start, const struct gt_event_head *head, uint64_t time)
{
   enum {
      BODY = 2,
      TIME = 3,
   };

   memcpy(start, head->bytes, sizeof(head->bytes));
   pb_varint_low(&(uint8_t *){start + TIME}, time);
   return (struct pb_packet){start + head->size, start + BODY, start + head->payload};
}

static GT_INLINE void
put_links(struct pb_packet *packet, const struct gt_call *call, uint32_t caused_count)
{
   if (call->submission) {
      uint8_t *annotation = pb_open(&packet->at, PB_EVENT_ANNOTATION);
      pb_literal(&packet->at, PB_ANNOTATION_NAME, "submission");
      pb_uint(&packet->at, PB_ANNOTATION_UINT, call->submission);
      pb_close_short(&packet->at, annotation);
   }

   if (caused_count || call->waited_for) {
      uint8_t *correlation = pb_open(&packet->at, PB_EVENT_CORRELATION);

      for (uint32_t i = 0; i < caused_count; i++)
         pb_uint(&packet->at, PB_CORRELATION_SUBMITTED, call->first_caused + i);
      if (call->waited_for)
         pb_uint(&packet->at, PB_CORRELATION_WAITED, call->waited_for);
      if (caused_count > 1)
         pb_close(&packet->at, correlation);
      else
         pb_close_short(&packet->at, correlation);
   }
}

static __attribute__((noinline)) void
write_call_anew(struct gt_thread_track *thread, const struct gt_call *call)
{
   if (!admit_event())
      return;
   if (thread->segment != writer.segment)
      describe_thread(thread);

   struct pb_packet packet = open_event(thread->uuid, PB_TYPE_BEGIN, call->begin, call->name);
   put_links(&packet, call, MIN2(call->caused_count, MAX_LINKS));
   close_packet(&packet);
   write_end(thread->uuid, call->end);

   if (call->end >> PB_LOW_BITS) {
      keep_head(&thread->begin, thread->uuid, PB_TYPE_BEGIN, call->end);
      keep_head(&thread->end, thread->uuid, PB_TYPE_END, call->end);
      thread->epoch = call->end >> PB_LOW_BITS;
   }
}

void
gt_write_call(struct gt_thread_track *thread, const struct gt_call *call)
{
   if (unlikely(writer.at >= writer.look_at || thread->segment != writer.segment ||
                call->begin >> PB_LOW_BITS != thread->epoch ||
                call->end >> PB_LOW_BITS != thread->epoch || !is_described(call->name) ||
                call->caused_count > 1)) {
      write_call_anew(thread, call);
      return;
   }

   struct pb_packet packet = open_from_head(writer.at, &thread->begin, call->begin);
   pb_uint(&packet.at, PB_EVENT_NAME_ID, call->name->id);
   put_links(&packet, call, call->caused_count != 0);

   writer.at = open_from_head(pb_close_short_packet(&packet), &thread->end, call->end).at;
   writer.events++;
}

void
gt_write_polling(struct gt_thread_track *thread, const struct gt_call *calls, uint64_t count)
{
   if (!admit_event())
      return;
   if (thread->segment != writer.segment)
      describe_thread(thread);

   struct pb_packet packet =
      open_event(thread->uuid, PB_TYPE_BEGIN, calls->begin, GT_STATIC_NAME(GT_CALL_POLLING));
   annotate(&packet, &(struct gt_field){"first", .text = calls->name->text});
   annotate(&packet, &(struct gt_field){"calls", .number = count});
   close_packet(&packet);
   write_end(thread->uuid, calls->end);
}

void
gt_write_frame(const struct gt_frame *frame)
{
   const uint64_t length = frame->end - frame->begin;

   if (!admit_event())
      return;

   /* The first frame holds the program's start. */
   if (length > writer.options->snapshot_on.frame_ns && frame->number > 1)
      gt_snapshot_ask("frame %" PRIu64 " took %" PRIu64 " us", frame->number,
                      (uint64_t)(length / GT_US));

   const uint64_t track = named_track(&frame->display->track, false);

   struct pb_packet packet =
      open_event(track, PB_TYPE_BEGIN, frame->begin, GT_STATIC_NAME(GT_EVENT_FRAME));
   annotate(&packet, &(struct gt_field){"number", .number = frame->number});
   annotate(&packet, &(struct gt_field){"swapchain", .number = frame->display->number});
   annotate(&packet, &(struct gt_field){"present_mode", .text = frame->present_mode});
   close_packet(&packet);
   write_end(track, frame->end);
}

void
gt_write_counter(struct gt_name *track, uint64_t time, uint64_t value)
{
   if (!admit_event())
      return;

   struct pb_packet packet = open_event(named_track(track, true), PB_TYPE_COUNTER, time, NULL);
   pb_uint(&packet.at, PB_EVENT_VALUE, value);
   close_packet(&packet);
   make_lasting(track);

   /* Each thread's values come in order, but not those of all threads. */
   if (time >= track->value_time) {
      track->value = value;
      track->value_time = time;
   }
}

void
gt_write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
                 unsigned field_count)
{
   struct gt_field kept[GT_MAX_FIELDS];
   unsigned count = 0;

   assert(field_count <= GT_MAX_FIELDS);
   for (unsigned i = 0; i < field_count; i++) {
      if (fields[i].text ? *fields[i].text != 0 : fields[i].number != 0)
         kept[count++] = fields[i];
   }
   if (gt_writer_has_room())
      write_instant(name, time, kept, count);
}

void
gt_write_note(struct gt_name *note, uint64_t time)
{
   adopt(note);
   if ((note->described & AS_NOTE) || !admit_event())
      return;

   write_instant(GT_STATIC_NAME(GT_EVENT_NOTE), time,
                 &(struct gt_field){"text", .text = note->text}, 1);
   note->described |= AS_NOTE;
   make_lasting(note);
}

void
host_events_begin_segment(uint64_t time)
{
   for (struct gt_name *name = writer.lasting; name; name = name->next_lasting) {
      if (name->track) {
         const uint64_t changed = name->value_time;

         gt_write_counter(name, time, name->value);
         name->value_time = changed;
      } else {
         gt_write_note(name, time);
      }
   }
}

void
gt_write_losses(void)
{
   if (likely(!gt_losses_have_happened()))
      return;

   for (enum gt_loss loss = 0; loss < GT_LOSS_COUNT; loss++) {
      if (!gt_loss_pending(loss))
         continue;

      if (gt_writer_has_room()) {
         const uint64_t count = gt_loss_take(loss);

         /* If this packet is lost, so is the count in it. */
         writer.events += count;
         writer.work += count;
         write_loss(loss, gt_now(), count);
      }
      gt_loss_report(loss);
   }
}
