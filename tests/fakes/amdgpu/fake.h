/* SPDX-License-Identifier: MIT */

/*
 * A fake amdgpu kernel device, preloaded under the real libdrm and RADV.
 *
 * Its command processor carries out PM4 and keeps the registers. Shaders do not
 * run, but their waves are traced. It stands in for a machine that would hang, so it ends the
 * process with status 99 on anything that hardware would not survive. It shares no code or register
 * names with the product.
 *
 *   FAKE_AMDGPU         a row of chips.c; without it there is no device
 *   FAKE_AMDGPU_DRM     the kernel's minor version: by default Debian 12's, 49. RADV 26 needs 54
 *   FAKE_AMDGPU_LOG     a file that gets every job and packet, in hex
 *   FAKE_AMDGPU_BUFFERS a file that gets the size of every buffer object
 *   FAKE_AMDGPU_STATE   a file through which processes share the trace hardware
 *   FAKE_AMDGPU_QUIRK   pstate-held, pstate-shared, pstate-ignored, pstate-lapses,
 *                       vmid-held, preemption, wild-pointer, pointer-flags,
 *                       reject-start, reject-stop, slow, half-the-waves, fused-cus,
 *                       no-samples, stuck-samples or torn-sample
 *   FAKE_AMDGPU_STALL   the descriptor of a socket. Each submit and each wait of a thread named
 *                       "stalled" sends an s or a w there, and goes on when a byte comes back
 *
 * One lock covers everything. A job lets go of it before it starts, and while a
 * large dispatch runs, which takes a microsecond for each workgroup.
 */
#pragma once

#include <amdgpu_drm.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "../drm/node.h"

#define MAX_ENGINES 6
#define MAX_IBS 256
#define MAX_DEPENDENCIES 64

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
int chip_drm_minor(void);

/* device.c */
bool has_quirk(const char *name);

/* Zeroed memory that other processes on this device see too. Each caller has its own `slot`. */
void *shared_state(unsigned slot);

/* A process, and the file that holds its buffers. */
struct owner {
   pid_t pid;
   ino_t file;
};

struct owner this_owner(void);
bool owner_is_alive(struct owner owner);

/* Whether this process keeps the owner's file open, and so its buffers, VMID and pstate. */
bool owner_is_kept(struct owner owner);

/* kernel.c */
bool kernel_is_profiling(void);
bool kernel_has_vmid(void);

/* The CPU's view of GPU memory. Fails unless it is mapped, and resident in the running job. */
void *gpu_memory(uint64_t address, uint64_t size);

/* jobs.c. Job 0 is always done. */
struct job {
   struct job *next;
   uint64_t number;
   uint32_t context, type, ring;
   struct drm_amdgpu_cs_chunk_ib buffers[MAX_IBS];
   unsigned buffer_count;
   uint32_t *listed; /* handles */
   unsigned listed_count;
   uint64_t dependencies[MAX_DEPENDENCIES];
   unsigned dependency_count;
   uint64_t *user_fence;
};

extern _Thread_local const struct job *running_job;

void job_depend(struct job *job, uint64_t number);
uint64_t job_submit(struct job *job); /* takes it, and returns its number */
void job_destroy(struct job *job);
bool job_lists(const struct job *job, uint32_t handle);
void jobs_wait_for_buffer(uint32_t handle); /* as the kernel puts off unmapping it */
int job_wait(union drm_amdgpu_wait_cs *request);
void job_spend(unsigned microseconds);
void jobs_finish(void); /* as the kernel does when a process exits; takes the lock */

/* processor.c */
bool processor_accepts(const struct job *job);
void processor_run(const struct job *job);

/* stall.c. It lets go of the lock meanwhile. */
void stall_if_asked(unsigned long request, const void *argument);

/* tokens.c */
struct pipe {
   unsigned me, pipe; /* micro engine 0 is the graphics queue */
};

struct tokens {
   uint8_t *data;
   uint64_t capacity; /* bytes */
   uint64_t nibbles;  /* those that did not fit too */
   uint32_t traced_unit, token_mask;
   uint64_t first_tick, cycles;
};

/* Engines see a packet at the same time, however long the host takes to get round them. */
void tokens_read_clock(void);

void tokens_start(struct tokens *out);
void tokens_register(struct tokens *out, struct pipe from, uint32_t reg, uint32_t value);
void tokens_event(struct tokens *out, struct pipe from, unsigned type);
void tokens_launch(struct tokens *out, struct pipe from, uint32_t initiator);
void tokens_waves(struct tokens *out, struct pipe from, uint64_t count);
void tokens_finish(struct tokens *out);

/* How long that many waves take, and the time that the stream has reached. */
uint64_t tokens_cycles_of(uint64_t waves);
uint64_t tokens_tick(const struct tokens *out);

/* trace.c: the thread-trace hardware. */
enum route {
   BY_SET_PACKET,
   BY_SET_PACKET_UNFILTERED,
   BY_COPY_TO_REGISTER,
   BY_COPY_TO_PERF
};

void trace_write(uint32_t reg, uint32_t value, enum route route, struct pipe from);
uint32_t trace_read(uint32_t reg);
void trace_event(unsigned type, struct pipe from);

/* Workgroups go to the live engines in turn. A draw has no initiator. */
void trace_work(struct pipe from, uint32_t initiator, uint64_t groups, unsigned waves_per_group);
bool trace_is_armed(void);
bool trace_is_started(void);
void trace_check_resident(void);
void trace_check_unmap(uint64_t address, uint64_t size);
void trace_check_off(const char *when);
void trace_check_exit(void);

/* counters.c: the sampler beside it, to which trace.c passes everything on. */
void counters_write(uint32_t reg, uint32_t value, enum route route, struct pipe from);
void counters_event(unsigned type, struct pipe from);
void counters_work(struct pipe from, uint64_t groups, uint64_t cycles, uint64_t end_tick);
void counters_check_paused(void);
void counters_check_resident(void);
void counters_check_unmap(uint64_t address, uint64_t size);
void counters_check_off(const char *when);
