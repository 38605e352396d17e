/* SPDX-License-Identifier: MIT */
#include "amd/rgp.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "amd/rgp_format.h"
#include "util/macros.h"

/* RGP makes nothing of a trace whose clocks are zero, and some APUs report that. */
#define FALLBACK_SHADER_HZ 1300000000u
#define FALLBACK_MEMORY_HZ 687000000u

#define CHUNK(kind, layout, minor_version)                                                         \
   {                                                                                               \
      .type = (kind), .minor = (minor_version), .size = sizeof(layout)                             \
   }

/* As the RADV releases that support a generation describe it. */
static const struct description {
   uint8_t file_minor, level, sqtt_version;
   uint8_t least_vgprs, vgpr_step, sgpr_step;
   uint16_t lds_step;
} descriptions[AMD_LEVEL_COUNT] = {
   [AMD_GFX8] = {5, 3, 5, 4, 4, 16, 512},        [AMD_GFX9] = {5, 5, 6, 4, 4, 16, 512},
   [AMD_GFX10] = {5, 7, 7, 4, 8, 128, 512},      [AMD_GFX10_3] = {5, 9, 7, 4, 8, 128, 512},
   [AMD_GFX11] = {5, 12, 11, 4, 8, 128, 512},    [AMD_GFX11_5] = {5, 12, 11, 4, 8, 128, 512},
   [AMD_GFX12] = {6, 16, 12, 12, 24, 108, 1024},
};

/* By the kernel's AMDGPU_VRAM_TYPE_*. */
static const struct memory {
   uint8_t type, operations_per_clock;
} memories[] = {
   [2] = {0x02, 2},  /* DDR2 */
   [3] = {0x10, 0},  /* GDDR3 */
   [4] = {0x11, 0},  /* GDDR4 */
   [5] = {0x12, 4},  /* GDDR5 */
   [6] = {0x20, 2},  /* HBM */
   [7] = {0x03, 2},  /* DDR3 */
   [8] = {0x04, 2},  /* DDR4 */
   [9] = {0x13, 16}, /* GDDR6 */
   [10] = {0x05, 4}, /* DDR5 */
   [11] = {0x30, 2}, /* LPDDR4 */
   [12] = {0x31, 4}, /* LPDDR5 */
};

static struct rgp_header
make_header(const struct amd_chip *chip)
{
   struct tm now = {0};
   localtime_r(&(time_t){time(NULL)}, &now);

   return (struct rgp_header){
      .magic = RGP_MAGIC,
      .major = 1,
      .minor = descriptions[chip->level].file_minor,
      .flags = 1,
      .first_chunk = sizeof(struct rgp_header),
      .second = now.tm_sec,
      .minute = now.tm_min,
      .hour = now.tm_hour,
      .day = now.tm_mday,
      .month = now.tm_mon,
      .year = now.tm_year,
      .weekday = now.tm_wday,
      .day_of_year = now.tm_yday,
      .is_summer_time = now.tm_isdst,
   };
}

static struct rgp_cpu
make_cpu(void)
{
   return (struct rgp_cpu){
      .chunk = CHUNK(RGP_CHUNK_CPU, struct rgp_cpu, 0),
      .vendor = "Unknown",
      .brand = "Unknown",
      .ticks_per_second = 1000000000,
      .logical_cores = sysconf(_SC_NPROCESSORS_ONLN),
      .ram_mib = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20,
   };
}

/* As if every array had as many as the average one. From GFX10 they come in pairs. */
static uint32_t
cus_per_engine(const struct amd_chip *chip)
{
   const unsigned group = chip->level >= AMD_GFX10 ? 2 : 1;
   unsigned cus = 0, arrays = 0;

   amd_foreach_live_engine(engine, chip) {
      cus += __builtin_popcount(chip->cu_mask[engine][0]);
      cus += __builtin_popcount(chip->cu_mask[engine][1]);
      arrays += chip->arrays_per_engine;
   }
   return arrays ? cus / (arrays * group) * group * chip->arrays_per_engine : 0;
}

