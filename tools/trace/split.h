/* SPDX-License-Identifier: MIT */

/* What `--by` splits the rows of work by. */
#pragma once

#include "symbols/callstacks.h"

struct work_split {
   const char *name; /* after --by, and of the field that it adds */

   /* Returns `room`, other text or NULL. Labels need a second pass, and have no such function. */
   const char *(*text_of)(const struct gt_read_slice *slice, struct callstacks *callstacks,
                          char room[GT_READ_MAX_TEXT]);
   bool shows_grid, needs_stacks;
};

/* NULL, after a message, if there is none of this name. */
const struct work_split *work_split_find(const char *name);

#define DIMENSIONS_SIZE sizeof("4294967295x4294967295x4294967295")

/* Returns `room`, with a text such as "8x8x1"; or NULL if the size is not known. */
const char *dimensions_as_text(const uint32_t size[3], char room[DIMENSIONS_SIZE]);

/* Likewise, all that sets executions of one name apart. */
const char *size_of_slice(const struct gt_read_slice *slice, char room[GT_READ_MAX_TEXT]);
