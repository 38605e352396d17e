/* SPDX-License-Identifier: MIT */

/* How one process spent its time, on the host and on the GPU: what findings and frames go by. */
#pragma once

#include "analysis/busy.h"
#include "analysis/tally.h"
#include "formats/trace/excerpt.h"
#include "formats/trace/reader.h"
#include "trace/activity.h"
#include "trace/ledger.h"

struct thread_conduct;

/* All zeroes, and then conduct_set_limits(). */
struct conduct {
   struct ledger ledger;
   struct busy host[LEDGER_HOST_ENTRIES]; /* kept only where there may be frames */
   bool uses_vulkan;

   struct gt_time_range life; /* of its calls, frames and work; all zeroes before the first */
   uint64_t first_launch;     /* when its first work that is no transfer started, or 0 */
   uint64_t steady_from;      /* when its start-up was over */

   uint64_t compile_count, longest_compile_start, longest_compile_ns;

   struct tally threads;
   struct thread_conduct *latest_thread;
};

/* The later a process comes in its trace, the less memory it gets. */
void conduct_set_limits(struct conduct *conduct, uint32_t process_index);

/* `time` is the part of the event that counts, and is not empty unless the event is. */
void conduct_add_call(struct conduct *conduct, const struct gt_read_span *call, enum call_role role,
                      struct gt_time_range time);
void conduct_add_slice(struct conduct *conduct, const struct gt_read_slice *slice,
                       struct gt_time_range time);
void conduct_widen(struct conduct *conduct, struct gt_time_range time);

/* After the last event, and after its frames and first uses are settled. */
void conduct_settle(struct conduct *conduct);

void conduct_finish(struct conduct *conduct);

/* The first execution of a name in a process, beside the later ones of the same size. */
struct first_use {
   struct conduct *conduct; /* NULL before the first */
   struct gt_read_launch launch;
   uint64_t start, duration, delay;
   uint64_t later_count, later_total, later_max, later_delay;
};

/* `idle_since` is when the process last had work running before this slice, or 0. */
void first_use_add(struct first_use *use, struct conduct *conduct,
                   const struct gt_read_slice *slice, const struct gt_read_launch *launch,
                   uint64_t idle_since);

/* Books it, and starts afresh. Returns by how much the first execution was too long. */
uint64_t first_use_settle(struct first_use *use, enum gt_stage stage);
