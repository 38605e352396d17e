/* SPDX-License-Identifier: MIT */

/* What is known about an AMD GPU: its row in our tables, and the kernel's answers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AMD_MAX_ENGINES 8
#define AMD_MAX_ARRAYS 2

enum amd_level {
   AMD_GFX8,
   AMD_GFX9,
   AMD_GFX10,
   AMD_GFX10_3,
   AMD_GFX11,
   AMD_GFX11_5,
   AMD_GFX12,
   AMD_LEVEL_COUNT,
};

struct amd_model {
   const char *name;
   uint8_t family;
   uint8_t first_revision, end_revision;
   enum amd_level level;
   uint16_t l2_kib_per_block;
   uint8_t mall_mib_per_block;
   uint8_t waves_per_simd;

   /* With a render backend fused off, "finish done" never sets. */
   bool rb_harvest_bug;
};

struct amd_chip {
   const struct amd_model *model;
   enum amd_level level;
   uint32_t pci_id, pci_revision;
   bool is_apu;
   bool may_preempt;
   bool never_finishes; /* has the bug, and a fused-off backend */

   uint32_t engine_count, arrays_per_engine;
   uint32_t cus_per_array; /* with those that are fused off */
   uint32_t l2_blocks;     /* without */
   uint32_t cu_mask[AMD_MAX_ENGINES][AMD_MAX_ARRAYS];
   uint32_t vgprs_per_simd;

   uint64_t shader_hz, memory_hz, timestamp_hz;
   uint64_t vram_bytes;
   uint32_t vram_type, vram_bus_width;
   uint32_t l0_bytes, l1_bytes, l2_bytes, mall_bytes, instruction_cache_bytes, scalar_cache_bytes;
};

/* NULL for a chip that we do not know. */
const struct amd_model *amd_model_find(uint32_t family, uint32_t external_revision);

/* Programming a fused-off engine hangs the GPU, and the dead one need not be the last. */
static inline bool
amd_engine_is_live(const struct amd_chip *chip, unsigned engine)
{
   return chip->cu_mask[engine][0] != 0;
}

#define amd_foreach_live_engine(engine, chip)                                                      \
   for (unsigned engine = 0; (engine) < (chip)->engine_count; (engine)++)                          \
      if (amd_engine_is_live(chip, engine))

/* The CU, or from GFX10 the workgroup processor, whose instructions an engine traces. */
unsigned amd_traced_unit(const struct amd_chip *chip, unsigned engine);
