/* SPDX-License-Identifier: MIT */
#include "amd/kernel.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "clock/host.h"
#include "util/macros.h"

#define PAGE 4096u
#define KIB 1024u
#define RUN_PATIENCE (2 * GT_SECOND)

/* The reply has grown since Debian 12's header. An older kernel leaves the rest zero. */
union device_info {
   struct drm_amdgpu_info_device known;
   struct {
      char start[offsetof(struct drm_amdgpu_info_device, tcc_disabled_mask) + sizeof(uint64_t)];
      uint64_t min_engine_clock, min_memory_clock;
      uint32_t l0_kib, sqcs_per_wgp, scalar_cache_kib, instruction_cache_kib, l1_kib, l2_kib;
      uint64_t mall_bytes;
   } newer;
};

static void
describe_caches(struct amd_chip *chip, const union device_info *info)
{
   const uint32_t blocks = info->known.num_tcc_blocks;
   const uint32_t live_blocks = blocks - __builtin_popcountll(info->known.tcc_disabled_mask);

   chip->l2_blocks = live_blocks;
   if (info->newer.l0_kib) {
      chip->l0_bytes = info->newer.l0_kib * KIB;
      chip->l1_bytes = info->newer.l1_kib * KIB;
      chip->l2_bytes = info->newer.l2_kib * KIB;
      chip->mall_bytes = info->newer.mall_bytes;
      chip->instruction_cache_bytes = info->newer.instruction_cache_kib * KIB;
      chip->scalar_cache_bytes = info->newer.scalar_cache_kib * KIB;
   } else {
      chip->l0_bytes = (chip->level >= AMD_GFX11 ? 32 : 16) * KIB;
      chip->l1_bytes = (chip->level >= AMD_GFX11 ? 256 : 128) * KIB;
      chip->l2_bytes = live_blocks * chip->model->l2_kib_per_block * KIB;
      chip->mall_bytes = live_blocks * chip->model->mall_mib_per_block * KIB * KIB;
   }
}

static void
describe_chip(struct amd_chip *chip, const struct amd_model *model, const union device_info *info,
              uint64_t vram_bytes)
{
   const struct drm_amdgpu_info_device *known = &info->known;

   *chip = (struct amd_chip){
      .model = model,
      .level = model->level,
      .pci_id = known->device_id,
      .pci_revision = known->pci_rev,
      .is_apu = known->ids_flags & AMDGPU_IDS_FLAGS_FUSION,
      .may_preempt = known->ids_flags & AMDGPU_IDS_FLAGS_PREEMPTION,
      .never_finishes =
         model->rb_harvest_bug &&
         (uint32_t)__builtin_popcount(known->enabled_rb_pipes_mask) != known->num_rb_pipes,
      .engine_count = known->num_shader_engines,
      .arrays_per_engine = known->num_shader_arrays_per_engine,
      .cus_per_array = known->num_cu_per_sh,
      .vgprs_per_simd =
         MAX2(known->num_shader_visible_vgprs, model->level >= AMD_GFX10 ? 1024u : 256u),
      .shader_hz = known->max_engine_clock / 1000 * 1000000,
      .memory_hz = known->max_memory_clock / 1000 * 1000000,
      .timestamp_hz = known->gpu_counter_freq * 1000ull,
      /* The kernel keeps some for itself. */
      .vram_bytes = ALIGN_UP(vram_bytes, 256ull << 20),
      .vram_type = known->vram_type,
      .vram_bus_width = known->vram_bit_width,
   };

   /* The reply has four rows. Engines 4 and up, from GFX11, use their third and fourth columns. */
   for (unsigned engine = 0; engine < chip->engine_count; engine++) {
      for (unsigned array = 0; array < chip->arrays_per_engine; array++)
         chip->cu_mask[engine][array] = known->cu_bitmap[engine % 4][engine / 4 * 2 + array];
   }
   describe_caches(chip, info);
}

