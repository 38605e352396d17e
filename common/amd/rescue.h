/* SPDX-License-Identifier: MIT */

/*
 * Switching off a thread trace whose owner cannot, with no help from a driver.
 *
 * Every start and stop has a serial number, odd for a start, and writes it to a
 * page as its last step. So whoever can see that page knows if the hardware is
 * armed, and if a stream is still queued that a rescue must not overtake.
 *
 * A process that is killed runs no code. So it hands the page and the device's
 * file to a guardian beforehand, which is `gputap record`. While that file is
 * open, the kernel keeps the trace buffer, the VMID and the pstate.
 */
#pragma once

#include <stdatomic.h>

#include "amd/kernel.h"

#define AMD_PATIENCE (5 * GT_SECOND)

struct amd_progress {
   atomic_uint reached;   /* written by the GPU */
   atomic_uint submitted; /* by the CPU, just before it hands a stream over */
   atomic_uint queue;     /* an amd_queue: where that was */
};

static inline bool
amd_progress_may_be_armed(const struct amd_progress *progress)
{
   return progress->submitted % 2 || progress->reached < progress->submitted;
}

/* False if the GPU did not get as far as `submitted` in time. */
bool amd_progress_wait(const struct amd_progress *progress);

/*
 * Runs the disarm stream on our own context, and says so if that fails. Like
 * any job, it ends by writing the caches back. `commands` is a page to use.
 */
bool amd_disarm(struct amd_gpu *gpu, enum amd_queue queue, struct amd_buffer *commands);

/* What the guardian gets, with two descriptors: the device's file, and the process. */
struct amd_ward {
   char render_node[64];
   uint64_t progress_offset; /* in the device's file */
};

/* The guardian's end: a listening socket in a private folder, or -1. */
int amd_guardian_listen(const char *folder);

/* Returns the connection, which the ward closes when it has tidied up itself; or -1. */
int amd_guardian_enlist(const char *folder, const struct amd_ward *ward, int device_fd);

/* False if the connection brings no whole request. */
bool amd_guardian_receive(int connection, struct amd_ward *ward, int *device_fd, int *process_fd);
