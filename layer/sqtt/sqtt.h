/* SPDX-License-Identifier: MIT */

/*
 * One thread-trace capture for a device on RADV.
 *
 * The start and the stop are command buffers of ours, built when the device is
 * created. The start goes at the front of one of the program's submits. The
 * stop goes at the end of one, or into a submit of its own, on the same queue.
 * Each runs once, and a stop only ever follows a start that the driver took.
 *
 * Thread safe. Where there is a `queue`, the caller has it to itself.
 */
#pragma once

#include "device.h"

/* What one submit is to carry, and then what it did carry. */
struct sqtt_turn {
   VkCommandBuffer start, stop;
   bool capturing; /* add nothing else to this submit */

   bool started, stopped;
};

/* NULL, after saying why, if this device cannot capture. Call it before the program has a queue. */
struct sqtt *sqtt_create(struct device *device, const VkDeviceCreateInfo *info);

/* After sqtt_finish_capture(). Accepts NULL. */
void sqtt_destroy(struct sqtt *sqtt);

struct sqtt_turn sqtt_before_submit(struct sqtt *sqtt, struct queue *queue, uint64_t submission);
void sqtt_after_submit(struct sqtt *sqtt, struct queue *queue, const struct sqtt_turn *turn,
                       VkResult result);
void sqtt_before_present(struct sqtt *sqtt, struct queue *queue);

/* Submits the stop if the capture runs on this queue and its range ended on another. */
void sqtt_stop_if_due(struct sqtt *sqtt, struct queue *queue);

/* Stops a running capture and waits for it. The caller has every queue to itself. */
void sqtt_finish_capture(struct sqtt *sqtt);

/* Writes the file once the stop has run. GT_POLL_LAST leaves the hardware disarmed. */
void sqtt_poll(struct sqtt *sqtt, enum gt_poll mode);
