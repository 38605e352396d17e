/* SPDX-License-Identifier: MIT */

/*
 * A fake amdgpu kernel device, preloaded under the real libdrm and RADV.
 *
 * Its command processor carries out PM4 and keeps the registers, but runs no
 * shaders. It stands in for a machine that would hang, so it ends the process
 * with status 99 on anything that hardware would not survive. It shares no
 * code or register names with the product.
 *
 *   FAKE_AMDGPU         a row of chips.c; without it there is no device
 *   FAKE_AMDGPU_LOG     a file that gets every job and packet, in hex
 *   FAKE_AMDGPU_QUIRK   pstate-held, pstate-shared, pstate-ignored, pstate-lapses,
 *                       vmid-held, preemption, wild-pointer, pointer-flags
 *                       or reject-start
 *
 * One lock covers everything, and jobs run inside the ioctl that submits them.
 */
#pragma once

#include <amdgpu_drm.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_ENGINES 6
#define RENDER_MINOR 128

struct chip {
   const char *name;
   unsigned gfx; /* 80, 90, 100, 103, 110, 115, 120 */
   uint32_t pci_id, pci_revision, family, revision;
   unsigned engines, arrays, cus_per_array, dead_engines;
   uint32_t backends, backend_mask;
   bool loses_finish_done;
   unsigned counter_khz, shader_mhz, memory_mhz;
   unsigned vram_mib, vram_type, vram_bits, l2_blocks, vgprs;
   uint32_t address_config;
   bool is_apu;
};

extern const struct chip *chip;

/* chips.c */
const struct chip *chip_find(const char *name);
int chip_answer(const struct drm_amdgpu_info *request);
uint64_t chip_counter(void);

/* device.c */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool has_quirk(const char *name);

/* kernel.c */
int kernel_memory_fd(void);
int kernel_ioctl(unsigned long request, void *argument);
bool kernel_is_profiling(void);
bool kernel_has_vmid(void);

/* The CPU's view of GPU memory. Fails unless it is mapped, and resident in the running job. */
void *gpu_memory(uint64_t address, uint64_t size);

/* sync.c. The lock is held, and waits let go of it. */
void sync_lock(void);
void sync_unlock(void);
int sync_ioctl(unsigned long request, void *argument);
void sync_signal(uint32_t handle, uint64_t point);
void sync_require(uint32_t handle, uint64_t point);

/* processor.c. False if a quirk rejects the job. */
bool processor_run(const struct drm_amdgpu_cs_chunk_ib *const *buffers, unsigned count);

/* trace.c: the thread-trace hardware. */
enum route {
   BY_SET_PACKET,
   BY_SET_PACKET_UNFILTERED,
   BY_COPY_TO_REGISTER,
   BY_COPY_TO_PERF
};

void trace_write(uint32_t reg, uint32_t value, enum route route, bool on_graphics);
uint32_t trace_read(uint32_t reg);
void trace_event(unsigned type, bool on_graphics);
void trace_work(void);
void trace_check_resident(void);
void trace_check_unmap(uint64_t address, uint64_t size);
void trace_check_off(const char *when);
void trace_check_exit(void);
