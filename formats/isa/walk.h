/* SPDX-License-Identifier: MIT */

/*
 * Tokens hold no address. So a wave is walked: it starts at its shader's entry,
 * and each step must fit the next line. A step's time is its issue, and the cycles
 * around it are divided as AMD's decoder does:
 *
 *    | idle            | stall            | busy |
 *    ^ the last one    ^ ready to issue   ^ issued
 *      has ended
 *
 * A wait, or any other immediate, stalls from the end of the last instruction.
 */
#pragma once

#include "formats/isa/operations.h"
#include "formats/isa/program.h"

#define ISA_PENDING 64 /* no counter goes higher */

struct isa_clock {
   int64_t end;   /* of the last instruction */
   int64_t ready; /* since when the next could issue; INT64_MAX if it has not said so */
   int64_t floor; /* the earliest that `ready` can be */
};

/* Where a wave is. A copy can be walked again. */
struct isa_cursor {
   struct isa_shader *shader;
   struct isa_line *line; /* the next to run */
   uint64_t base;         /* where the shader's code object is loaded */
   struct isa_clock clock;
   bool has_ended;

   /* For each counter, the accesses that no wait has required yet. */
   uint32_t issued[ISA_COUNTER_COUNT], required[ISA_COUNTER_COUNT];
   struct isa_line *pending[ISA_COUNTER_COUNT][ISA_PENDING];
};

struct isa_walker {
   struct isa_program *program;
   struct tt_capture *capture; /* for calls into other code objects */
   struct isa_operations operations;
};

/* What a walk does to the sums of the lines that it passes. */
enum isa_weight {
   ISA_UNDO = -1,
   ISA_TRY = 0,
   ISA_ADD = 1,
};

/*
 * Walks the steps that are due, and says in `taken` how many those were. A wave's first
 * run starts at `entry` in the object that is loaded at the cursor's `base`; a later one goes on
 * from the cursor. False if a step does not fit, or if the wave ends where its program does not.
 */
bool isa_walk(const struct isa_walker *walker, struct isa_cursor *cursor,
              const struct tt_code_object *object, const struct tt_run *run, enum isa_weight weight,
              struct tt_taken *taken);
