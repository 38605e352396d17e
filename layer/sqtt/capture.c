/* SPDX-License-Identifier: MIT */

/* When a capture starts and stops, and how the hardware is left. */
#include <inttypes.h>

#include "sqtt/marks.h"
#include "sqtt/private.h"
#include "util/patience.h"

#define foreach_capture(capture, sqtt)                                                             \
   for (struct capture *capture = (sqtt)->captures; (capture) < (sqtt)->captures + MAX_CAPTURES;   \
        (capture)++)

void
sqtt_follow_labels(struct vulkan_queue *queue, VkCommandBuffer commands)
{
   const struct marks *marks = marks_in(command_buffer_of(commands)->recording);
   struct label_watch *watch = &sqtt_queue_of(queue)->labels;

   if (marks) {
      gt_array_foreach(step, &marks->label_steps)
         label_watch_step(watch, &watch->in_buffers, *step);
   }
}

/* Everything below needs the lock, or takes it. */

static struct capture *
find(struct sqtt *sqtt, enum capture_state state)
{
   foreach_capture(capture, sqtt) {
      if (capture->state == state)
         return capture;
   }
   return NULL;
}

/* Moves a capture to a state in which the hardware is done with it. */
static void
retire(struct sqtt *sqtt, struct capture *capture, enum capture_state state)
{
   capture->state = state;
   if (sqtt->running == capture)
      sqtt->running = NULL;
   if (!sqtt->running && !sqtt->is_disarming && !find(sqtt, CAPTURE_STOPPING))
      claim_unlock(sqtt->claim, sqtt);
}

/* Queues have no order among them, so a start must not go to another before the last stop ran. */
static bool
may_follow_last_stop(struct sqtt *sqtt, const struct vulkan_queue *queue)
{
   foreach_capture(capture, sqtt) {
      if (capture->state == CAPTURE_STOPPING && capture->queue != queue &&
          sqtt->claim->progress->reached <= capture->serial)
         return false;
   }
   return true;
}

static void
start(struct sqtt *sqtt, struct vulkan_queue *queue, const struct span *span, uint32_t submission)
{
   struct capture *capture = find(sqtt, CAPTURE_FREE);
   struct amd_progress *progress = sqtt->claim->progress;

   assert(!sqtt->running);
   if (!capture || sqtt->is_disarming || !may_follow_last_stop(sqtt, queue)) {
      gt_message(GT_NO_CAPTURE
                 "%s %" PRIu64
                 " came before the earlier ones were done; leave more work between them",
                 span_unit_name(span), span->range.first);
      return;
   }

   capture->pstate = amd_gpu_profiling_pstate(&sqtt->claim->gpu);
   if (!(capture->pstate || REFUSE("the GPU has left its profiling pstate; write profile_peak to "
                                   "power_dpm_force_performance_level")) ||
       !claim_lock(sqtt->claim, sqtt) ||
       !capture_prepare(capture, sqtt, queue->family, progress->submitted + 1)) {
      retire(sqtt, capture, CAPTURE_FREE);
      return;
   }

   capture->state = CAPTURE_STARTING;
   capture->queue = queue;
   capture->span = *span;
   capture->submission = submission;
   capture->clock_before = claim_read_clocks(sqtt->claim);
   capture->stop_is_due = capture->is_fenced = false;
   capture->code_copied_inside = 0;
   sqtt->running = capture;

   progress->queue =
      queue->family->flags & VK_QUEUE_GRAPHICS_BIT ? AMD_QUEUE_GRAPHICS : AMD_QUEUE_COMPUTE;
   progress->submitted = capture->serial;
}

/*
 * A submit may block, so the lock is let go for it. The capture stays the running one
 * meanwhile, so no other starts. False if it has been wound up by then.
 */
static bool
submit_fence(struct sqtt *sqtt, struct capture *capture, VkCommandBuffer commands)
{
   struct vulkan_queue *queue = capture->queue;

   pthread_mutex_unlock(&sqtt->lock);
   const bool is_fenced = capture_submit(capture, queue, commands);
   pthread_mutex_lock(&sqtt->lock);

   if (sqtt->running == capture)
      capture->is_fenced = is_fenced;
   return sqtt->running == capture;
}

static void
stop_if_due(struct sqtt *sqtt, struct vulkan_queue *queue)
{
   struct capture *capture = sqtt->running;
   if (!capture || capture->state != CAPTURE_RUNNING || !capture->stop_is_due ||
       capture->queue != queue)
      return;

   sqtt->claim->progress->submitted = capture->serial + 1;
   if (!submit_fence(sqtt, capture, capture->stop))
      return;

   if (capture->is_fenced) {
      capture->state = CAPTURE_STOPPING;
      sqtt->running = NULL;
   } else {
      sqtt->claim->progress->submitted = capture->serial;
   }
}

static bool
lies_beyond(const struct span *span, uint64_t submission, uint64_t frame)
{
   return (span->unit == GT_SQTT_FRAME ? frame : submission) > span->range.last;
}

