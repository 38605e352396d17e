/* SPDX-License-Identifier: MIT */

/*
 * The tokens of each generation. A stream is a run of tokens whose low bits give
 * their kind, and most of which add a few cycles to a running shader clock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* AMD's decoder has the same classes, less the exports. */
enum tt_class {
   TT_CLASS_NONE, /* not an instruction of a traced wave */
   TT_CLASS_VALU,
   TT_CLASS_IMMEDIATE,
   TT_CLASS_SALU,
   TT_CLASS_SMEM,
   TT_CLASS_VMEM,
   TT_CLASS_FLAT,
   TT_CLASS_LDS,
   TT_CLASS_BVH,
   TT_CLASS_EXPORT,
   TT_CLASS_JUMP,
   TT_CLASS_NEXT,
   TT_CLASS_MESSAGE,
   TT_CLASS_TRAP,
   TT_CLASS_COUNT,
};

struct tt_class_name {
   const char *key, *meaning;
};

extern const struct tt_class_name tt_class_names[TT_CLASS_COUNT];

enum tt_token {
   TT_TOKEN_OTHER, /* only its time matters */
   TT_TOKEN_INVALID,
   TT_TOKEN_PADDING,
   TT_TOKEN_SHORT_TIME,
   TT_TOKEN_TIMESTAMP,
   TT_TOKEN_MISC,
   TT_TOKEN_REGISTER,
   TT_TOKEN_COMPUTE_REGISTER,
   TT_TOKEN_INITIATOR,
   TT_TOKEN_WAVE_START,
   TT_TOKEN_LONG_WAVE_START,
   TT_TOKEN_WAVE_END,
   TT_TOKEN_INSTRUCTION,
   TT_TOKEN_VALU,
   TT_TOKEN_IMMEDIATE,
   TT_TOKEN_IMMEDIATE_SET,
   TT_TOKEN_READY_SET,
   TT_TOKEN_ISSUE,
   TT_TOKEN_NEW_PC,
};

struct tt_format {
   enum tt_token token;
   uint8_t prefix, prefix_bits;
   uint8_t bits; /* 0 ends a list */
   uint8_t delta_shift, delta_bits;
};

struct tt_class_range {
   uint8_t first, last;
   enum tt_class class; /* TT_CLASS_NONE ends a list */
};

/* A timestamp is of a kind when its bits under the mask have the value. */
struct tt_pattern {
   uint16_t mask, value;
};

struct tt_generation {
   const char *name;
   unsigned number;
   bool is_rdna;

   /* A later row overrides an earlier one. Together they cover every prefix. */
   const struct tt_format *formats[3];
   const struct tt_class_range *classes[2];

   /* The rest is RDNA's. A unit is an array, a SIMD and a workgroup processor. */
   uint8_t instruction_slot_shift, operation_shift, start_slot_shift, start_pipe_shift;
   uint32_t operation_mask, unit_mask;
   uint8_t time_shift, time_bits;
   struct tt_pattern time_step, real_time, loss;
   bool misc_marks_loss;
   bool long_starts_continue;
};

/* NULL for a generation whose tokens we do not know. */
const struct tt_generation *tt_generation_find(unsigned number);

/* Sets the class of each of the hardware's 256 operations that has one. */
void tt_generation_classes(const struct tt_generation *generation, uint8_t *classes);

/* From what a user types: 11, 10.3, gfx9, gfx1100, gfx90a. */
const struct tt_generation *tt_generation_parse(const char *text);

/* What a stream's first 8 bytes say. */
struct tt_header {
   bool present;
   bool is_prefix; /* added by software, and no token */
   unsigned version;
   const struct tt_generation *generation; /* NULL for a version that we do not know */

   /* Whose instructions are traced. The unit is a CU, or on RDNA a workgroup processor. */
   unsigned array, unit, simd;

   unsigned double_cycles, derate_shift; /* how slow double precision is, on RDNA */
   bool hides_barrier_waits;
};

struct tt_header tt_header_parse(uint64_t word);
