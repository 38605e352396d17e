/* SPDX-License-Identifier: MIT */

/* Builds short PM4 streams. Registers are given as byte offsets. */
#pragma once

#include "amd/chip.h"

enum amd_queue {
   AMD_QUEUE_GRAPHICS,
   AMD_QUEUE_COMPUTE,
};

enum pm4_opcode {
   PM4_WRITE_DATA = 0x37,
   PM4_WAIT_REG_MEM = 0x3c,
   PM4_COPY_DATA = 0x40,
   PM4_PFP_SYNC_ME = 0x42,
   PM4_SURFACE_SYNC = 0x43,
   PM4_EVENT_WRITE = 0x46,
   PM4_EVENT_WRITE_EOP = 0x47,
   PM4_RELEASE_MEM = 0x49,
   PM4_DMA_DATA = 0x50,
   PM4_ACQUIRE_MEM = 0x58,
   PM4_SET_SH_REG = 0x76,
   PM4_SET_UCONFIG_REG = 0x79,
   PM4_SET_SH_REG_PAIRS = 0xba,
   PM4_SET_SH_REG_PAIRS_PACKED = 0xbb,
   PM4_SET_SH_REG_PAIRS_PACKED_N = 0xbd,
};

enum pm4_event {
   PM4_EVENT_CS_PARTIAL_FLUSH = 0x07 | 4 << 8,
   PM4_EVENT_PS_PARTIAL_FLUSH = 0x10 | 4 << 8,
   PM4_EVENT_ZPASS_DONE = 0x15 | 1 << 8,
   PM4_EVENT_PERFCOUNTER_START = 0x17,
   PM4_EVENT_PERFCOUNTER_STOP = 0x18,
   PM4_EVENT_BOTTOM_OF_PIPE = 0x28 | 5 << 8,
   PM4_EVENT_THREAD_TRACE_START = 0x33,
   PM4_EVENT_THREAD_TRACE_STOP = 0x34,
   PM4_EVENT_THREAD_TRACE_MARKER = 0x35,
   PM4_EVENT_THREAD_TRACE_FINISH = 0x37,
};

enum pm4_compare {
   PM4_EQUAL = 3,
   PM4_NOT_EQUAL = 4,
};

/* A packet of one dword that does nothing. */
#define PM4_NOP 0xffff1000u

#define PM4_HEADER(opcode, body_dwords) (3u << 30 | ((body_dwords)-1) << 16 | (opcode) << 8)

static inline unsigned
pm4_packet_dwords(uint32_t header)
{
   return header == PM4_NOP ? 1 : (header >> 16 & 0x3fff) + 2;
}

/* A stop for AMD_MAX_ENGINES takes under 400 dwords. Only a start with counters is longer. */
#define PM4_MAX_DWORDS 1024

struct pm4 {
   const struct amd_chip *chip;
   enum amd_queue queue;
   uint32_t count;

   /* For a stream that may be longer: takes the packets so far, which are then dropped. */
   void (*spill)(struct pm4 *pm4);

   uint32_t dwords[PM4_MAX_DWORDS];
};

/* Picks the packet that the register needs on this chip and queue. */
void pm4_set_register(struct pm4 *pm4, uint32_t reg, uint32_t value);

/* For a uconfig register that gets the same value again, in another instance of its block. */
void pm4_set_register_unfiltered(struct pm4 *pm4, uint32_t reg, uint32_t value);

/* Writes the values to one register, in turn. */
void pm4_feed_register(struct pm4 *pm4, uint32_t reg, const uint32_t *values, unsigned count);

/* Waits, with no timeout, until the masked register compares so with zero. */
void pm4_wait_register(struct pm4 *pm4, uint32_t reg, uint32_t mask, enum pm4_compare compare);

void pm4_save_register(struct pm4 *pm4, uint32_t reg, uint64_t address);
void pm4_write_memory(struct pm4 *pm4, uint64_t address, uint32_t value);
void pm4_event(struct pm4 *pm4, enum pm4_event event);

/* Each dword becomes a token in every engine's thread trace. */
void pm4_user_data(struct pm4 *pm4, const uint32_t *dwords, unsigned count);

/* The event that closes a draw or dispatch in a thread trace. Predicated, it is skipped with it. */
void pm4_work_done(struct pm4 *pm4, bool predicated);

/* What pm4_timestamp_when_done() may overwrite: 16 bytes for each render backend. */
#define PM4_SCRATCH_BYTES 512

/* Each writes 64 bits of the GPU's clock. Neither makes the GPU wait. */
void pm4_timestamp_now(struct pm4 *pm4, uint64_t address);
void pm4_timestamp_when_done(struct pm4 *pm4, uint64_t address, uint64_t scratch);

/* GFX11 copies less than 32 KiB at a time, and some GFX8 chips crawl after an unaligned copy. */
#define PM4_MAX_COPY (16u << 10)
#define PM4_COPY_ALIGNMENT 32u

/* The next packet waits for the copy. */
void pm4_copy(struct pm4 *pm4, uint64_t to, uint64_t from, uint32_t size);

/* The first value that a driver's packets give a shader register. False if they give none. */
bool pm4_find_shader_register(const uint32_t *dwords, uint32_t count, uint32_t reg,
                              uint32_t *value);

/* Waits for the queue's shaders, then invalidates their caches and L2. */
void pm4_drain(struct pm4 *pm4);

/* To the length that a ring fetches in one go. */
void pm4_pad(struct pm4 *pm4);