static bool
label_has_ended(const struct capture *capture, const struct vulkan_queue *queue)
{
   return capture->span.unit == GT_SQTT_LABEL && capture->queue == queue &&
          !label_watch_is_open(&sqtt_queue_of(queue)->labels);
}

void
sqtt_before_submit(struct vulkan_queue *queue, uint64_t submission, uint32_t batch_count)
{
   struct sqtt *sqtt = sqtt_of(queue->device);
   const uint64_t frame = gt_frame_current();
   struct sqtt_queue *state = sqtt_queue_of(queue);
   struct turn turn = {0};
   struct span span;

   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->running) {
      sqtt->running->stop_is_due |= lies_beyond(&sqtt->running->span, submission, frame);
      stop_if_due(sqtt, queue);
   }

   /* Our command buffers are unprotected, and may not join a protected batch. */
   if (!sqtt->running && sqtt_can_trace(queue->family) && !queue->may_be_protected &&
       !sqtt->device->lost &&
       trigger_fires(&sqtt->trigger, submission, &sqtt_queue_of(queue)->labels, &span)) {
      start(sqtt, queue, &span, submission);
      turn.start = sqtt->running ? sqtt->running->start : NULL;
   }
   sqtt_queue_of(queue)->labels.has_begun = false;

   struct capture *capture = turn.capture = sqtt->running;
   if (capture &&
       (lies_beyond(&capture->span, submission + 1, frame) || label_has_ended(capture, queue))) {
      capture->stop_is_due = true;
      if (capture->queue == queue) {
         turn.stop = capture->stop;
         sqtt->claim->progress->submitted = capture->serial + 1;
      }
   }
   pthread_mutex_unlock(&sqtt->lock);

   *state = (struct sqtt_queue){state->labels, turn, batch_count};
}

static void
abandon_start(struct sqtt *sqtt, struct capture *capture, VkResult result)
{
   gt_message(GT_NO_CAPTURE "the submit that was to start it failed");

   /* A submit that loses the device may have run in part. An earlier stop may still be queued. */
   sqtt->claim->progress->submitted = capture->serial - 1;
   if (result == VK_ERROR_DEVICE_LOST) {
      pthread_mutex_unlock(&sqtt->lock);
      if (gt_lock_within(&sqtt->disarm_lock, AMD_PATIENCE)) {
         amd_progress_wait(sqtt->claim->progress);
         claim_disarm(sqtt->claim);
         pthread_mutex_unlock(&sqtt->disarm_lock);
      }
      pthread_mutex_lock(&sqtt->lock);
   }
   if (sqtt->running == capture)
      retire(sqtt, capture, CAPTURE_FREE);
}

void
sqtt_after_submit(struct vulkan_queue *queue, VkResult result)
{
   struct sqtt *sqtt = sqtt_of(queue->device);
   struct sqtt_queue *state = sqtt_queue_of(queue);
   const struct turn turn = state->turn;
   struct capture *capture = turn.capture;

   state->turn = (struct turn){0};
   if (!turn.start && !turn.stop)
      return;

   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->running != capture) {
      /* Another thread has wound it up meanwhile. */
   } else if (turn.start && (!was_carried(state->starter) || result != VK_SUCCESS)) {
      abandon_start(sqtt, capture, result);
   } else if (was_carried(state->stopper) && result == VK_SUCCESS) {
      if (submit_fence(sqtt, capture, NULL)) {
         capture->state = CAPTURE_STOPPING;
         sqtt->running = NULL;
      }
   } else {
      capture->state = CAPTURE_RUNNING;
      stop_if_due(sqtt, queue);
   }
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_stop_if_due(struct vulkan_queue *queue)
{
   struct sqtt *sqtt = sqtt_of(queue->device);

   pthread_mutex_lock(&sqtt->lock);
   stop_if_due(sqtt, queue);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_before_present(struct vulkan_queue *queue)
{
   struct sqtt *sqtt = sqtt_of(queue->device);

   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->running)
      sqtt->running->stop_is_due |= lies_beyond(&sqtt->running->span, 0, gt_frame_current() + 1);
   stop_if_due(sqtt, queue);
   trigger_note_present(&sqtt->trigger);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_queue_label(struct vulkan_queue *queue, const char *text)
{
   struct sqtt *sqtt = sqtt_of(queue->device);
   struct label_watch *watch = &sqtt_queue_of(queue)->labels;

   label_watch_step(watch, &watch->on_queue, text ? label_push_step(text) : LABEL_POP);
   watch->has_begun &= label_watch_is_open(watch);

   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->running)
      sqtt->running->stop_is_due |= label_has_ended(sqtt->running, queue);
   stop_if_due(sqtt, queue);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_finish_captures(struct vulkan_device *device)
{
   struct sqtt *sqtt = sqtt_of(device);

   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->running) {
      sqtt->running->stop_is_due = true;
      stop_if_due(sqtt, sqtt->running->queue);
   }
   foreach_capture(capture, sqtt) {
      if (capture->state != CAPTURE_STOPPING || !capture->is_fenced)
         continue;

      /* The collector may retire it meanwhile, but only a submit could use its fence again. */
      pthread_mutex_unlock(&sqtt->lock);
      const bool has_landed = capture_wait(capture, sqtt->device);
      pthread_mutex_lock(&sqtt->lock);
      if (has_landed && capture->state == CAPTURE_STOPPING)
         retire(sqtt, capture, CAPTURE_LANDED);
   }
   pthread_mutex_unlock(&sqtt->lock);
}

