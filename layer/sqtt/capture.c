/* SPDX-License-Identifier: MIT */

/* When a capture starts and stops, and what becomes of it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "amd/rgp.h"
#include "clock/host.h"
#include "sqtt/private.h"

static const char *
trigger_name(void)
{
   return gt_trace_options()->sqtt == GT_SQTT_FRAME ? "frame" : "submit";
}

VkResult
sqtt_submit(struct sqtt *sqtt, struct queue *queue, VkCommandBuffer commands)
{
   const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &commands,
   };
   return sqtt->device->vk.QueueSubmit(queue->handle, commands ? 1 : 0, &batch, sqtt->fence);
}

bool
sqtt_wait(struct sqtt *sqtt)
{
   struct device *device = sqtt->device;
   return device->vk.WaitForFences(device->handle, 1, &sqtt->fence, VK_TRUE, GPU_PATIENCE) ==
          VK_SUCCESS;
}

/* Everything below needs the lock, or takes it. */

static void
end_capture(struct sqtt *sqtt)
{
   sqtt->state = CAPTURE_OVER;
   flock(sqtt->gpu.fd, LOCK_UN);
}

static bool
may_arm(struct sqtt *sqtt)
{
   if (!amd_gpu_is_in_profiling_pstate(&sqtt->gpu))
      gt_message(NO_CAPTURE "the GPU has left its profiling pstate");
   else if (flock(sqtt->gpu.fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      gt_message(NO_CAPTURE "another gputap is capturing on this GPU");
   else
      return true;

   end_capture(sqtt);
   return false;
}

static void
stop_if_due(struct sqtt *sqtt, struct queue *queue)
{
   if (sqtt->state == CAPTURE_RUNNING && sqtt->stop_is_due && sqtt->queue == queue &&
       sqtt_submit(sqtt, queue, sqtt->streams[queue->family->index].stop) == VK_SUCCESS) {
      sqtt->state = CAPTURE_STOPPING;
      sqtt->is_fenced = true;
   }
}

struct sqtt_turn
sqtt_before_submit(struct sqtt *sqtt, struct queue *queue, uint64_t submission)
{
   const struct gt_options *options = gt_trace_options();
   const bool by_submit = options->sqtt == GT_SQTT_SUBMIT;
   const uint64_t position = by_submit ? submission : gt_frame_current();
   const struct streams *streams = &sqtt->streams[queue->family->index];
   struct sqtt_turn turn = {0};

   pthread_mutex_lock(&sqtt->lock);
   sqtt->stop_is_due |= position > options->sqtt_range.last;
   stop_if_due(sqtt, queue);

   /* Our command buffers are unprotected, and may not join a protected batch. */
   if (sqtt->state == CAPTURE_WAITING && position >= options->sqtt_range.first &&
       !sqtt->stop_is_due && streams->start && !queue->may_be_protected && may_arm(sqtt)) {
      sqtt->state = CAPTURE_STARTING;
      sqtt->queue = queue;
      turn.start = streams->start;
   }

   turn.capturing = sqtt->state == CAPTURE_STARTING || sqtt->state == CAPTURE_RUNNING;
   if (turn.capturing && by_submit && position == options->sqtt_range.last) {
      sqtt->stop_is_due = true;
      turn.stop = sqtt->queue == queue ? streams->stop : NULL;
   }
   pthread_mutex_unlock(&sqtt->lock);
   return turn;
}

void
sqtt_after_submit(struct sqtt *sqtt, struct queue *queue, const struct sqtt_turn *turn,
                  VkResult result)
{
   if (!turn->start && !turn->stop)
      return;

   pthread_mutex_lock(&sqtt->lock);
   if (turn->start && turn->started && result == VK_SUCCESS) {
      sqtt->state = CAPTURE_RUNNING;
   } else if (turn->start) {
      /* A submit that loses the device may have run in part. */
      gt_message(NO_CAPTURE "the submit that was to start it failed");
      sqtt->must_disarm = result == VK_ERROR_DEVICE_LOST;
      end_capture(sqtt);
   }

   if (sqtt->state == CAPTURE_RUNNING && turn->stopped && result == VK_SUCCESS) {
      sqtt->state = CAPTURE_STOPPING;
      sqtt->is_fenced = sqtt_submit(sqtt, queue, NULL) == VK_SUCCESS;
   }
   stop_if_due(sqtt, queue);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_stop_if_due(struct sqtt *sqtt, struct queue *queue)
{
   pthread_mutex_lock(&sqtt->lock);
   stop_if_due(sqtt, queue);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_before_present(struct sqtt *sqtt, struct queue *queue)
{
   const struct gt_options *options = gt_trace_options();

   pthread_mutex_lock(&sqtt->lock);
   sqtt->stop_is_due |=
      options->sqtt == GT_SQTT_FRAME && gt_frame_current() >= options->sqtt_range.last;
   stop_if_due(sqtt, queue);
   pthread_mutex_unlock(&sqtt->lock);
}

void
sqtt_finish_capture(struct sqtt *sqtt)
{
   pthread_mutex_lock(&sqtt->lock);
   if (sqtt->state == CAPTURE_RUNNING) {
      sqtt->stop_is_due = true;
      stop_if_due(sqtt, sqtt->queue);
   }
   if (sqtt->is_fenced && !sqtt->has_landed)
      sqtt->has_landed = sqtt_wait(sqtt);
   pthread_mutex_unlock(&sqtt->lock);
}

/* The end */

static bool
wait_for_progress(const struct sqtt *sqtt, enum progress progress)
{
   for (const uint64_t deadline = gt_now() + GPU_PATIENCE; sqtt_progress(sqtt) < progress;) {
      if (gt_now() > deadline || sqtt->device->lost)
         return false;
      usleep(1000);
   }
   return true;
}

/* Needs nothing of the driver. Like any job, it ends by writing the caches back to memory. */
static bool
disarm(struct sqtt *sqtt)
{
   struct pm4 pm4 = sqtt_empty_stream(sqtt, sqtt->queue->family);

   amd_sqtt_disarm(&pm4);
   pm4_pad(&pm4);
   const int error = amd_gpu_run(&sqtt->gpu, &pm4, &sqtt->disarm_memory);
   if (error)
      gt_message("the thread trace could not be switched off: %s", strerror(-error));
   sqtt->must_disarm = false;
   return !error;
}

/* There will be no further submit, and the driver may be gone. */
static void
wind_up(struct sqtt *sqtt)
{
   const enum capture_state state = sqtt->state;

   if (state == CAPTURE_WAITING) {
      gt_message(NO_CAPTURE "%s %" PRIu64 " had no work on a graphics or compute queue of %s",
                 trigger_name(), gt_trace_options()->sqtt_range.first, sqtt->gpu.chip.model->name);
   } else if (state == CAPTURE_STARTING || state == CAPTURE_RUNNING) {
      /* Contexts have no order among them: a start that is still queued would arm it again. */
      gt_message(NO_CAPTURE "the program ended in the middle of it");
      wait_for_progress(sqtt, PROGRESS_STARTED);
      sqtt->must_disarm = true;
   } else if (state == CAPTURE_STOPPING && !sqtt->has_landed) {
      /* Never disarm ahead of a stop that can still run: it would wait for ever. */
      if (wait_for_progress(sqtt, PROGRESS_STOPPED)) {
         sqtt->has_landed = disarm(sqtt);
      } else {
         gt_message(NO_CAPTURE "its work did not finish");
         sqtt->must_disarm = sqtt->device->lost;
      }
   }

   if (sqtt->must_disarm)
      disarm(sqtt);
   if (!sqtt->has_landed)
      end_capture(sqtt);
}

static unsigned
gather_streams(const struct sqtt *sqtt, struct amd_sqtt_stream *streams)
{
   unsigned count = 0;

   amd_foreach_live_engine(engine, &sqtt->gpu.chip) {
      if (!amd_sqtt_read(&sqtt->gpu.chip, &sqtt->buffer, engine, &streams[count++])) {
         gt_message(NO_CAPTURE "shader engine %u reports more data than its buffer holds", engine);
         return 0;
      }
   }
   return count;
}

static void
write_capture(const struct sqtt *sqtt)
{
   struct amd_sqtt_stream streams[AMD_MAX_ENGINES];
   const unsigned count = gather_streams(sqtt, streams);
   if (!count)
      return;

   char suffix[64], path[PATH_MAX];
   snprintf(suffix, sizeof(suffix), "-%s%" PRIu64 ".rgp", trigger_name(),
            gt_trace_options()->sqtt_range.first);

   const int fd = gt_trace_create_sibling(suffix, path);
   FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;
   const bool written = file && amd_rgp_write(file, &sqtt->gpu.chip, streams, count);

   bool overflowed = false;
   for (unsigned i = 0; i < count; i++)
      overflowed |= streams[i].overflowed;

   if (written)
      gt_message("thread trace in %s%s", basename(path),
                 overflowed ? ", cut short: the buffer was full, so raise --sqtt-buffer" : "");
   else
      gt_message(NO_CAPTURE "cannot write %s: %m", path);

   if (fd >= 0 && !written)
      unlink(path);
   if (file)
      fclose(file);
}

void
sqtt_poll(struct sqtt *sqtt, enum gt_poll mode)
{
   struct device *device = sqtt->device;

   pthread_mutex_lock(&sqtt->lock);
   if (mode == GT_POLL_RUNNING && sqtt->is_fenced && !sqtt->has_landed)
      sqtt->has_landed = device->vk.GetFenceStatus(device->handle, sqtt->fence) == VK_SUCCESS;
   if (mode == GT_POLL_LAST)
      wind_up(sqtt);

   const bool is_ready = sqtt->state == CAPTURE_STOPPING && sqtt->has_landed;
   if (is_ready)
      end_capture(sqtt);
   pthread_mutex_unlock(&sqtt->lock);

   if (is_ready)
      write_capture(sqtt);
}
