/* SPDX-License-Identifier: MIT */

/* The length and the built-in name of an Intel command, from its header. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bits 31:29 of a header. */
enum intel_command_type {
   INTEL_TYPE_MI = 0,
   INTEL_TYPE_BLITTER = 2,
   INTEL_TYPE_PIPELINE = 3,
   INTEL_TYPE_BARRIER = 5, /* from Xe2 */
};

#define INTEL_MI(opcode) ((opcode) << 7)

/* Results of intel_opcode(). From 0x7000 on they hold for any engine but video. */
enum intel_opcode {
   MI_SET_PREDICATE = INTEL_MI(0x01),
   MI_USER_INTERRUPT = INTEL_MI(0x02),
   MI_BATCH_BUFFER_END = INTEL_MI(0x0a),
   MI_SEMAPHORE_WAIT = INTEL_MI(0x1c),
   MI_STORE_DATA_IMM = INTEL_MI(0x20),
   MI_LOAD_REGISTER_IMM = INTEL_MI(0x22),
   MI_STORE_REGISTER_MEM = INTEL_MI(0x24),
   MI_LOAD_REGISTER_MEM = INTEL_MI(0x29),
   MI_LOAD_REGISTER_REG = INTEL_MI(0x2a),
   MI_COPY_MEM_MEM = INTEL_MI(0x2e),
   MI_ATOMIC = INTEL_MI(0x2f),
   MI_BATCH_BUFFER_START = INTEL_MI(0x31),
   MI_CONDITIONAL_BATCH_BUFFER_END = INTEL_MI(0x36),
   INTEL_PIPELINE_SELECT = 0x6904,
   INTEL_GPGPU_WALKER = 0x7105,
   INTEL_COMPUTE_WALKER = 0x7208,
   INTEL_PIPE_CONTROL = 0x7a00,
   INTEL_3DPRIMITIVE = 0x7b00,
};

/* The header's upper half, without the flags that some types keep there. */
static inline uint16_t
intel_opcode(uint32_t header)
{
   static const uint16_t flags[8] = {
      [INTEL_TYPE_MI] = 0x7f,
      [INTEL_TYPE_BLITTER] = 0x3f,
      [INTEL_TYPE_BARRIER] = 0x3ff,
   };
   return header >> 16 & ~flags[header >> 29];
}

struct intel_identity {
   uint32_t dwords;  /* 0: no command starts so */
   const char *name; /* NULL: none is built in */
   bool is_work;
};

enum intel_engine_kind {
   INTEL_NOT_VIDEO,
   INTEL_CODEC,
   INTEL_VEBOX,
};

struct intel_identity intel_identify(uint32_t header, unsigned gen, enum intel_engine_kind engine);
