/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "formats/intel/genxml_private.h"

/* Well above what real commands take. A structure that holds itself would take any number. */
#define VISITS_PER_DWORD 128

#define MAX_VALUES 1024 /* of an enum */

struct lister {
   struct genxml *genxml;
   const struct stream_command *command;
   stream_field_sink *sink;
   void *data;
   struct stream_detail path; /* "Body.Inline Data[2]" */
   uint64_t visits_left;
};

static uint64_t
extract(const struct stream_command *command, uint64_t start, unsigned bits)
{
   const uint32_t index = start / 32, shift = start % 32;
   uint64_t value =
      ((uint64_t)stream_dword(command, index + 1) << 32 | stream_dword(command, index)) >> shift;

   if (shift)
      value |= (uint64_t)stream_dword(command, index + 2) << (64 - shift);
   return bits < 64 ? value & ((1ull << bits) - 1) : value;
}

static int64_t
sign_extend(uint64_t value, unsigned bits)
{
   const uint64_t sign = 1ull << (bits - 1);
   return (int64_t)((value ^ sign) - sign);
}

static const char *
name_of_value(const struct genxml_node *owner, uint64_t value)
{
   const struct genxml_node *node = owner ? owner->first_child : NULL;

   for (unsigned i = 0; node && i < MAX_VALUES; i++, node = node->next) {
      if (node->kind == NODE_VALUE && node->number == value)
         return node->name;
   }
   return NULL;
}

/* Of a type like "u4.8" or "s1.6", or -1. */
static int
fraction_bits(const char *type)
{
   const char *point = strchr(type, '.');
   const long bits = point && (*type == 'u' || *type == 's') ? strtol(point + 1, NULL, 10) : -1;
   return bits >= 0 && bits <= 64 ? (int)bits : -1;
}

static void
list_field(struct lister *lister, const struct genxml_node *field, const struct genxml_node *type,
           uint64_t start)
{
   const unsigned bits = MIN2(field->bits, 64);
   const uint64_t value = extract(lister->command, start, bits);
   const char *name = name_of_value(field->first_child ? field : type, value);
   const int fraction = fraction_bits(field->type);
   char text[192];

   if (!strcmp(field->type, "bool")) {
      snprintf(text, sizeof(text), "%s", value ? "true" : "false");
   } else if (!strcmp(field->type, "address") || !strcmp(field->type, "offset")) {
      /* The bits below the field are zeroes of the address. */
      snprintf(text, sizeof(text), "0x%" PRIx64, value << start % 32);
   } else if (!strcmp(field->type, "float")) {
      const union {
         uint32_t bits;
         float real;
      } pun = {value};
      snprintf(text, sizeof(text), "%.9g", pun.real);
   } else if (fraction >= 0) {
      const double whole = *field->type == 's' ? (double)sign_extend(value, bits) : (double)value;
      snprintf(text, sizeof(text), "%.9g", ldexp(whole, -fraction));
   } else if (!strcmp(field->type, "int")) {
      snprintf(text, sizeof(text), "%" PRId64, sign_extend(value, bits));
   } else if (name) {
      snprintf(text, sizeof(text), "%" PRIu64 " (%s)", value, name);
   } else {
      snprintf(text, sizeof(text), "%" PRIu64, value);
   }
   lister->sink(lister->data, detail_string(&lister->path), text);
}

/* The opcode and the length, which the line has already, and bits that have no choice. */
static bool
says_nothing(const struct genxml_node *field, uint64_t start)
{
   return !*field->name || !strcmp(field->type, "mbo") || !strcmp(field->type, "mbz") ||
          (start < 32 && (genxml_is_length(field) ||
                          (start >= 16 && field->has_number &&
                           (strcasestr(field->name, "opcode") || strcasestr(field->name, "type") ||
                            strcasestr(field->name, "pipeline") || start >= 29))));
}

/* `indices` are those of the groups that are open within the nearest structure. */
static void
list_children(struct lister *lister, const struct genxml_node *parent, uint64_t base,
              const char *indices, unsigned depth)
{
   const uint64_t end = 32ull * lister->command->count;
   const uint32_t path_length = lister->path.text.count;

   for (const struct genxml_node *node = parent->first_child;
        node && lister->visits_left && depth < GENXML_MAX_DEPTH; node = node->next) {
      uint64_t start = base + node->start;

      lister->visits_left--;
      for (uint32_t i = 0; node->kind == NODE_GROUP && (!node->count || i < node->count) &&
                           start < end && lister->visits_left;
           i++, start += node->bits) {
         char more_indices[GENXML_MAX_DEPTH * sizeof("[4294967295]")];

         lister->visits_left--;
         snprintf(more_indices, sizeof(more_indices), "%s[%u]", indices, i);
         list_children(lister, node, start, more_indices, depth + 1);
      }
      if (node->kind != NODE_FIELD || start >= end || says_nothing(node, start))
         continue;

      const struct genxml_node *type = genxml_find_name(lister->genxml, node->type);
      detail_add(&lister->path, node->name);
      detail_add(&lister->path, indices);
      if (type && type->kind == NODE_STRUCT) {
         detail_add(&lister->path, ".");
         list_children(lister, type, start, "", depth + 1);
      } else {
         list_field(lister, node, type, start);
      }
      lister->path.text.count = path_length;
   }
}

void
genxml_list_fields(struct genxml *genxml, const struct stream_command *command,
                   bool on_video_engine, stream_field_sink *sink, void *data)
{
   const struct genxml_node *node =
      genxml_find_command(genxml, command->dwords[0], on_video_engine);
   struct lister lister = {genxml, command, sink, data,
                           .visits_left = (uint64_t)VISITS_PER_DWORD * command->count};

   if (node)
      list_children(&lister, node, 0, "", 0);
   gt_array_finish(&lister.path.text);
}
