/* SPDX-License-Identifier: MIT */

/*
 * What each line of some shaders cost, for comparison with another run. An edit moves lines
 * and renumbers their registers, so two versions of a shader are aligned by their opcodes.
 */
#pragma once

#include "output/document.h"
#include "util/array.h"

struct line_cost {
   uint32_t offset, opcode;
   char *text;
   uint64_t cycles;
};

struct shader_cost {
   char *name;
   uint64_t entries;
   GT_ARRAY(struct line_cost) lines;
   struct shader_cost *partner; /* in the other run, while they are compared */
};

/* All zeroes is an empty one. */
struct line_costs {
   GT_ARRAY(struct shader_cost) shaders;
};

/* Copies it all. A shader with the name and the lines of an earlier one is added to that. */
void line_costs_add(struct line_costs *costs, const char *name, uint64_t entries,
                    const struct line_cost *lines, uint32_t count);
void line_costs_finish(struct line_costs *costs);

/* Adds the table `lines`, unless neither run has any. */
void line_costs_compare(struct line_costs *before, struct line_costs *after,
                        struct document *document);
