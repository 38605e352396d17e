/* SPDX-License-Identifier: MIT */

/*
 * Thread traces for a device on RADV.
 *
 * A command buffer only gains markers while it is recorded, so all of them are
 * marked, from the device's creation on (marks.h). The draws among them show
 * where each pipeline's code lies, and its first submit copies that out (code.h).
 *
 * Vulkan's timestamps make RADV drain the GPU, so every batch is timed by raw
 * packets instead (batch.c). That leaves nothing to get out of a capture's way.
 *
 * When the trigger fires (trigger.h), a start goes at the front of one of the
 * program's submits. The stop goes at the end of one, or into a submit of its
 * own, on the same queue. Each runs once, and a stop only ever follows a start
 * that the driver took (capture.c). The collector then writes the file (output.c).
 *
 * Thread safe. Where there is a `queue`, the caller has it to itself.
 */
#pragma once

#include "execution.h"

/*
 * Sets device->sqtt, or says why this device cannot capture. Call it before the
 * program has a queue or a function of the device.
 */
void sqtt_create(struct device *device, const VkDeviceCreateInfo *info);

/* After the last poll. Accepts NULL. */
void sqtt_destroy(struct sqtt *sqtt);

/* Around a submit, in this order. */
void sqtt_follow_labels(struct sqtt *sqtt, struct queue *queue, VkCommandBuffer commands);
struct sqtt_turn sqtt_before_submit(struct sqtt *sqtt, struct queue *queue, uint64_t submission);
void sqtt_after_submit(struct sqtt *sqtt, struct queue *queue, const struct sqtt_turn *turn,
                       VkResult result);

void sqtt_before_present(struct sqtt *sqtt, struct queue *queue);

/* `text` is NULL for the end of one. */
void sqtt_queue_label(struct sqtt *sqtt, struct queue *queue, const char *text);

/* Submits the stop if a capture runs on this queue and its range ended on another. */
void sqtt_stop_if_due(struct sqtt *sqtt, struct queue *queue);

/* Stops a running capture and waits for it. The caller has every queue to itself. */
void sqtt_finish_captures(struct sqtt *sqtt);

/* Executions on a graphics or compute queue. The first stands for execution_plan_queries(). */
bool sqtt_plan(struct execution *execution, struct queue *queue);
bool sqtt_has_results(const struct execution *execution);
void sqtt_consume(struct execution *execution);

/* Memory that raw packets can write to in any job, until sqtt_destroy(). NULL on failure. */
void *sqtt_allocate(struct sqtt *sqtt, uint64_t size, uint64_t *address);

/* Thread safe. GT_POLL_LAST leaves the hardware disarmed, and may wait seconds for that. */
void sqtt_poll(struct sqtt *sqtt, enum gt_poll mode);

/* Collector only, and in this order. */
void sqtt_pick_captures(struct sqtt *sqtt);
void sqtt_note_execution(struct sqtt *sqtt, struct queue *queue, const struct execution *execution);
void sqtt_write_captures(struct sqtt *sqtt);