int
amd_gpu_init(struct amd_gpu *gpu, const char *render_node)
{
   *gpu = (struct amd_gpu){.fd = open(render_node, O_RDWR | O_CLOEXEC)};
   if (gpu->fd < 0)
      return -errno;

   uint32_t major, minor;
   union device_info info;
   struct drm_amdgpu_memory_info memory = {0};
   memset(&info, 0, sizeof(info));

   int error = amdgpu_device_initialize(gpu->fd, &major, &minor, &gpu->device);
   if (!error)
      error = amdgpu_query_info(gpu->device, AMDGPU_INFO_DEV_INFO, sizeof(info), &info);
   if (!error)
      error = amdgpu_query_info(gpu->device, AMDGPU_INFO_MEMORY, sizeof(memory), &memory);
   if (error)
      return error;

   gpu->family = info.known.family;
   gpu->revision = info.known.external_rev;
   gpu->high_addresses = info.known.high_va_offset;

   const struct amd_model *model = amd_model_find(gpu->family, gpu->revision);
   if (model &&
       info.known.num_shader_engines <= (model->level >= AMD_GFX11 ? AMD_MAX_ENGINES : 4) &&
       info.known.num_shader_arrays_per_engine <= AMD_MAX_ARRAYS)
      describe_chip(&gpu->chip, model, &info, memory.vram.total_heap_size);

   return amdgpu_cs_ctx_create(gpu->device, &gpu->context);
}

void
amd_gpu_finish(struct amd_gpu *gpu)
{
   if (gpu->owns_vmid)
      amdgpu_vm_unreserve_vmid(gpu->device, 0);
   if (gpu->context)
      amdgpu_cs_ctx_free(gpu->context);
   if (gpu->device)
      amdgpu_device_deinitialize(gpu->device);
   if (gpu->fd >= 0)
      close(gpu->fd);
}

int
amd_gpu_take_pstate(struct amd_gpu *gpu)
{
   return amdgpu_cs_ctx_stable_pstate(gpu->context, AMDGPU_CTX_OP_SET_STABLE_PSTATE,
                                      AMDGPU_CTX_STABLE_PSTATE_PEAK, NULL);
}

const char *
amd_gpu_profiling_pstate(struct amd_gpu *gpu)
{
   static const char *const names[] = {
      [AMDGPU_CTX_STABLE_PSTATE_STANDARD] = "profile_standard",
      [AMDGPU_CTX_STABLE_PSTATE_MIN_SCLK] = "profile_min_sclk",
      [AMDGPU_CTX_STABLE_PSTATE_MIN_MCLK] = "profile_min_mclk",
      [AMDGPU_CTX_STABLE_PSTATE_PEAK] = "profile_peak",
   };
   uint32_t pstate = AMDGPU_CTX_STABLE_PSTATE_NONE;

   amdgpu_cs_ctx_stable_pstate(gpu->context, AMDGPU_CTX_OP_GET_STABLE_PSTATE, 0, &pstate);
   return pstate < ARRAY_SIZE(names) ? names[pstate] : NULL;
}

int
amd_gpu_read_clock(struct amd_gpu *gpu, uint64_t *ticks)
{
   return amdgpu_query_info(gpu->device, AMDGPU_INFO_TIMESTAMP, sizeof(*ticks), ticks);
}

int
amd_gpu_reserve_vmid(struct amd_gpu *gpu)
{
   const int error = amdgpu_vm_reserve_vmid(gpu->device, 0);
   gpu->owns_vmid = !error;
   return error;
}

bool
amd_gpu_address_is_taken(struct amd_gpu *gpu, uint64_t address)
{
   const bool is_high = gpu->high_addresses && address >= gpu->high_addresses;
   amdgpu_va_handle range;
   uint64_t given;

   if (amdgpu_va_range_alloc(gpu->device, amdgpu_gpu_va_range_general, PAGE, PAGE,
                             address / PAGE * PAGE, &given, &range,
                             is_high ? AMDGPU_VA_RANGE_HIGH : 0) != 0)
      return true;

   amdgpu_va_range_free(range);
   return false;
}

