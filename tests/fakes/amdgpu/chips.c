/* SPDX-License-Identifier: MIT */

/* The chips, and the kernel's answers about them. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fake.h"

#define MIB (1ull << 20)

/* clang-format off */
#define NAVI31 110, 0x744c, 0xc8, 0x91, 0x01, 6, 2, 8
#define NAVI31_REST 24, 0xffffff, false, 100000, 2371, 1249, 24576, 9, 384, 24, 1536, 0x545
#define VANGOGH_REST 100000, 1600, 687, 1024, 10, 256, 4, 1024, 0x142, true

static const struct chip chips[] = {
   {"polaris10", 80, 0x67df, 0xe7, 0x82, 0x51, 4, 1, 9, 0, 8, 0xff, false,
    25000, 1360, 2000, 8192, 5, 256, 8, 256, 0x22011003},
   {"vega10", 90, 0x687f, 0xc1, 0x8d, 0x01, 4, 1, 16, 0, 16, 0xffff, false,
    27000, 1630, 945, 8192, 6, 2048, 16, 256, 0x2a114042},
   {"navi10", 100, 0x731f, 0xc1, 0x8f, 0x03, 2, 2, 10, 0, 16, 0xffff, false,
    100000, 2100, 875, 8192, 9, 256, 16, 1024, 0x100044},
   {"navi21", 103, 0x73bf, 0xc3, 0x8f, 0x29, 4, 2, 10, 1 << 1, 16, 0xff0f, false,
    100000, 2475, 1000, 16384, 9, 256, 16, 1024, 0x444},
   {"navi21-dead-3", 103, 0x73bf, 0xc3, 0x8f, 0x29, 4, 2, 10, 1 << 3, 16, 0x0fff, false,
    100000, 2475, 1000, 16384, 9, 256, 16, 1024, 0x444},
   {"vangogh", 103, 0x163f, 0xae, 0x90, 0x01, 1, 1, 8, 0, 2, 0x3, false, VANGOGH_REST},
   {"vangogh-fused-backend", 103, 0x163f, 0xae, 0x90, 0x01, 1, 1, 8, 0, 2, 0x1, true, VANGOGH_REST},
   {"navi31", NAVI31, 0, NAVI31_REST},
   {"navi31-dead-4", NAVI31, 1 << 4, NAVI31_REST},
   {"navi31-dead-5", NAVI31, 1 << 5, NAVI31_REST},
   {"gfx1150", 115, 0x150e, 0xd1, 0x96, 0x11, 1, 2, 8, 0, 4, 0xf, false,
    100000, 2900, 937, 512, 12, 128, 4, 1024, 0x242, true},
   {"gfx1201", 120, 0x7550, 0xc0, 0x98, 0x51, 4, 2, 8, 0, 16, 0xffff, false,
    100000, 2460, 1258, 16384, 9, 256, 32, 1536, 0x8200545},
   /* GFX7, which RADV drives and which has no thread trace of ours. */
   {"hawaii", 70, 0x67b0, 0x00, 0x78, 0x29, 4, 1, 11, 0, 16, 0xffff, false,
    27000, 1000, 1250, 4096, 5, 512, 16, 256, 0x22011003},
};
/* clang-format on */

const struct chip *
chip_find(const char *name)
{
   for (unsigned i = 0; i < sizeof(chips) / sizeof(*chips); i++) {
      if (strcmp(chips[i].name, name) == 0)
         return &chips[i];
   }
   fail("no chip is called %s", name);
}

/* Its own rate and origin, so that a missing conversion shows. */
uint64_t
chip_counter(void)
{
   struct timespec now;
   clock_gettime(CLOCK_MONOTONIC, &now);
   return (1ull << 44) + now.tv_sec * 1000ull * chip->counter_khz +
          now.tv_nsec * (uint64_t)chip->counter_khz / 1000000;
}

int
chip_drm_minor(void)
{
   const char *minor = getenv("FAKE_AMDGPU_DRM");
   return minor ? (int)strtol(minor, NULL, 10) : 49;
}

static int
reply(const struct drm_amdgpu_info *request, const void *data, size_t size)
{
   memcpy((void *)(uintptr_t)request->return_pointer, data,
          size < request->return_size ? size : request->return_size);
   return 0;
}

