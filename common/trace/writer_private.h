/* SPDX-License-Identifier: MIT */

/* What the writer's files share. writer.c is at the bottom, and sequence.c on top. */
#pragma once

#include "trace/callstack.h"
#include "trace/packet.h"
#include "trace/recorder.h"
#include "trace/writer.h"

/* Together with PB_MAX_TEXT and GT_MAX_FIELDS, these keep an event within MAX_EVENT. */
#define MAX_LINKS 1024u
#define MAX_EVENT (64u << 10) /* with the packets that describe what it refers to */

#define PROCESS_TRACK 1

struct writer {
   struct gt_file *file;
   const struct gt_options *options;
   uint64_t slow_work_ns; /* from the options, for every slice to compare with */

   /*
    * An object whose `segment` differs is not yet described in this one. Its ids stay the
    * same from segment to segment, unless they date from before the first: from before a fork.
    */
   uint32_t segment, first_segment;
   uint64_t segment_due;
   uint32_t names, tracks, specifications;
   struct gt_name *lasting, **lasting_end;

   /* What follows the low bits of a timestamp stays the same for a quarter of a second. */
   uint64_t epoch;
   uint8_t after_time[16];
   size_t after_time_size;

   /* One buffer is being filled while the file writes the other. */
   uint8_t *buffers, *start, *at;
   uint64_t offset;  /* in the file, of `start` */
   uint8_t *look_at; /* where to see again whether the file is idle */
   bool begins_segment;
   uint64_t events, events_given;
   uint64_t work; /* as the mailbox counts it */

   uint64_t unwritable, ended_at;

   struct cpu_readings {
      bool are_wanted;
      uint64_t work, first, due;
   } cpu_readings;
};

extern struct writer writer __attribute__((visibility("hidden")));

/* What a name has been written as, in this segment. */
enum {
   AS_EVENT = 1 << 0,
   AS_KERNEL = 1 << 1,
   AS_TRACK = 1 << 2,
   AS_NOTE = 1 << 3,
   AS_SHADER = 1 << 4,
};

/* Empties the buffers for a new file. */
void writer_reset(struct gt_file *file);

/* Has the next packet start a block and a segment. False while the file is busy. */
bool writer_end_segment(void);

bool make_room(void);
bool enter_epoch(uint64_t epoch);
struct pb_packet open_packet(uint64_t time, unsigned flags, unsigned payload_field);

struct pb_packet open_track(uint32_t number);
void intern(unsigned table, uint32_t id, const char *text, unsigned category);

#define QUEUE_NAME_SIZE 256
void name_queue(char out[QUEUE_NAME_SIZE], const struct gt_queue *queue);

/* Each file's share in a new segment. */
void writer_begin_segment(void);
void host_events_begin_segment(uint64_t time);
void gpu_events_begin_segment(void);

/* On the process's own track. The caller has made sure of room. */
void write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
                   unsigned field_count);
void write_loss(enum gt_loss loss, uint64_t time, uint64_t count);

/* Counts an event, as written or as lost. */
static GT_INLINE bool
admit_event(void)
{
   if (unlikely(writer.at >= writer.look_at) && !make_room()) {
      gt_record_loss(GT_LOSS_BACKLOG, 1);
      return false;
   }
   writer.events++;
   return true;
}

/* The same bytes as open_packet(), for the packets of which there are millions. */
static GT_INLINE struct pb_packet
open_timed_packet(uint64_t time, unsigned payload_field)
{
   if (unlikely(time >> PB_LOW_BITS != writer.epoch) && !enter_epoch(time >> PB_LOW_BITS))
      return open_packet(time, PB_FLAG_USES_STATE, payload_field);

   struct pb_packet packet = {.at = writer.at};
   packet.body = pb_open(&packet.at, PB_TRACE_PACKET);
   pb_varint(&packet.at, PB_PACKET_TIMESTAMP << 3 | PB_WIRE_VARINT);
   pb_varint_low(&packet.at, time);
   memcpy(packet.at, writer.after_time, sizeof(writer.after_time));
   packet.at += writer.after_time_size;
   packet.payload = pb_open(&packet.at, payload_field);
   return packet;
}

static GT_INLINE void
close_packet(struct pb_packet *packet)
{
   writer.at = pb_close_packet(packet);
   assert(writer.at <= writer.start + GT_BUFFER_SIZE);
}

static inline uint64_t
track_uuid(uint32_t track)
{
   return (uint64_t)writer.file->part << 32 | track;
}

static inline bool
has_own_ids(uint32_t segment)
{
   return segment >= writer.first_segment;
}

static inline void
adopt(struct gt_name *name)
{
   if (name->segment == writer.segment)
      return;

   if (!has_own_ids(name->segment)) {
      name->id = name->track = 0;
      name->is_lasting = false;
      name->next_lasting = NULL;
   }
   name->segment = writer.segment;
   name->described = 0;
}

void describe_callstack(struct gt_callstack *stack);

/* 0 for NULL. */
static inline uint32_t
callstack_id(struct gt_callstack *stack)
{
   if (stack && stack->segment != writer.segment)
      describe_callstack(stack);
   return stack ? stack->id : 0;
}

void describe_name(struct gt_name *name);

static GT_INLINE bool
is_described(const struct gt_name *name)
{
   return name->segment == writer.segment && (name->described & AS_EVENT);
}

static GT_INLINE uint32_t
name_id(struct gt_name *name)
{
   if (unlikely(!is_described(name)))
      describe_name(name);
   return name->id;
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

static inline void
annotate(struct pb_packet *packet, const struct gt_field *field)
{
   uint8_t *annotation = pb_open(&packet->at, PB_EVENT_ANNOTATION);
   pb_text(&packet->at, PB_ANNOTATION_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_ANNOTATION_STRING, field->text);
   else
      pb_uint(&packet->at, PB_ANNOTATION_UINT, field->number);
   pb_close(&packet->at, annotation);
}