/* The collector's side */

/* There will be no further submit, and the driver may be gone. */
static void
wind_up(struct sqtt *sqtt)
{
   const struct amd_progress *progress = sqtt->claim->progress;

   trigger_finish(&sqtt->trigger);
   if (!sqtt->running && !find(sqtt, CAPTURE_STOPPING))
      return;

   /*
    * Contexts have no order among them. A start that is still queued would arm
    * the trace again, and a stop that finds it disarmed would wait for ever.
    * That goes for a lost device too: RADV says so of any submit that is refused.
    */
   pthread_mutex_unlock(&sqtt->lock);
   amd_progress_wait(progress);
   pthread_mutex_lock(&sqtt->lock);
   if (!sqtt->running && !find(sqtt, CAPTURE_STOPPING))
      return;

   /* Neither a start nor a stop may come between this look and the disarming. */
   const struct capture *const was_running = sqtt->running;
   const uint32_t reached = progress->reached;
   const bool is_idle = reached >= progress->submitted || sqtt->device->lost;
   sqtt->running = NULL;
   sqtt->is_disarming = true;

   pthread_mutex_unlock(&sqtt->lock);
   const bool is_flushed = is_idle && claim_disarm(sqtt->claim);
   pthread_mutex_lock(&sqtt->lock);
   sqtt->is_disarming = false;

   foreach_capture(capture, sqtt) {
      if (capture->state == CAPTURE_FREE || capture->state == CAPTURE_LANDED)
         continue;

      const bool has_landed = is_flushed && reached > capture->serial;
      if (!has_landed)
         gt_message(GT_NO_CAPTURE "%s",
                    sqtt->device->lost       ? "the device was lost in the middle of it"
                    : capture == was_running ? "the program ended in the middle of it"
                                             : "its work did not finish");
      retire(sqtt, capture, has_landed ? CAPTURE_LANDED : CAPTURE_FREE);
   }
   claim_unlock(sqtt->claim, sqtt);
}

static void
retire_landed(struct sqtt *sqtt)
{
   const struct vulkan_device *device = sqtt->device;

   foreach_capture(capture, sqtt) {
      if (capture->state == CAPTURE_STOPPING && capture->is_fenced &&
          device->vk.GetFenceStatus(device->handle, capture->fence) == VK_SUCCESS)
         retire(sqtt, capture, CAPTURE_LANDED);
   }
}

void
sqtt_poll(struct vulkan_device *device, enum gt_poll mode)
{
   struct sqtt *sqtt = sqtt_of(device);
   const bool is_last = mode == GT_POLL_LAST;

   if (is_last && !gt_lock_within(&sqtt->disarm_lock, AMD_PATIENCE))
      return;

   if (gt_lock_within(&sqtt->lock, is_last ? AMD_PATIENCE : GT_LOCK_PATIENCE)) {
      (is_last ? wind_up : retire_landed)(sqtt);
      pthread_mutex_unlock(&sqtt->lock);
   }
   if (is_last)
      pthread_mutex_unlock(&sqtt->disarm_lock);
}

void
sqtt_pick_captures(struct vulkan_device *device)
{
   struct sqtt *sqtt = sqtt_of(device);

   if (!gt_lock_within(&sqtt->lock, GT_LOCK_PATIENCE))
      return;

   foreach_capture(capture, sqtt) {
      capture->is_complete = capture->state == CAPTURE_LANDED;
      if (capture->state == CAPTURE_FREE)
         capture_forget(capture);
   }
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_note_execution(struct vulkan_queue *queue, const struct execution *execution)
{
   struct sqtt *sqtt = sqtt_of(queue->device);

   if (!gt_lock_within(&sqtt->lock, GT_SECOND))
      return;

   foreach_capture(capture, sqtt) {
      if (capture->state != CAPTURE_FREE)
         capture_add_execution(capture, queue, execution);
   }
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_write_captures(struct vulkan_device *device)
{
   struct sqtt *sqtt = sqtt_of(device);

   foreach_capture(capture, sqtt) {
      if (!capture->is_complete)
         continue;

      const uint32_t wanted_size = capture_write(capture, sqtt);
      capture_forget(capture);
      capture->is_complete = false;

      pthread_mutex_lock(&sqtt->lock);
      sqtt->slot_size = MAX2(sqtt->slot_size, wanted_size);
      capture->state = CAPTURE_FREE;
      pthread_mutex_unlock(&sqtt->lock);
   }
}
