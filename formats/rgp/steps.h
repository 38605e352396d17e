/* SPDX-License-Identifier: MIT */

/*
 * The tokens of each wave whose instructions are traced, sorted out of the stream.
 *
 * A jump's target comes in a token of its own, late, and even after the wave's end.
 * GFX9 issues an instruction in one token and names it in a later one. So steps are
 * held back, and handed over in runs: most waves in one, and long ones in several.
 */
#pragma once

#include "formats/rgp/stream.h"

#define TT_TRACED_SLOTS 64
#define TT_RUN_STEPS 32768

/* Those below 256 are the hardware's. */
enum tt_operation {
   TT_OPERATION_VALU = 256,
   TT_OPERATION_IMMEDIATE,
   TT_OPERATION_READY,   /* could issue, and does not */
   TT_OPERATION_RETURN,  /* from a trap, to the next target. The handler's steps are left out */
   TT_OPERATION_UNNAMED, /* never due */
   TT_OPERATION_COUNT,
};

/* A time and an operation. */
typedef uint64_t tt_step;

#define TT_OPERATION_BITS 9

static inline tt_step
tt_make_step(int64_t time, unsigned operation)
{
   return (uint64_t)time << TT_OPERATION_BITS | operation;
}

static inline int64_t
tt_step_time(tt_step step)
{
   return (int64_t)(step >> TT_OPERATION_BITS);
}

static inline unsigned
tt_step_operation(tt_step step)
{
   return step % (1u << TT_OPERATION_BITS);
}

enum tt_run_state {
   TT_RUN_GOES_ON,
   TT_RUN_ENDED,
   TT_RUN_CUT, /* by lost tokens, a context save, or the stream's end */
};

struct tt_run {
   unsigned slot;
   uint32_t event; /* in the stream's events */
   bool is_compute, is_first;
   enum tt_run_state state;
   uint64_t entry;     /* of a compute wave */
   int64_t start, end; /* of the wave */

   tt_step *steps;      /* the follower may change them */
   uint32_t count, due; /* those after the due ones are for looking ahead */
   uint64_t *targets;   /* of the jumps to an address, in order */
   uint32_t target_count;
};

struct tt_taken {
   uint32_t steps, targets;
};

struct tt_follower {
   /* Takes at least the due steps. False if it wants no more of this wave. */
   bool (*follow)(void *data, const struct tt_run *run, struct tt_taken *taken);
   void *data;
};

/* Decodes a stream again, for the follower alone. A wave with no steps is left out. */
void tt_stream_follow(const struct input *input, const struct tt_payload *payload,
                      const struct tt_follower *follower);
