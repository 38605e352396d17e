/* SPDX-License-Identifier: MIT */

/*
 * --snapshot-on. A process notices the trigger. Under `record` that saves the snapshot,
 * from all processes; otherwise the file gets a second name. Thread safe.
 */
#pragma once

#include "trace/file.h"
#include "util/macros.h"

void gt_snapshots_init(const struct gt_options *options, const struct gt_file *file);

/* The text completes "a snapshot, because ". Does nothing while one is on its way. */
void gt_snapshot_ask(const char *format, ...) GT_PRINTF(1, 2);

/* Looks at the trigger file, and saves what is due. May wait for the disk. */
void gt_snapshots_poll(bool is_last);
