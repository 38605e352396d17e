/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/trace.h"

void gt_losses_init(void);

/* Writes what was lost since the last call. Collector only. */
void gt_losses_collect(void);

/* How many lost events are waiting for room in the writer. */
uint64_t gt_losses_pending(void);

/* The key is for scripts and never changes. The text completes "left out of the trace: ". */
struct gt_loss_reason {
   const char *key, *text;
};

extern const struct gt_loss_reason gt_loss_reasons[GT_LOSS_COUNT];
