/* SPDX-License-Identifier: MIT */

/*
 * A software driver works on the CPU's threads, and the scheduler decides how many cores they get.
 * Their CPU time lets `diff` tell work that has grown from work that had fewer cores.
 */
#pragma once

#include <stdbool.h>

/* Follows the slices that were written so far, if it is time again. Collector only. */
void gt_write_cpu_time(bool is_last);
