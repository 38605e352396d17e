/* SPDX-License-Identifier: MIT */

/*
 * The text of instructions, from whichever LLVM is installed. LLVM ends the
 * process on a chip that it does not know, so it is only ever loaded in a child.
 */
#pragma once

#include "formats/rgp/support.h"

/* Names the library to use, or is "none". */
#define ISA_LLVM_VARIABLE "GPUTAP_LLVM"

struct isa_target {
   const char *chip;  /* as LLVM calls it */
   const char *older; /* one whose instructions it also has, or NULL */
   unsigned generation;
};

/* By the machine in a code object's flags. NULL if it is not known. */
const struct isa_target *isa_target_of_machine(unsigned machine);

/* The first chip of a generation such as 11.5. */
const struct isa_target *isa_target_of_generation(unsigned major, unsigned minor);

struct isa_text {
   struct tt_bytes code; /* of one instruction */
   char *text;           /* allocated; NULL if LLVM refuses it */
};

enum isa_llvm {
   ISA_LLVM_USED,
   ISA_LLVM_MISSING,
   ISA_LLVM_TOO_OLD,
};

/* Fills in the texts, which must be NULL. No other thread may be running. */
enum isa_llvm isa_disassemble(const struct isa_target *target, bool is_wave64,
                              struct isa_text *texts, size_t count);