static int
answer_device(const struct drm_amdgpu_info *request)
{
   const bool has_high_range = chip->gfx >= 90;
   const unsigned cus = chip->cus_per_array - (has_quirk("fused-cus") ? 2 : 0);
   struct drm_amdgpu_info_device info = {
      .device_id = chip->pci_id,
      .external_rev = chip->revision,
      .pci_rev = chip->pci_revision,
      .family = chip->family,
      .num_shader_engines = chip->engines,
      .num_shader_arrays_per_engine = chip->arrays,
      .gpu_counter_freq = chip->counter_khz,
      .max_engine_clock = chip->shader_mhz * 1000ull,
      .max_memory_clock = chip->memory_mhz * 1000ull,
      .enabled_rb_pipes_mask = chip->backend_mask,
      .num_rb_pipes = chip->backends,
      .num_hw_gfx_contexts = 8,
      .ids_flags = (chip->is_apu ? AMDGPU_IDS_FLAGS_FUSION : 0) |
                   (has_quirk("preemption") ? AMDGPU_IDS_FLAGS_PREEMPTION : 0),
      .virtual_address_offset = 2 * MIB,
      .virtual_address_max = has_high_range ? 1ull << 47 : (1ull << 37) - 2 * MIB,
      .virtual_address_alignment = 4096,
      .pte_fragment_size = 2 * MIB,
      .gart_page_size = 4096,
      .vram_type = chip->vram_type,
      .vram_bit_width = chip->vram_bits,
      .gc_double_offchip_lds_buf = 1,
      .wave_front_size = chip->gfx >= 100 ? 32 : 64,
      .num_shader_visible_vgprs = chip->vgprs,
      .num_cu_per_sh = chip->cus_per_array,
      .num_tcc_blocks = chip->l2_blocks,
      .gs_vgt_table_depth = 32,
      .gs_prim_buffer_depth = 1792,
      .max_gs_waves_per_vgt = 32,
      .high_va_offset = has_high_range ? 0xffff800000000000 : 0,
      .high_va_max = has_high_range ? 0xffffffffffe00000 : 0,
   };

   for (unsigned engine = 0; engine < chip->engines; engine++) {
      for (unsigned array = 0; array < chip->arrays && !(chip->dead_engines >> engine & 1);
           array++) {
         info.cu_bitmap[engine & 3][array + (engine < 4 ? 0 : 2)] = (1u << cus) - 1;
         info.cu_active_number += cus;
      }
   }

   /* Later kernels also report the caches from GFX11 on, after the last field of Debian 12's. */
   const bool has_caches = chip->gfx >= 120 || (chip->gfx >= 110 && chip_drm_minor() >= 52);
   struct {
      char start[offsetof(struct drm_amdgpu_info_device, tcc_disabled_mask) + 8];
      uint64_t least_clocks[2];
      uint32_t cache_kib[6];
      uint64_t mall;
   } newer = {.cache_kib = {32, 1, 16, 32, 256, 256 * chip->l2_blocks},
              .mall = chip->is_apu ? 0 : 64 * MIB};
   memcpy(newer.start, &info, sizeof(newer.start));
   return reply(request, &newer, has_caches ? sizeof(newer) : sizeof(newer.start));
}

/* Up to GFX8 the driver reads its tiling tables from the chip. */
static uint32_t
tile_mode(unsigned index)
{
   enum {
      LINEAR = 1,
      TILED_1D = 2,
      TILED_2D = 4,
      DISPLAY = 0,
      THIN = 1,
      DEPTH = 2,
      PIPES = 12
   };

   const unsigned layout = index == 8                                ? LINEAR
                           : index == 5 || index == 9 || index == 13 ? TILED_1D
                                                                     : TILED_2D;
   const unsigned micro = index < 8 ? DEPTH : index < 13 ? DISPLAY : THIN;
   const unsigned split = index < 8 ? (index < 4 ? index : 5) << 11 : 1u << 25;
   return layout << 2 | PIPES << 6 | micro << 22 | split;
}

static int
answer_registers(const struct drm_amdgpu_info *request)
{
   uint32_t values[32] = {0};
   const uint32_t first = request->read_mmr_reg.dword_offset;

   for (uint32_t i = 0; i < request->read_mmr_reg.count && i < 32; i++) {
      values[i] = first == 0x263e   ? chip->address_config
                  : first == 0x2644 ? tile_mode(i)
                  : first == 0x2664 ? 0xc0 /* 16 banks */
                  : first == 0x9d8  ? 0x60a2
                                    : 0;
   }
   return reply(request, values, sizeof(values));
}

static int
answer_engine_type(const struct drm_amdgpu_info *request)
{
   const uint32_t type = request->query_hw_ip.type;
   struct drm_amdgpu_info_hw_ip info = {0};

   if (type <= AMDGPU_HW_IP_DMA) {
      info.hw_ip_version_major = type == AMDGPU_HW_IP_DMA ? 5 : chip->gfx / 10;
      info.hw_ip_version_minor = type != AMDGPU_HW_IP_DMA && chip->gfx == 115 ? 5 : 0;
      info.ib_start_alignment = info.ib_size_alignment = 32;
      info.available_rings = type == AMDGPU_HW_IP_COMPUTE ? 0xf : 1;
   }
   return reply(request, &info, sizeof(info));
}

int
chip_answer(const struct drm_amdgpu_info *request)
{
   const uint64_t vram = (chip->vram_mib - 16) * MIB, system = 8192 * MIB;

   switch (request->query) {
   case AMDGPU_INFO_ACCEL_WORKING:
   case AMDGPU_INFO_HW_IP_COUNT:
      return reply(request, &(uint32_t){1}, sizeof(uint32_t));
   case AMDGPU_INFO_DEV_INFO:
      return answer_device(request);
   case AMDGPU_INFO_READ_MMR_REG:
      return answer_registers(request);
   case AMDGPU_INFO_HW_IP_INFO:
      return answer_engine_type(request);
   case AMDGPU_INFO_TIMESTAMP:
      return reply(request, &(uint64_t){chip_counter()}, sizeof(uint64_t));
   case AMDGPU_INFO_FW_VERSION:
      return reply(request, &(struct drm_amdgpu_info_firmware){1000, 50},
                   sizeof(struct drm_amdgpu_info_firmware));
   case AMDGPU_INFO_MEMORY: {
      const struct drm_amdgpu_memory_info memory = {
         {vram, vram, 0, vram},
         {256 * MIB, 256 * MIB, 0, 256 * MIB},
         {system, system, 0, system},
      };
      return reply(request, &memory, sizeof(memory));
   }
   case AMDGPU_INFO_VIDEO_CAPS:
   case AMDGPU_INFO_VRAM_USAGE:
   case AMDGPU_INFO_VIS_VRAM_USAGE:
   case AMDGPU_INFO_GTT_USAGE:
      memset((void *)(uintptr_t)request->return_pointer, 0, request->return_size);
      return 0;
   default:
      return -EINVAL;
   }
}
