/* SPDX-License-Identifier: MIT */

/*
 * An AMD GPU as libdrm_amdgpu offers it, beside whichever driver is using it.
 * libdrm hands both the same device, so they share one address space.
 *
 * Thread safe, except init and finish. Functions that return an int give 0 or a negative errno.
 */
#pragma once

#include <amdgpu.h>

#include "amd/pm4.h"

struct amd_gpu {
   int fd;
   amdgpu_device_handle device;
   amdgpu_context_handle context;
   bool owns_vmid;
   uint32_t family, revision;
   uint64_t high_addresses; /* where that range starts */

   struct amd_chip chip; /* `model` is NULL for an unknown one */
};

/* Call amd_gpu_finish() even if this fails. */
int amd_gpu_init(struct amd_gpu *gpu, const char *render_node);

/* Gives back the VMID and the pstate. */
void amd_gpu_finish(struct amd_gpu *gpu);

/* Asks for the peak pstate. It covers the device, and ends with its one owner. */
int amd_gpu_take_pstate(struct amd_gpu *gpu);

/*
 * The name of the profiling pstate, whoever set it, or NULL. Outside one, a
 * thread trace hangs some chips, and GFX11 gates its clock.
 */
const char *amd_gpu_profiling_pstate(struct amd_gpu *gpu);

/* The clock that timestamps come from. */
int amd_gpu_read_clock(struct amd_gpu *gpu, uint64_t *ticks);

/* Keeps other processes' waves out of the trace, and our VMID from changing under it. */
int amd_gpu_reserve_vmid(struct amd_gpu *gpu);

/* Whether somebody has allocated this address through the same libdrm device. */
bool amd_gpu_address_is_taken(struct amd_gpu *gpu, uint64_t address);

/* Zeroed, mapped for both sides, and resident in every submission of the process. */
struct amd_buffer {
   amdgpu_bo_handle bo;
   amdgpu_va_handle range;
   uint64_t size, address;
   bool is_bound;
   void *data;
};

/*
 * Call amd_buffer_finish() even if this fails. `heap` is an AMDGPU_GEM_DOMAIN_*.
 * The GPU does not cache system memory, so the CPU sees its writes in order.
 */
int amd_buffer_init(struct amd_buffer *buffer, struct amd_gpu *gpu, uint64_t size, uint32_t heap);
void amd_buffer_finish(struct amd_buffer *buffer);

/* Where mmap() on the device's file finds the buffer. */
int amd_buffer_file_offset(const struct amd_buffer *buffer, struct amd_gpu *gpu, uint64_t *offset);

/* Runs a padded stream from `buffer` on our own context, and waits for it. */
int amd_gpu_run(struct amd_gpu *gpu, const struct pm4 *pm4, struct amd_buffer *buffer);