int
amd_buffer_init(struct amd_buffer *buffer, struct amd_gpu *gpu, uint64_t size, uint32_t heap)
{
   size = ALIGN_UP(size, (uint64_t)getpagesize());

   /* The driver does not list our buffers in its submissions. */
   struct amdgpu_bo_alloc_request request = {
      .alloc_size = size,
      .phys_alignment = PAGE,
      .preferred_heap = heap,
      .flags = AMDGPU_GEM_CREATE_VM_ALWAYS_VALID | AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED |
               AMDGPU_GEM_CREATE_VRAM_CLEARED,
   };
   const bool uncached = heap == AMDGPU_GEM_DOMAIN_GTT && gpu->chip.level >= AMD_GFX9;
   const uint64_t access = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE |
                           AMDGPU_VM_PAGE_EXECUTABLE | (uncached ? AMDGPU_VM_MTYPE_UC : 0);

   *buffer = (struct amd_buffer){.size = size};
   int error = amdgpu_bo_alloc(gpu->device, &request, &buffer->bo);
   if (!error)
      error = amdgpu_va_range_alloc(gpu->device, amdgpu_gpu_va_range_general, size, PAGE, 0,
                                    &buffer->address, &buffer->range, AMDGPU_VA_RANGE_HIGH);
   if (!error)
      error = amdgpu_bo_va_op_raw(gpu->device, buffer->bo, 0, size, buffer->address, access,
                                  AMDGPU_VA_OP_MAP);

   buffer->is_bound = !error;
   return error ? error : amdgpu_bo_cpu_map(buffer->bo, &buffer->data);
}

void
amd_buffer_finish(struct amd_buffer *buffer)
{
   if (buffer->data)
      amdgpu_bo_cpu_unmap(buffer->bo);
   if (buffer->is_bound)
      amdgpu_bo_va_op(buffer->bo, 0, buffer->size, buffer->address, 0, AMDGPU_VA_OP_UNMAP);
   if (buffer->range)
      amdgpu_va_range_free(buffer->range);
   if (buffer->bo)
      amdgpu_bo_free(buffer->bo);
   *buffer = (struct amd_buffer){0};
}

int
amd_buffer_file_offset(const struct amd_buffer *buffer, struct amd_gpu *gpu, uint64_t *offset)
{
   union drm_amdgpu_gem_mmap request = {0};

   int error = amdgpu_bo_export(buffer->bo, amdgpu_bo_handle_type_kms, &request.in.handle);
   if (!error)
      error = drmCommandWriteRead(amdgpu_device_get_fd(gpu->device), DRM_AMDGPU_GEM_MMAP, &request,
                                  sizeof(request));
   *offset = request.out.addr_ptr;
   return error;
}

int
amd_gpu_run(struct amd_gpu *gpu, const struct pm4 *pm4, struct amd_buffer *buffer)
{
   struct amdgpu_cs_request request = {
      .ip_type = pm4->queue == AMD_QUEUE_GRAPHICS ? AMDGPU_HW_IP_GFX : AMDGPU_HW_IP_COMPUTE,
      .number_of_ibs = 1,
      .ibs = &(struct amdgpu_cs_ib_info){.ib_mc_address = buffer->address, .size = pm4->count},
   };

   memcpy(buffer->data, pm4->dwords, pm4->count * sizeof(*pm4->dwords));
   int error = amdgpu_cs_submit(gpu->context, 0, &request, 1);
   if (error)
      return error;

   struct amdgpu_cs_fence fence = {
      .context = gpu->context,
      .ip_type = request.ip_type,
      .fence = request.seq_no,
   };
   uint32_t done = false;
   error = amdgpu_cs_query_fence_status(&fence, RUN_PATIENCE, 0, &done);
   return error || done ? error : -ETIME;
}
