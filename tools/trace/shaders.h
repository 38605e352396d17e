/* SPDX-License-Identifier: MIT */

/* What the names of a trace stand for, and how often their shaders were invoked. */
#pragma once

#include "output/document.h"
#include "symbols/callstacks.h"
#include "trace/filter.h"

/* All zeroes is empty. Each tally has a limit on its size. */
struct shader_list {
   struct tally builds; /* by name, and the id as the kind */
   struct tally hints;  /* by name */
   struct tally invocations;
   size_t text_size;
   bool has_overflowed;
};

/* Ignores any other than a shader's. The stacks that it refers to have come before. */
void shader_list_add_event(struct shader_list *list, struct callstacks *callstacks,
                           const struct gt_read_instant *event);

/* For a slice that has invocations. */
void shader_list_add_invocations(struct shader_list *list, const struct gt_read_slice *slice);

/* Something to recognise an unnamed pipeline by, or a pass that is named after one; or NULL. */
const char *shader_list_hint(const struct shader_list *list, const char *name);

/* The tables `shaders` and `counters`. */
void describe_shaders(struct document *document, const struct shader_list *list,
                      const struct filter *filter);

void shader_list_finish(struct shader_list *list);
