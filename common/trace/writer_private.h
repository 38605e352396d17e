/* SPDX-License-Identifier: MIT */

/* What the writer's three files share: writer.c, host_events.c and gpu_events.c. */
#pragma once

#include "trace/packet.h"
#include "trace/recorder.h"
#include "trace/writer.h"

/* Together with PB_MAX_TEXT and GT_MAX_FIELDS, these keep an event within MAX_EVENT. */
#define MAX_LINKS 1024u
#define MAX_EVENT (64u << 10) /* with the packets that describe what it refers to */

#define PROCESS_TRACK 1

struct writer {
   struct gt_file *file;

   /* An object whose `file` differs is not yet described in this one. Grows with each fork. */
   uint32_t generation;
   uint32_t names, tracks, specifications;

   /* What follows the low bits of a timestamp stays the same for a quarter of a second. */
   uint64_t epoch;
   uint8_t after_time[16];
   size_t after_time_size;

   /* One buffer is being filled while the file writes the other. */
   uint8_t *buffers, *start, *at;
   uint64_t offset;  /* in the file, of `start` */
   uint8_t *look_at; /* where to see again whether the file is idle */
   uint64_t events, events_given;
   uint64_t work; /* as the mailbox counts it */

   uint64_t unwritable, ended_at;
};

extern struct writer writer __attribute__((visibility("hidden")));

bool make_room(void);
bool enter_epoch(uint64_t epoch);
struct pb_packet open_packet(uint64_t time, unsigned flags, unsigned payload_field);

/* A descriptor of the next track, which is number `writer.tracks` afterwards. */
struct pb_packet open_track(void);
void intern(unsigned table, uint32_t id, const char *text, unsigned category);

/* At the start of each file. */
void host_events_init(void);
void gpu_events_init(void);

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
}

static inline uint64_t
track_uuid(uint32_t track)
{
   return (uint64_t)writer.file->part << 32 | track;
}

static inline void
adopt(struct gt_name *name)
{
   if (name->file == writer.generation)
      return;

   name->file = writer.generation;
   name->id = name->track = 0;
   name->is_kernel = name->noted = false;
}

static GT_INLINE uint32_t
name_id(struct gt_name *name)
{
   if (unlikely(name->file != writer.generation || !name->id)) {
      adopt(name);
      name->id = ++writer.names;
      intern(PB_INTERNED_EVENT_NAME, name->id, name->text, 0);
   }
   return name->id;
}
