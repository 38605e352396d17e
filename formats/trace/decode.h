/* SPDX-License-Identifier: MIT */

/* A protobuf decoder over bytes in memory. It never reads past a message, whatever is in it. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "formats/trace/export_schema.h"
#include "trace/schema.h"
#include "util/macros.h"

struct pb_message {
   const uint8_t *at, *end;
};

/* A field has a number or bytes. The other is zero or empty. */
struct pb_field {
   unsigned id;
   uint64_t number;
   struct pb_message bytes;
};

static inline size_t
pb_size(struct pb_message message)
{
   return message.end - message.at;
}

static inline bool
pb_is_text(struct pb_message bytes, const char *text)
{
   return pb_size(bytes) == strlen(text) && memcmp(bytes.at, text, pb_size(bytes)) == 0;
}

/* The low seven bits of each byte, side by side. */
static GT_INLINE uint64_t
pb_join_groups(uint64_t word)
{
   word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
   word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
   return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* Tags, lengths, ids and most durations take up to three bytes, and times up to eight. */
static GT_INLINE bool
pb_take_varint(struct pb_message *message, uint64_t *value)
{
   const uint8_t *at = message->at;

   if (unlikely(at == message->end))
      return false;
   if (likely(at[0] < 0x80)) {
      *value = *message->at++;
      return true;
   }
   if (at + 1 != message->end && at[1] < 0x80) {
      *value = at[0] - 0x80 + (at[1] << 7);
      message->at += 2;
      return true;
   }
   if (pb_size(*message) > 2 && at[2] < 0x80) {
      *value = at[0] - 0x80 + ((at[1] - 0x80) << 7) + (at[2] << 14);
      message->at += 3;
      return true;
   }

   uint64_t word = UINT64_MAX;
   if (pb_size(*message) >= sizeof(word))
      memcpy(&word, at, sizeof(word));

   const uint64_t last_bytes = ~le64toh(word) & 0x8080808080808080;
   if (last_bytes) {
      *value = pb_join_groups(le64toh(word) & (last_bytes ^ (last_bytes - 1)));
      message->at += __builtin_ctzll(last_bytes) / 8 + 1;
      return true;
   }

   *value = 0;
   for (unsigned shift = 0; shift < 64 && message->at < message->end; shift += 7) {
      const uint8_t byte = *message->at++;
      *value |= (uint64_t)(byte & 0x7f) << shift;
      if (byte < 0x80)
         return true;
   }
   return false;
}

/* pb_next(), for the loops that every event of a trace goes through. */
static GT_INLINE bool
pb_next_inline(struct pb_message *message, struct pb_field *field)
{
   struct pb_message rest = *message;
   uint64_t tag, length;

   if (!pb_take_varint(&rest, &tag))
      return false;

   *field = (struct pb_field){.id = tag >> 3};
   if ((tag & 7) == PB_WIRE_VARINT) {
      if (!pb_take_varint(&rest, &field->number))
         return false;
      field->bytes = (struct pb_message){rest.at, rest.at};
      message->at = rest.at;
      return true;
   }

   if (likely((tag & 7) == PB_WIRE_BYTES)) {
      if (!pb_take_varint(&rest, &length))
         return false;
   } else if ((tag & 7) == PB_WIRE_FIXED64 || (tag & 7) == PB_WIRE_FIXED32) {
      length = (tag & 7) == PB_WIRE_FIXED64 ? 8 : 4;
   } else {
      return false;
   }
   if (unlikely(length > pb_size(rest)))
      return false;

   field->bytes = (struct pb_message){rest.at, rest.at + length};
   message->at = field->bytes.end;
   return true;
}

/* False at the end of the message, and at a malformed field, which it leaves unread. */
static inline bool
pb_next(struct pb_message *message, struct pb_field *field)
{
   return pb_next_inline(message, field);
}

/* Takes the next field only if it is this varint field, whose id is below 16. */
static GT_INLINE bool
pb_take_number(struct pb_message *message, unsigned id, uint64_t *number)
{
   if (!pb_size(*message) || *message->at != (id << 3 | PB_WIRE_VARINT))
      return false;

   struct pb_message rest = {message->at + 1, message->end};
   uint64_t value;
   if (!pb_take_varint(&rest, &value))
      return false;

   *message = rest;
   *number = value;
   return true;
}

/* The values of a message's varint fields, by id. Of a repeated field, the last. */
#define PB_NUMBER_IDS 24

/* Takes fields whose tag and value are one byte each, as most of an event's are. */
static GT_INLINE void
pb_take_small_numbers(struct pb_message *message, uint64_t numbers[PB_NUMBER_IDS])
{
   for (; pb_size(*message) >= 2; message->at += 2) {
      const unsigned tag = message->at[0], value = message->at[1];

      if ((tag | value << 8) & 0x8087)
         break;
      numbers[tag >> 3] = value;
   }
}

/* As pb_next(), but a varint field of an id that `numbers` has a place for goes there instead. */
static GT_INLINE bool
pb_next_other(struct pb_message *message, uint64_t numbers[PB_NUMBER_IDS], struct pb_field *field)
{
   for (;;) {
      pb_take_small_numbers(message, numbers);
      if (!pb_size(*message))
         return false;

      const bool is_number = (*message->at & 7) == PB_WIRE_VARINT;
      if (!pb_next_inline(message, field))
         return false;
      if (!is_number || field->id >= PB_NUMBER_IDS)
         return true;
      numbers[field->id] = field->number;
   }
}

/* The first field with this id, or one with id 0. */
static inline struct pb_field
pb_find(struct pb_message message, unsigned id)
{
   for (struct pb_field field; pb_next(&message, &field);) {
      if (field.id == id)
         return field;
   }
   return (struct pb_field){0};
}

static inline bool
pb_is_well_formed(struct pb_message message)
{
   for (struct pb_field field; pb_next(&message, &field);)
      continue;
   return pb_size(message) == 0;
}

/* The first byte of each packet in a file. */
#define PB_PACKET_TAG (PB_TRACE_PACKET << 3 | PB_WIRE_BYTES)
