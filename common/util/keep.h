/* SPDX-License-Identifier: MIT */

/*
 * The flight recorder, as far as the layers and `record` must agree on it.
 *
 * A process begins a new segment every 0.6 of the time to keep. Each segment also
 * starts a new copy of the file, and every block goes to all copies. When a fourth
 * would start, the second oldest is renamed over the oldest.
 *
 * So the file is at all times a whole trace of the last two or three segments, 1.2
 * to 1.8 of the time to keep, and no data is ever moved.
 */
#pragma once

#include <sys/types.h>

#include "clock/host.h"
#include "util/macros.h"
#include "util/options.h"

#define GT_COPIES 3

#define GT_LAST_SNAPSHOT "that is the last snapshot; --snapshot-limit allows more"

static inline uint64_t
gt_segment_length(const struct gt_options *options)
{
   return options->keep_last_ns / 5 * 3;
}

/* How long after its trigger a snapshot is saved, so that it shows what came next. */
static inline uint64_t
gt_snapshot_lag(const struct gt_options *options)
{
   return MIN2(options->keep_last_ns / 4, 250 * GT_MS);
}

/* Of the copy in this slot, while it is not the oldest. `pid` is 0 among the parts. */
void gt_copy_path(char out[PATH_MAX], const char *path, unsigned slot, pid_t pid);

/* The first name for a snapshot of this trace that is free. */
void gt_snapshot_path(char out[PATH_MAX], const char *path);

/* The length of a path without its extension. */
int gt_path_stem(const char *path);
