/* SPDX-License-Identifier: MIT */

/* The part of the "truth" run that is the same in both APIs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kernel: each of a workgroup's threads does `spin` rounds of arithmetic. */
#define TRUTH_GROUP_SIZE 64

struct truth_launch {
   uint32_t grid[2];
   uint32_t spin;
};

/* Sends the launches together, and waits for them. */
typedef bool truth_runner(void *device, const struct truth_launch *launches, unsigned count,
                          bool has_barriers);

/* Appends the figures to the file. */
bool truth_measure(truth_runner *run, void *device, uint32_t heavy_groups, const char *path);
