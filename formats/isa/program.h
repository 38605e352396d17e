/* SPDX-License-Identifier: MIT */

/*
 * The code of a capture as lines that waves can be walked through, with the sums
 * of each line. A shader is a function of a code object, and is decoded when it is
 * first asked for. The capture must outlive the program. Not thread safe.
 */
#pragma once

#include "formats/isa/instruction.h"
#include "formats/rgp/capture.h"

#define ISA_MAX_LINES 1000000

/* Says that a wait stalled while an access was among those that it required. */
struct isa_blame {
   const struct isa_line *wait;
   uint64_t stall;
   struct isa_blame *next;
};

struct isa_line {
   uint64_t hits, stall, busy, idle; /* its cycles are `busy` and `stall` together */

   /* Both pass over lines that leave no token. `target` is NULL if it is outside the shader. */
   struct isa_line *next, *target;
   uint16_t signs;       /* of the steps that can stand for it */
   uint16_t plain_signs; /* of those after which it only goes on to `next` */

   uint32_t offset; /* in its shader */
   struct isa_instruction instruction;
   struct isa_blame *blames; /* of an access */
};

struct isa_shader {
   const struct tt_code_object *object;
   const struct tt_symbol *function;
   struct tt_bytes code;
   uint64_t entries; /* by waves and calls */

   uint32_t count;
   struct isa_line lines[]; /* and after them an invalid one, which no step fits */
};

struct isa_program {
   const struct tt_generation *generation;
   GT_ARRAY(struct isa_shader *) shaders;
   struct gt_map by_function;
   uint32_t line_count;
   bool is_full; /* a shader was refused for ISA_MAX_LINES */
};

void isa_program_finish(struct isa_program *program);

/* The shader that holds an address of the code object. NULL if there is none. */
struct isa_shader *isa_find_shader(struct isa_program *program, const struct tt_code_object *object,
                                   uint64_t address);

/* The line that starts at an offset, or NULL. */
struct isa_line *isa_find_line(struct isa_shader *shader, uint64_t offset);

/* The first line from this one on that can leave a token. */
static inline struct isa_line *
isa_skip_hints(struct isa_line *line)
{
   return line && line->instruction.kind == ISA_HINT ? line->next : line;
}

/* Where a branch or a call leads, from the shader's start. */
static inline int64_t
isa_target_offset(const struct isa_line *line)
{
   return (int64_t)line->offset + 4 + 4 * (int64_t)line->instruction.distance;
}

static inline uint64_t
isa_line_cycles(const struct isa_line *line)
{
   return line->busy + line->stall;
}
