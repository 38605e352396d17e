/* SPDX-License-Identifier: MIT */

/*
 * The streaming performance monitor, which samples the cache counters during a
 * thread trace.
 *
 * Each instance of a block is told which events to count. At every interval the
 * RLC gathers the counts into a sample, and appends that to a ring. A sample is
 * lines of sixteen 16-bit values: the global ones, then each engine's. A table
 * of the same shape, the muxsel, says which counter feeds each value.
 *
 * The packets and the layout are those of RADV 25.
 */
#pragma once

#include "amd/cache_events.h"
#include "amd/pm4.h"

#define AMD_SPM_INTERVAL 4096u /* shader cycles */

#define AMD_SPM_LINE_VALUES 16
#define AMD_SPM_MAX_LINES 64
#define AMD_SPM_MAX_COUNTERS (AMD_SPM_MAX_LINES * AMD_SPM_LINE_VALUES)

struct amd_spm_counter {
   uint16_t block, event;
   uint16_t instance; /* counted across the chip */
   uint16_t place;    /* of its value in a sample */
};

/* It depends on the chip alone. */
struct amd_spm_layout {
   const struct amd_chip *chip;
   unsigned engine_count, global_lines, lines_per_engine;
   uint16_t muxsel[AMD_SPM_MAX_COUNTERS];

   struct amd_spm_counter counters[AMD_SPM_MAX_COUNTERS];
   unsigned counter_count;
};

/* NULL, or why this chip's counters cannot be sampled. */
const char *amd_spm_layout_init(struct amd_spm_layout *layout, const struct amd_chip *chip);

struct amd_spm_ring {
   const struct amd_spm_layout *layout;
   uint64_t address;
   uint32_t size; /* at least a page */
   void *data;    /* the CPU's view */
};

/* Steps of a thread trace's start and stop. The first takes thousands of dwords: see `spill`. */
void amd_spm_configure(struct pm4 *pm4, const struct amd_spm_ring *ring);
void amd_spm_start(struct pm4 *pm4);
void amd_spm_stop(struct pm4 *pm4);

/* Before each start. */
void amd_spm_clear(const struct amd_spm_ring *ring);

struct amd_spm_samples {
   const struct amd_spm_layout *layout;
   uint16_t *values; /* free() them */
   uint32_t count;
};

enum amd_spm_outcome {
   AMD_SPM_WHOLE,
   AMD_SPM_FULL,    /* it then wraps, and nothing says where the oldest sample starts */
   AMD_SPM_GARBLED, /* what is there does not fit the layout */
   AMD_SPM_NO_MEMORY,
};

/* Copies the ring out, after a stop. There are samples only if it is whole. */
enum amd_spm_outcome amd_spm_read(const struct amd_spm_ring *ring, struct amd_spm_samples *samples);

/* Its values, of which the first four are a timestamp. */
const uint16_t *amd_spm_sample(const struct amd_spm_samples *samples, uint32_t index);