static struct rgp_asic
make_asic(const struct amd_chip *chip)
{
   const struct description *description = &descriptions[chip->level];
   const struct memory *memory =
      &memories[chip->vram_type < ARRAY_SIZE(memories) ? chip->vram_type : 0];
   const bool is_rdna = chip->level >= AMD_GFX10;

   struct rgp_asic asic = {
      .chunk = CHUNK(RGP_CHUNK_ASIC, struct rgp_asic, 5),
      .flags = chip->level == AMD_GFX8 ? RGP_ASIC_OLD_PACKER_NUMBERING : RGP_ASIC_PS1_EVENTS,
      .trace_shader_hz = chip->shader_hz ? chip->shader_hz : FALLBACK_SHADER_HZ,
      .trace_memory_hz = chip->memory_hz ? chip->memory_hz : FALLBACK_MEMORY_HZ,
      .pci_id = chip->pci_id,
      .pci_revision = chip->pci_revision,
      .vgprs_per_simd = chip->vgprs_per_simd,
      .sgprs_per_simd = is_rdna ? description->sgpr_step * chip->model->waves_per_simd : 800,
      .engines = chip->engine_count,
      .cus_per_engine = cus_per_engine(chip),
      .simds_per_cu = is_rdna ? 2 : 4,
      .waves_per_simd = chip->model->waves_per_simd,
      .least_vgprs = description->least_vgprs,
      .vgpr_step = description->vgpr_step,
      .least_sgprs = description->sgpr_step,
      .sgpr_step = description->sgpr_step,
      .contexts = 8,
      .gpu_type = chip->is_apu ? RGP_GPU_INTEGRATED : RGP_GPU_DISCRETE,
      .level = description->level,
      .vram_bytes = chip->vram_bytes,
      .vram_bus_width = chip->vram_bus_width,
      .l2_bytes = chip->l2_bytes,
      .l0_bytes = chip->l0_bytes,
      .lds_bytes = 64 << 10, /* of a CU, not of a workgroup processor */
      .primitives_per_clock = (float)(chip->engine_count * (chip->level == AMD_GFX10 ? 2 : 1)),
      .timestamp_hz = chip->timestamp_hz,
      .max_shader_hz = chip->shader_hz,
      .max_memory_hz = chip->memory_hz,
      .memory_operations_per_clock = memory->operations_per_clock,
      .memory_type = memory->type,
      .lds_step = description->lds_step,
      .l1_bytes = chip->l1_bytes,
      .instruction_cache_bytes = chip->instruction_cache_bytes,
      .scalar_cache_bytes = chip->scalar_cache_bytes,
      .mall_bytes = chip->mall_bytes,
   };

   snprintf(asic.name, sizeof(asic.name), "%s", chip->model->name);
   for (unsigned engine = 0; engine < chip->engine_count; engine++) {
      for (unsigned array = 0; array < AMD_MAX_ARRAYS; array++)
         asic.cu_mask[engine][array] = chip->cu_mask[engine][array];
   }
   return asic;
}

static bool
write_stream(FILE *file, const struct amd_chip *chip, const struct amd_sqtt_stream *stream,
             uint8_t index)
{
   struct rgp_sqtt_description description = {
      .chunk = CHUNK(RGP_CHUNK_SQTT_DESCRIPTION, struct rgp_sqtt_description, 2),
      .engine = stream->engine,
      .sqtt_version = descriptions[chip->level].sqtt_version,
      .instrumentation_spec = 1, /* anything else shows barriers wrongly */
      .traced_unit = amd_traced_unit(chip, stream->engine),
   };
   struct rgp_sqtt_data data = {.chunk = CHUNK(RGP_CHUNK_SQTT_DATA, struct rgp_sqtt_data, 0)};

   const uint64_t offset = ftello(file) + sizeof(description) + sizeof(data);
   if (offset + stream->size > INT32_MAX) {
      errno = EFBIG;
      return false;
   }

   description.chunk.index = data.chunk.index = index;
   data.offset = (int32_t)offset;
   data.size = (int32_t)stream->size;
   data.chunk.size += data.size;
   return fwrite(&description, sizeof(description), 1, file) &&
          fwrite(&data, sizeof(data), 1, file) &&
          fwrite(stream->data, 1, stream->size, file) == stream->size;
}

bool
amd_rgp_write(FILE *file, const struct amd_chip *chip, const struct amd_sqtt_stream *streams,
              unsigned stream_count)
{
   const struct {
      struct rgp_header header;
      struct rgp_cpu cpu;
      struct rgp_asic asic;
      struct rgp_api api;
   } start = {
      make_header(chip),
      make_cpu(),
      make_asic(chip),
      {
         .chunk = CHUNK(RGP_CHUNK_API, struct rgp_api, 2),
         .api = RGP_API_VULKAN,
         .instruction_mode = RGP_INSTRUCTIONS_ALL,
         .engine_mask = UINT32_MAX,
      },
   };

   bool written = fwrite(&start, sizeof(start), 1, file);
   for (unsigned i = 0; written && i < stream_count; i++)
      written = write_stream(file, chip, &streams[i], i);
   return written && fflush(file) == 0;
}
