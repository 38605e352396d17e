/* SPDX-License-Identifier: MIT */
#pragma once

#include "trace/trace.h"

void gt_losses_init(void);

/* How many lost events are not yet in the trace: of one kind, and of all. */
bool gt_losses_have_happened(void);
uint64_t gt_loss_pending(enum gt_loss loss);
uint64_t gt_losses_pending(void);

/* The first of these, for the caller to write. */
uint64_t gt_loss_take(enum gt_loss loss);

/* On stderr, once for each kind. Collector only. */
void gt_loss_report(enum gt_loss loss);

/* The key is for scripts and never changes. The text completes "left out of the trace: ". */
struct gt_loss_reason {
   const char *key, *text;
};

extern const struct gt_loss_reason gt_loss_reasons[GT_LOSS_COUNT];
