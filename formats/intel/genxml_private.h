/* SPDX-License-Identifier: MIT */
#pragma once

#include "formats/intel/genxml.h"

#define GENXML_MAX_DEPTH 8 /* of elements in a file, and of structures in a command */

enum node_kind {
   NODE_OTHER,
   NODE_IMPORT,
   NODE_EXCLUDE,
   NODE_ENUM,
   NODE_STRUCT,
   NODE_INSTRUCTION,
   NODE_REGISTER,
   NODE_GROUP,
   NODE_FIELD,
   NODE_VALUE,
};

/* An element of a file. */
struct genxml_node {
   enum node_kind kind;
   char *name, *type; /* never NULL */
   struct genxml_node *first_child, *last_child, *next;

   uint32_t start, bits; /* of a field, or of a group's first item */
   uint32_t count;       /* of a group's items; 0: as many as fit */
   uint64_t number;      /* a value, a register's offset, or a field's default */
   bool has_number;

   /* Of an instruction */
   bool is_video;
   uint32_t fixed_mask, fixed_bits; /* what its defaults say about the header */
   uint32_t length_mask, usual_length;
   struct genxml_node *same_opcode;
};

static inline bool
genxml_is_length(const struct genxml_node *field)
{
   return !strcmp(field->name, "DWord Length") || (!field->start && !strcmp(field->name, "Length"));
}

struct genxml {
   GT_ARRAY(struct genxml_node *) nodes;
   struct gt_map by_name; /* enums and structures too */
   struct gt_map by_opcode, by_offset;
   unsigned file_count;
   size_t bytes_read;
};

const struct genxml_node *genxml_find_name(struct genxml *genxml, const char *name);
const struct genxml_node *genxml_find_command(struct genxml *genxml, uint32_t header,
                                              bool is_video);
