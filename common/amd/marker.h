/* SPDX-License-Identifier: MIT */

/*
 * RGP's markers: runs of user-data dwords that say, inside a thread trace,
 * what the API was asked to do. They have no framing, so one that is cut short
 * spoils all that follow. Each function appends one to a stream.
 */
#pragma once

#include "amd/pm4.h"

/* Longer labels are cut. */
#define AMD_MAX_LABEL 512

/* The stream must have this much room. */
#define AMD_MAX_MARKER_DWORDS (2 * (2 + AMD_MAX_LABEL / 4))

enum amd_barrier_reason {
   AMD_BARRIER_PIPELINE = 1,
   AMD_BARRIER_WAIT_EVENTS = 3,
};

enum amd_label_kind {
   AMD_LABEL_INSERT,
   AMD_LABEL_POP,
   AMD_LABEL_PUSH,
};

/* The id by which markers and queue timings name the nth command buffer. */
static inline uint32_t
amd_command_buffer_id(uint32_t number)
{
   return (number & 0x7ffff) << 1;
}

void amd_mark_buffer_start(struct pm4 *pm4, uint32_t buffer, uint64_t device, uint32_t family,
                           uint32_t queue_flags);
void amd_mark_buffer_end(struct pm4 *pm4, uint32_t buffer, uint64_t device);

/* The begin or the end of an API call. Calls and events are numbered differently. */
void amd_mark_call(struct pm4 *pm4, uint32_t call, bool is_end);

/* Before a draw, dispatch or transfer. `grid` is three counts of workgroups, or NULL. */
void amd_mark_event(struct pm4 *pm4, uint32_t buffer, uint32_t event, uint32_t number,
                    const uint32_t *grid);

/* The end has a bit for each kind of flush. Those are the driver's secret, and stay clear. */
void amd_mark_barrier_start(struct pm4 *pm4, uint32_t buffer, enum amd_barrier_reason reason);
void amd_mark_barrier_end(struct pm4 *pm4, uint32_t buffer);

void amd_mark_bind(struct pm4 *pm4, uint32_t buffer, bool is_compute, uint64_t pipeline_hash);

/* A pop has no text. */
void amd_mark_label(struct pm4 *pm4, enum amd_label_kind kind, const char *text);
