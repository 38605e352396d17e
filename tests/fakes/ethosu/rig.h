/* SPDX-License-Identifier: MIT */

/* The model in a unit test, with the steps that Arm's driver takes around the hooks. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "ethosu/gt_ethosu_pmu.h"
#include "model.c" /* NOLINT(bugprone-suspicious-include): a unit test is built from one file */

#define OP_STOP 0xffff0000u
#define OP_WAIT 0x00000012u
#define OP_PMU_OFF 0x00000013u
#define OP_PMU_ON 0x00010013u
#define OP_INVALID 0x000003ffu

#define COMMAND_CYCLES UINT64_C(1600)

/* Ends with 0. */
static const unsigned products[] = {55, 65, 85, 0};

static const struct gt_ethosu_bus model_bus = {.read = model_read, .write = model_write};
static struct model npu;

void
model_fail(const char *why)
{
   fprintf(stderr, "Ethos-U model: %s\n", why);
   exit(99);
}

static inline void
hold_power_and_clock(void)
{
   model_write(&npu, 0x008, 0);
}

static inline void
start_reset(void)
{
   model_write(&npu, 0x00c, 0);
}

static inline void
reset_and_power(void)
{
   start_reset();
   model_advance(&npu, MODEL_RESET_CYCLES);
   hold_power_and_clock();
}

/* Accesses take no time until a test says so. */
static inline void
make_npu(unsigned product)
{
   npu = (struct model){.product = product, .log2_macs = 8, .cycles_per_command = COMMAND_CYCLES};
   hold_power_and_clock();
}

#define start_job(...)                                                                             \
   do {                                                                                            \
      static const _Alignas(16) uint32_t stream[] = {__VA_ARGS__};                                 \
      start_stream((uintptr_t)stream, sizeof(stream));                                             \
   } while (0)

static inline void
start_stream(uint64_t address, uint32_t size)
{
   model_write(&npu, 0x010, (uint32_t)address);
   model_write(&npu, 0x014, (uint32_t)(address >> 32));
   model_write(&npu, 0x020, size);
   model_write(&npu, 0x008, model_read(&npu, 0x008) | 1);
}
