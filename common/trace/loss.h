/* SPDX-License-Identifier: MIT */
#pragma once

void gt_losses_init(void);

/* Writes what was lost since the last call. Collector only. */
void gt_losses_collect(void);
