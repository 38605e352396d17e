/* SPDX-License-Identifier: MIT */

/*
 * The registers of an Ethos-U55, U65 or U85, in freestanding C, for the host and for QEMU.
 * It shares no code or register names with the product.
 *
 * Time passes in model_advance(), and with every access. A job is a stream of one-word
 * commands. Each takes the same time and computes nothing, and each event comes at a
 * made-up but fixed rate while a job runs.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In 16 cycles of a job, for every event but 0 (none), 17 (cycle), 32 (idle) and 35 (active). */
#define MODEL_RATE(number) (1 + (number) % 11)

#define MODEL_RESET_CYCLES 200

struct model {
   /* Settings. All else starts as zero. */
   unsigned product; /* 55, 65 or 85 */
   unsigned log2_macs;
   uint64_t cycles_per_access, cycles_per_command;

   uint64_t time, accesses;
   uint64_t reset_left;

   /* What a reset clears. */
   struct model_job {
      uint32_t status, size, position;
      bool holds_clock, holds_power;
      uint64_t stream, command_left, cycles;
   } job;

   /* What a reset or a loss of power clears. */
   struct model_pmu {
      uint32_t control, enabled, overflowed, interrupting, triggers;
      uint32_t counts[8], events[8];
      uint64_t cycles;
      bool triggered, masked;
   } pmu;
};

/* `device` is the model. */
uint32_t model_read(void *device, uint32_t offset);
void model_write(void *device, uint32_t offset, uint32_t value);

void model_advance(struct model *model, uint64_t cycles);

/* The user's: ends the run, after an access that hardware does not allow. */
_Noreturn void model_fail(const char *why);
