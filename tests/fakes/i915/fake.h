/* SPDX-License-Identifier: MIT */

/*
 * A fake i915 kernel device, preloaded under the real ANV or HasVK.
 *
 * Its command streamer follows batches, and carries out register loads and
 * stores, memory writes, and PIPE_CONTROL's post-sync writes. It runs ahead of
 * the shaders until something stalls it. No shader runs, but a workgroup takes
 * 10 us. It ends the process with status 99 on a command that it does not know,
 * and on an address outside the buffers that the batch lists.
 *
 *   FAKE_I915       bdw, skl or tgl; without it there is no device
 *   FAKE_I915_LOG   a file that gets a line for each batch: T for a timestamp that the streamer
 *                   reads, t for one after the pipe, s for a stall, D for a dispatch
 *
 * Its 36-bit counter wraps 300 ms after the process starts. A batch is done when its ioctl returns.
 */
#pragma once

#include "../drm/node.h"

#define TIMESTAMP_REGISTER 0x2358

uint64_t host_time(void);
uint64_t counter_at(uint64_t ns);

/* The CPU's view of GPU memory. Fails unless the running batch lists it. */
uint32_t *gpu_memory(uint64_t address, uint64_t size);

/* Returns the time at which the batch is done. */
uint64_t streamer_run(uint64_t address);
