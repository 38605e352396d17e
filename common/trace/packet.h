/* SPDX-License-Identifier: MIT */

/*
 * The frame of a Perfetto packet, and the small messages that both the layers' writer and the
 * command's write. As in encode.h, the caller makes sure that there is room.
 */
#pragma once

#include "trace/encode.h"

/* A packet and the one message in it that matters, both still open. */
struct pb_packet {
   uint8_t *at, *body, *payload;
};

/* `time` is NULL for a packet that has none. */
static GT_INLINE struct pb_packet
pb_open_packet(uint8_t *at, uint32_t sequence, const uint64_t *time, unsigned flags,
               unsigned payload_field)
{
   struct pb_packet packet = {.at = at};
   packet.body = pb_open(&packet.at, PB_TRACE_PACKET);
   if (time)
      pb_uint(&packet.at, PB_PACKET_TIMESTAMP, *time);
   pb_uint(&packet.at, PB_PACKET_SEQUENCE, sequence);
   if (flags)
      pb_uint(&packet.at, PB_PACKET_FLAGS, flags);
   if (flags == PB_FLAG_STARTS_STATE)
      pb_uint(&packet.at, PB_PACKET_FIRST, true);
   packet.payload = pb_open(&packet.at, payload_field);
   return packet;
}

/* Returns the end of the packet. */
static GT_INLINE uint8_t *
pb_close_packet(struct pb_packet *packet)
{
   pb_close(&packet->at, packet->payload);
   pb_close(&packet->at, packet->body);
   return packet->at;
}

/* The same for a short one. */
static GT_INLINE uint8_t *
pb_close_short_packet(struct pb_packet *packet)
{
   pb_close_short(&packet->at, packet->payload);
   pb_close_short(&packet->at, packet->body);
   return packet->at;
}

/* An entry of an interned table. Only a specification has a category; 0 is none. */
static inline void
pb_interned_name(uint8_t **cursor, unsigned table, uint64_t id, const char *text, unsigned category)
{
   uint8_t *entry = pb_open(cursor, table);
   pb_uint(cursor, PB_ENTRY_ID, id);
   pb_text(cursor, PB_ENTRY_NAME, text);
   if (category)
      pb_uint(cursor, PB_SPECIFICATION_CATEGORY, category);
   pb_close(cursor, entry);
}

/* One clock of a snapshot. */
static inline void
pb_clock_reading(uint8_t **cursor, unsigned id, uint64_t time)
{
   uint8_t *clock = pb_open(cursor, PB_SNAPSHOT_CLOCK);
   pb_uint(cursor, PB_CLOCK_ID, id);
   pb_uint(cursor, PB_CLOCK_TIME, time);
   pb_close(cursor, clock);
}
