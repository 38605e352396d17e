/* SPDX-License-Identifier: MIT */

/*
 * The streams that start and stop the SQ thread trace, and the buffer that it
 * fills: a page with a record for each shader engine, then a slot for each.
 *
 * Neither stream opens with CONTEXT_CONTROL, as RADV's do. They run inside the
 * program's job, where that packet would switch register shadowing off.
 */
#pragma once

#include "amd/spm.h"

#define AMD_SQTT_PAGE 4096u

/* The end of the first page is free for the caller's use. */
#define AMD_SQTT_SPARE_OFFSET 0xf00u

struct amd_sqtt_buffer {
   uint64_t address;
   uint32_t slot_size; /* a multiple of the page */
   const void *data;   /* the CPU's view */

   bool without_instructions;
   struct amd_spm_ring counters; /* without a layout, none are sampled */
};

static inline uint64_t
amd_sqtt_slot_offset(uint32_t slot_size, unsigned engine)
{
   return AMD_SQTT_PAGE + (uint64_t)engine * slot_size;
}

/* Before GFX10 no driver switches them off, so neither do we. */
static inline bool
amd_sqtt_has_instructions(const struct amd_chip *chip, const struct amd_sqtt_buffer *buffer)
{
   return chip->level < AMD_GFX10 || !buffer->without_instructions;
}

void amd_sqtt_start(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer);

/* Waits for every engine, with no timeout: it hangs the ring unless a start ran before it. */
void amd_sqtt_stop(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer);

/* Switches the trace and the counters off without waiting, and so is safe in any state. */
void amd_sqtt_disarm(struct pm4 *pm4);

struct amd_sqtt_stream {
   unsigned engine;
   const void *data;
   uint32_t size;
   bool overflowed;
};

/* What an engine wrote, after a stop. False if its write pointer lies beyond its slot. */
bool amd_sqtt_read(const struct amd_chip *chip, const struct amd_sqtt_buffer *buffer,
                   unsigned engine, struct amd_sqtt_stream *stream);
