/* SPDX-License-Identifier: MIT */

/* One boot of one machine. Its traces share a clock, which only the wall clock ties to others. */
#pragma once

#include "formats/trace/reader.h"

/* All zeroes is a boot of which nothing is known. */
struct gt_boot {
   uint64_t monotonic, boottime, realtime; /* at one moment */
   char id[48];                            /* the kernel's; or empty */
};

void gt_boot_read_clocks(struct gt_boot *boot, struct pb_message snapshot);

/* Takes the id from a GT_EVENT_MACHINE. */
void gt_boot_read_id(struct gt_boot *boot, const struct gt_read_instant *machine);

/* The boot that we are running in. */
struct gt_boot gt_boot_here(void);

/* By their ids, or else by the time of booting. False if neither can be compared. */
bool gt_boot_is_same(const struct gt_boot *a, const struct gt_boot *b);

/* What to add, modulo 2^64, to a time of `from` to get that of `to`. 0 without both wall clocks. */
uint64_t gt_boot_shift(const struct gt_boot *from, const struct gt_boot *to);
