/* SPDX-License-Identifier: MIT */

/* How many cores a software driver had for its work: its CPU time over the time of that work. */
#pragma once

#include "analysis/costs.h"
#include "analysis/tally.h"
#include "formats/trace/reader.h"

/* All zeroes is a fresh one. */
struct core_meter {
   struct tally processes, names;
};

void core_meter_add_slice(struct core_meter *meter, const struct gt_read_slice *slice);

/* Of the period that a `gputap.cpu` instant ends. All zeroes if that one says nothing. */
struct core_use core_meter_read(struct core_meter *meter, const struct gt_read_instant *instant);

void core_meter_finish(struct core_meter *meter);
