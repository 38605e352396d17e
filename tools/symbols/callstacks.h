/* SPDX-License-Identifier: MIT */

/*
 * The call stacks of a trace. The layers write addresses. `record` and `export` add the
 * names; for a trace that has been through neither, they are looked up when asked for.
 */
#pragma once

#include "formats/trace/reader.h"
#include "symbols/symbols.h"

struct named_stack {
   /* "function file:line", or as much as is known, from the first place that is the program's. */
   char *caller;
   char *function; /* of that place; NULL if it has no name */
};

/* All zeroes is an empty one. */
struct callstacks {
   struct tally modules, stacks;
   size_t text_size;
   struct symbols symbols;
   bool has_overflowed;
};

/* Ignores any other than a module or a stack. */
void callstacks_add_event(struct callstacks *callstacks, const struct gt_read_instant *event);

/* NULL for id 0, or if none of it is the program's. */
const struct named_stack *callstacks_find(struct callstacks *callstacks, uint32_t sequence,
                                          uint32_t id);

/* The whole of one that has only addresses: a line for each place, allocated. Otherwise NULL. */
char *callstacks_spell_out(struct callstacks *callstacks, uint32_t sequence, uint32_t id);

/* The name of the array that holds a shader event's SPIR-V, allocated; or NULL. */
char *callstacks_name_code(struct callstacks *callstacks, const struct gt_read_instant *shader);

void callstacks_finish(struct callstacks *callstacks);
