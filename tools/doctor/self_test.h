/* SPDX-License-Identifier: MIT */
#pragma once

/* doctor --sqtt. The layers must be enabled. Returns the exit status. */
int run_self_test(void);
