/* SPDX-License-Identifier: MIT */

/* Intel's GPUs and their engines. A generation is its number times ten: Haswell is 75, Xe2 200. */
#pragma once

#include "formats/intel/commands.h"
#include "formats/stream/lines.h"

/* Older GPUs have other commands. We know them only to say so. */
#define INTEL_FIRST_GEN 40

/* Each returns 0 for a device that we do not know. */
unsigned intel_gen_of_pci_id(uint32_t pci_id);
unsigned intel_gen_of_simulator_id(uint32_t simulator_id);

/* As the kernel numbers it: 12.55, or 20.4. */
unsigned intel_gen_of_version(unsigned major, unsigned minor);

/* From "9", "gen12.5", "xe2", "skl" or "0x1912". */
unsigned intel_gen_of_name(const char *name);

/* "Gen7.5" or "Xe2". */
const char *intel_gen_name(unsigned gen);

struct intel_engine {
   char name[8]; /* as today's kernels spell it: rcs0 */
   enum intel_engine_kind kind;
};

/* Takes an engine's name, old or new, from the start of the text. */
bool intel_engine_take(struct text_span *text, struct intel_engine *engine);
