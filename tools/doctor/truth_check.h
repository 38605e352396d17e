/* SPDX-License-Identifier: MIT */
#pragma once

/* `gputap doctor --truth`. The layers must be enabled. Returns the exit status. */
int run_truth_check(void);
