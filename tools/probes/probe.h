/* SPDX-License-Identifier: MIT */

/*
 * gputap-probe-API NUMBER FILE [dispatch]
 *
 * Does a little work on one device, for doctor. FILE gets three lines first:
 * the device's PCI vendor in hexadecimal, its name, and what it says of its timestamps.
 */
#pragma once

#include <stdint.h>

#define PROBE_FAILED 1
#define PROBE_NO_DEVICE 3

/* With "dispatch", the Vulkan probe runs these in its one submit. A workgroup is one wave. */
#define PROBE_PIPELINE "self-test"

static const struct probe_dispatch {
   const char *label;
   uint32_t grid[3];
} probe_dispatches[] = {
   {"first grid", {16, 4, 2}},
   {"second grid", {33, 1, 1}},
};
