/* SPDX-License-Identifier: MIT */

/* What the operation of a step means: which lines it can stand for, and how long it takes. */
#pragma once

#include "formats/isa/instruction.h"
#include "formats/rgp/steps.h"

/* One bit each. The first are those of enum tt_class. */
#define ISA_SIGN(class) (1u << (class))
#define ISA_SIGN_NEW_PC ISA_SIGN(TT_CLASS_COUNT)
#define ISA_SIGN_BARRIER ISA_SIGN(TT_CLASS_COUNT + 1)

struct isa_operation {
   uint16_t sign; /* 0 for a step that is no instruction */
   uint16_t cycles;
};

/* Of one stream. */
struct isa_operations {
   struct isa_operation table[TT_OPERATION_COUNT];
   bool is_rdna;
   bool barriers_linger; /* a barrier's token marks its start, and nothing marks its end */
   bool hides_barrier_waits;
};

void isa_operations_init(struct isa_operations *operations, const struct tt_stream *stream);

/* The signs of the steps that an instruction of this kind can leave. */
uint16_t isa_signs_of(enum isa_kind kind, bool is_rdna);
