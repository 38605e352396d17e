/* SPDX-License-Identifier: MIT */

/*
 * What the encoding of a GCN or RDNA instruction says without a disassembler:
 * its length, its class, where it leads, and what it waits for. LLVM gives no
 * length for a word that it refuses, and it refuses some that the hardware runs.
 */
#pragma once

#include "formats/rgp/support.h"

enum isa_kind {
   ISA_INVALID,
   ISA_VALU,
   ISA_SALU,
   ISA_SMEM,
   ISA_VMEM,
   ISA_LDS,
   ISA_EXPORT,
   ISA_BRANCH,
   ISA_CALL,   /* to a distance in the instruction */
   ISA_SET_PC, /* to an address in registers */
   ISA_GET_PC,
   ISA_WAIT,
   ISA_BARRIER,
   ISA_CONTROL, /* no-ops, messages, modes and the like */
   ISA_TRAP,
   ISA_END,
   ISA_HINT,         /* leaves no token */
   ISA_UNSURE_HINT,  /* no source says whether it leaves one */
   ISA_BARRIER_WAIT, /* GFX12's, whose token a trace can turn off */
   ISA_PADDING,      /* s_code_end */
   ISA_KIND_COUNT,
};

/* Each counts a wave's unfinished accesses of some kinds. Older chips have fewer, and share. */
enum isa_counter {
   ISA_LOADS,
   ISA_STORES,
   ISA_SAMPLES,
   ISA_RAYS,
   ISA_SHARED,
   ISA_SCALARS,
   ISA_COUNTER_COUNT,
};

struct isa_instruction {
   uint32_t opcode;  /* the first word without its operands; only for comparing */
   int16_t distance; /* of a branch or a call: in words, from the next instruction */
   uint8_t kind;     /* an isa_kind */
   uint8_t words;

   /* A bit for each counter that it raises; or for a wait, that must fall to its limit. */
   uint8_t counters;
   uint8_t limits[ISA_COUNTER_COUNT];
};

/* The instruction at the start of `code`. What is none, or is cut short, is one invalid word. */
struct isa_instruction isa_decode(unsigned generation, struct tt_bytes code);

const char *isa_kind_name(enum isa_kind kind);
