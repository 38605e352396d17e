/* SPDX-License-Identifier: MIT */

/*
 * A Vulkan layer, just above lavapipe, that stands in for the awkward parts of
 * real GPUs. lavapipe's 64-bit nanoseconds would hide every conversion bug.
 *
 * - A 36-bit counter of 52.083 ns that runs 100 ppm fast, and wraps 400 ms
 *   after the device is created.
 * - Three families: two protected-capable graphics queues, a transfer queue,
 *   and a compute queue with no timestamps.
 * - Some commands that lavapipe lacks.
 *
 * FAKE_SKEW lists more, with commas: no-calibration, no-host-reset, no-host-import,
 * refuse-extensions, lose-device (in the second submit that has a dispatch),
 * pose-as-radv (with command buffers that hold no PM4), pose-as-turnip,
 * wrong-calibration (a second off), late-wrong-calibration (after the wrap),
 * no-results (work completes, and no query does), stopped-counter, stopped-queries,
 * khr-calibration (in place of the EXT), device-fault,
 * pipelined (see pipeline.c for more).
 *
 * With change-markers it sits above RADV instead, and does just one thing: once
 * descriptors have been bound, buffer markers write another value.
 *
 * FAKE_SKEW_LOG gets "batch" lines, with a letter for each command of
 * interest, and "time" lines with the true time of each timestamp in the program's buffers.
 * It ends the process with status 99 on what validation 1.3.239 lets through.
 *
 * Its queues are internally synchronised, and a submit returns when its work is done.
 */
#pragma once

#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <stdio.h>
#include <vulkan/vk_layer.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

struct hook {
   const char *name;
   PFN_vkVoidFunction function;
};

#define HOOK(name)                                                                                 \
   {                                                                                               \
      "vk" #name, (PFN_vkVoidFunction)name                                                         \
   }

/* Both end with an empty hook. */
extern const struct hook physical_hooks[], device_hooks[];

/* The next layer's function: one that is hooked, or one of the few that layer.c adds. */
PFN_vkVoidFunction below(const void *handle, const char *name);
#define BELOW(handle, name) ((PFN_vk##name)below(handle, "vk" #name))

extern bool has_fault_feature;

bool has_option(const char *name);
_Noreturn void fail(const char *what);

void check_newer_structure(const void *chain);
void device_created(VkDevice device);

/* A command of interest. */
struct step {
   char letter;
   uint32_t count; /* of workgroups or queries */
   uint64_t *queries, *copy;
};

/* Nanoseconds at which each is next free. */
struct pipeline {
   uint64_t processor, shaders;
   bool has_barrier;
};

void pipeline_run(struct pipeline *pipeline, const struct step *step);
void pipeline_drain(const struct pipeline *pipeline);
