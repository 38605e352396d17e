/* SPDX-License-Identifier: MIT */

/*
 * gputap-probe-API NUMBER FILE [dispatch | truth GROUPS]
 *
 * Does a little work on one device, for doctor. FILE gets three lines first:
 * the device's PCI vendor in hexadecimal, its name, and what it says of its timestamps.
 */
#pragma once

#include <stdbool.h>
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

/*
 * With "truth", either probe times a heavy kernel of GROUPS workgroups, and a light
 * one. For 0 it picks a number that suits the device. It ends with TRUTH_ROUNDS
 * rounds of each kernel alone, heavy first, and then of these pairs.
 */
#define TRUTH_ROUNDS 5
#define TRUTH_RATIO 64
#define TRUTH_TINY_KERNELS 1000

static const struct truth_pair {
   bool heavy_first, has_barrier;
} truth_pairs[] = {{true, true}, {true, false}, {false, true}, {false, false}};

/* FILE then gains a line with these numbers. Times are the host's least, in nanoseconds. */
enum truth_figure {
   TRUTH_GROUPS,
   TRUTH_HEAVY, /* alone, less the time that a tiny kernel takes */
   TRUTH_LIGHT,
   TRUTH_PAIRS, /* all of them */
   TRUTH_TINY,  /* all of them, in one submit */
   TRUTH_FIGURES,
};
