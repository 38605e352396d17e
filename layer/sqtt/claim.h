/* SPDX-License-Identifier: MIT */

/*
 * The process's hold on a GPU. The pstate has one owner and the VMID belongs to
 * the address space, so all devices on one GPU share it, and the last lets go.
 *
 * Thread safe. What fails says why on stderr.
 */
#pragma once

#include <sys/types.h>

#include "amd/rescue.h"
#include "amd/rgp.h"
#include "trace/trace.h"
#include "util/text.h"

#define REFUSE(...) (GT_REMARK(GT_NO_CAPTURE __VA_ARGS__), false)

struct claim {
   struct amd_gpu gpu;
   struct amd_progress *progress;
   uint64_t progress_address, scratch_address;

   /* Private. */
   struct claim *next;
   unsigned references;
   pid_t process;
   struct amd_ward ward;
   struct amd_buffer page, disarm_commands;
   int guardian;
   const void *holder;
};

/* NULL if the GPU is out of reach or not one that we can trace. */
struct claim *claim_open(int64_t render_minor);

/* Accepts NULL. */
void claim_close(struct claim *claim);

/* Pins the pstate and reserves the VMID, and puts both in the care of `gputap record`. */
bool claim_take(struct claim *claim);

/* The right to arm the hardware, against other devices and processes. Its holder may ask again. */
bool claim_lock(struct claim *claim, const void *holder);
void claim_unlock(struct claim *claim, const void *holder);

/* Needs the lock. Switches the trace off, with no help from the driver. */
bool claim_disarm(struct claim *claim);

/* Both are 0 if the kernel does not answer. */
struct amd_clock_pair claim_read_clocks(struct claim *claim);
