/* SPDX-License-Identifier: MIT */

/* Who writes, and when: the collector's thread, or one of the program's in its place. */
#pragma once

#include "trace/file.h"

/* Starts the sequence. Both must last. */
void gt_collector_init(struct gt_file *file, const struct gt_options *options);

/* Without a collector at work, nobody else will write what this thread has just left. */
void gt_collector_flush_if_absent(void);

/* At exit. No driver is called after the first, and the second gives up on unfinished work. */
void gt_collector_stop(void);
void gt_collector_finish(void);

/* Around fork(), so that the child inherits no lock that the collector held, in us or a driver. */
void gt_collector_pause(void);
void gt_collector_resume(void);
void gt_collector_forget(void);
