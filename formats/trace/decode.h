/* SPDX-License-Identifier: MIT */

/* A protobuf decoder over bytes in memory. It never reads past a message, whatever is in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "formats/trace/export_schema.h"
#include "trace/schema.h"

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

static inline bool
pb_take_varint(struct pb_message *message, uint64_t *value)
{
   *value = 0;
   for (unsigned shift = 0; shift < 64 && message->at < message->end; shift += 7) {
      const uint8_t byte = *message->at++;
      *value |= (uint64_t)(byte & 0x7f) << shift;
      if (byte < 0x80)
         return true;
   }
   return false;
}

/* False at the end of the message, and at a malformed field, which it leaves unread. */
static inline bool
pb_next(struct pb_message *message, struct pb_field *field)
{
   struct pb_message rest = *message;
   uint64_t tag, length = 0;

   if (!pb_take_varint(&rest, &tag))
      return false;

   *field = (struct pb_field){.id = tag >> 3};
   switch (tag & 7) {
   case PB_WIRE_VARINT:
      if (!pb_take_varint(&rest, &field->number))
         return false;
      break;
   case PB_WIRE_BYTES:
      if (!pb_take_varint(&rest, &length))
         return false;
      break;
   case PB_WIRE_FIXED64:
      length = 8;
      break;
   case PB_WIRE_FIXED32:
      length = 4;
      break;
   default:
      return false;
   }
   if (length > pb_size(rest))
      return false;

   field->bytes = (struct pb_message){rest.at, rest.at + length};
   message->at = field->bytes.end;
   return true;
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
