/* SPDX-License-Identifier: MIT */

/*
 * Puts a device's timestamps on the trace's clock: with calibrated timestamps
 * where the driver has them, and otherwise by fitting a line through the
 * host's times around each batch. The program's batches give wide brackets, so
 * empty ones are added: at the start, and on a spare queue if there is one.
 *
 * Neither is taken on trust. Calibrated timestamps give way to the fit if work
 * falls outside the host's times around it, and a counter may stand still.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "clock/map.h"

struct vulkan_device;
struct execution;
struct vulkan_queue;

/*
 * Families may differ in valid bits, and only the calibration extension promises
 * that they share a counter.
 */
struct family_clock {
   struct gt_clock_map map;
   uint64_t last_ticks, first_seen; /* the latest reading, and when it was first seen, or 0 */
};

struct device_clock {
   atomic_bool is_calibrated;
   bool knows_monotonic;
   _Atomic uint64_t last_calibration;
   atomic_bool was_used; /* since then */

   /* For the rest, and the queues' maps. Never held across a driver's call. */
   pthread_mutex_t lock;
   unsigned patience; /* how many more batches in a row may disagree with the calibration */
   bool is_described;

   /* Held while probing. vkDeviceWaitIdle needs every queue to itself, ours too. */
   pthread_mutex_t private_queues;

   struct family_clock *families;
};

/* False when memory is short. Finish it either way. */
bool device_clock_init(struct vulkan_device *device);
void device_clock_finish(struct vulkan_device *device);

/* The rest need the lock. */

/* Learns from a calibrated timestamp. */
void device_clock_calibrate(struct vulkan_device *device, struct gt_clock_sample sample);

/* Learns from what the queues are about to replay. */
void device_clock_update(struct vulkan_device *device, bool has_times);

/* Fits to an execution that has results, or takes them away if they are no times. */
void device_clock_observe(struct vulkan_queue *queue, struct execution *execution);

/* Writes the device, with the method and error of this queue's clock. */
void device_clock_describe(const struct vulkan_queue *queue);

/* After a replay, whose conversions may have shown that error to be larger. */
void device_clock_restate(const struct vulkan_queue *queue);
