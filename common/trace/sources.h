/* SPDX-License-Identifier: MIT */

/* The list of sources. Its lock is not held while one of them is visited. Thread safe. */
#pragma once

#include "trace/trace.h"

void gt_sources_visit(void (*visit)(struct gt_source *source, enum gt_poll mode),
                      enum gt_poll mode);

/* Waits for those who are visiting it. False if it was not listed. */
bool gt_sources_unlist(struct gt_source *source);

/* In a forked child. */
void gt_sources_forget(void);
