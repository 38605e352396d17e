/* SPDX-License-Identifier: MIT */

/*
 * Puts a device's timestamps on the trace's clock: with calibrated timestamps
 * where the driver has them, and otherwise by fitting a line through the
 * host's times around each batch. The program's batches give wide brackets, so
 * empty ones are added: at the start, and on a spare queue if there is one.
 * Collector only, after init.
 */
#pragma once

#include <pthread.h>

#include "clock/map.h"

struct device;
struct execution;
struct queue;

struct device_clock {
   const char *method;
   bool is_calibrated;
   bool knows_monotonic;
   uint64_t last_calibration;

   /* Held while probing. vkDeviceWaitIdle needs every queue to itself, ours too. */
   pthread_mutex_t private_queues;

   /*
    * One for each queue family. Families may differ in valid bits, and only
    * the calibration extension promises that they share a counter.
    */
   struct gt_clock_map *maps;
};

/* Call it before the program has a queue. */
void device_clock_init(struct device *device);

/* Takes a new reading if there are times to convert, or the last one is getting old. */
void device_clock_calibrate(struct device *device, bool needed_now);

/* Learns from an execution that has results. */
void device_clock_observe(struct queue *queue, const struct execution *execution);
