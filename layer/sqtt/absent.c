/* SPDX-License-Identifier: MIT */

/*
 * Stands for this folder in a build without AMD support. No device gets a
 * `sqtt`, so the layer reaches only the functions that accept NULL.
 */
#include "sqtt/marks.h"
#include "sqtt/sqtt.h"
#include "trace/schema.h"
#include "util/text.h"

#define REFUSAL GT_NO_CAPTURE "this build has no AMD support"

void
sqtt_create(struct device *device, const VkDeviceCreateInfo *info)
{
   gt_message(REFUSAL);
   gt_record_note(REFUSAL);
}

struct sqtt_turn
sqtt_before_submit(struct sqtt *sqtt, struct queue *queue, uint64_t submission)
{
   return (struct sqtt_turn){0};
}

bool
sqtt_plan(struct execution *execution, struct queue *queue)
{
   return false;
}

bool
sqtt_has_results(const struct execution *execution)
{
   return false;
}

void *
sqtt_allocate(struct sqtt *sqtt, uint64_t size, uint64_t *address)
{
   return NULL;
}

/* clang-format off */
void sqtt_destroy(struct sqtt *sqtt) {}
void sqtt_follow_labels(struct sqtt *sqtt, struct queue *queue, VkCommandBuffer commands) {}
void sqtt_after_submit(struct sqtt *sqtt, struct queue *queue, const struct sqtt_turn *turn,
                       VkResult result) {}
void sqtt_before_present(struct sqtt *sqtt, struct queue *queue) {}
void sqtt_queue_label(struct sqtt *sqtt, struct queue *queue, const char *text) {}
void sqtt_stop_if_due(struct sqtt *sqtt, struct queue *queue) {}
void sqtt_finish_captures(struct sqtt *sqtt) {}
void sqtt_consume(struct execution *execution) {}
void sqtt_poll(struct sqtt *sqtt, enum gt_poll mode) {}
void sqtt_pick_captures(struct sqtt *sqtt) {}
void sqtt_note_execution(struct sqtt *sqtt, struct queue *queue,
                         const struct execution *execution) {}
void sqtt_write_captures(struct sqtt *sqtt) {}
void marks_begin(struct command_buffer *buffer) {}
void marks_destroy(struct marks *marks) {}
/* clang-format on */
