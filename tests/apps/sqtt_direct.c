/* SPDX-License-Identifier: MIT */

/*
 * sqtt_direct gfx|compute FILE STEP...
 *
 * Runs the product's streams on the (fake) device with no driver in between,
 * for the chips that Debian's RADV cannot drive, and writes a capture. The
 * steps also let the tests show that the fake notices what it should.
 */
#include <amdgpu_drm.h>

#include "amd/kernel.h"
#include "amd/rgp.h"
#include "check.h"

#define SLOT_SIZE (1u << 20)

static void
write_capture(const struct amd_chip *chip, const struct amd_sqtt_buffer *buffer, const char *path)
{
   struct amd_sqtt_stream streams[AMD_MAX_ENGINES];
   unsigned count = 0;
   FILE *file = fopen(path, "w");

   amd_foreach_live_engine(engine, chip)
      EXPECT(amd_sqtt_read(chip, buffer, engine, &streams[count++]));
   EXPECT(file && amd_rgp_write(file, &(struct amd_capture){.chip = chip,
                                                            .has_instructions = true,
                                                            .streams = streams,
                                                            .stream_count = count}));
   OK(fclose(file));
}

/* Puts an ordinary buffer, which no job lists, at the trace buffer's address. */
static void
evict(struct amd_gpu *gpu, const struct amd_buffer *memory)
{
   struct amdgpu_bo_alloc_request request = {memory->size, 4096, AMDGPU_GEM_DOMAIN_VRAM};
   amdgpu_bo_handle other;

   OK(amdgpu_bo_va_op(memory->bo, 0, memory->size, memory->address, 0, AMDGPU_VA_OP_UNMAP));
   OK(amdgpu_bo_alloc(gpu->device, &request, &other));
   OK(amdgpu_bo_va_op(other, 0, memory->size, memory->address, 0, AMDGPU_VA_OP_MAP));
}

/* The ring is the slot after the engines'. A small chip's start then still fits one `struct pm4`.
 */
static struct amd_spm_ring
make_ring(const struct amd_chip *chip, const struct amd_buffer *memory)
{
   static struct amd_spm_layout layout;
   const uint64_t offset = amd_sqtt_slot_offset(SLOT_SIZE, chip->engine_count);

   EXPECT(!amd_spm_layout_init(&layout, chip));
   return (struct amd_spm_ring){&layout, memory->address + offset, SLOT_SIZE,
                                (char *)memory->data + offset};
}

/* Any other step is start, stop, or dwords in hex with commas between them. */
static void
build(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer, char *step)
{
   if (strcmp(step, "start") == 0)
      amd_sqtt_start(pm4, buffer);
   else if (strcmp(step, "stop") == 0)
      amd_sqtt_stop(pm4, buffer);

   else
      for (const char *word; (word = strsep(&step, ","));)
         pm4->dwords[pm4->count++] = strtoul(word, NULL, 16);
   pm4_pad(pm4);
}

int
main(int argc, char **argv)
{
   struct amd_gpu gpu;
   struct amd_buffer memory, commands;

   EXPECT(argc > 3);
   OK(amd_gpu_init(&gpu, "/dev/dri/renderD128"));
   OK(amd_gpu_take_pstate(&gpu));
   OK(amd_gpu_reserve_vmid(&gpu));
   OK(amd_buffer_init(&memory, &gpu, amd_sqtt_slot_offset(SLOT_SIZE, gpu.chip.engine_count + 1),
                      AMDGPU_GEM_DOMAIN_VRAM));
   OK(amd_buffer_init(&commands, &gpu, sizeof(struct pm4), AMDGPU_GEM_DOMAIN_GTT));

   struct amd_sqtt_buffer buffer = {memory.address, SLOT_SIZE, memory.data};
   for (int i = 3; i < argc; i++) {
      struct pm4 pm4 = {&gpu.chip, strcmp(argv[1], "gfx") ? AMD_QUEUE_COMPUTE : AMD_QUEUE_GRAPHICS};

      if (strcmp(argv[i], "evict") == 0) {
         evict(&gpu, &memory);
      } else if (strcmp(argv[i], "count") == 0) {
         buffer.counters = make_ring(&gpu.chip, &memory);
      } else {
         build(&pm4, &buffer, argv[i]);
         OK(amd_gpu_run(&gpu, &pm4, &commands));
      }
   }
   write_capture(&gpu.chip, &buffer, argv[2]);
   return 0;
}
