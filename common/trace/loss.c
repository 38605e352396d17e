/* SPDX-License-Identifier: MIT */
#include "trace/loss.h"

#include "trace/recorder.h"
#include "util/text.h"

const struct gt_loss_reason gt_loss_reasons[GT_LOSS_COUNT] = {
   [GT_LOSS_MEMORY] = {"memory", "events for which there was no memory"},
   [GT_LOSS_BACKLOG] = {"backlog", "events that came faster than they could be written"},
   [GT_LOSS_UNFINISHED] = {"unfinished", "work that had not finished when the program ended"},
   [GT_LOSS_DEVICE_LOST] = {GT_REASON_DEVICE_LOST, "work in flight when the device was lost"},
   [GT_LOSS_IMPOSSIBLE_TIME] = {"impossible-time", "work whose reported times cannot be true"},
   [GT_LOSS_NO_TIMESTAMPS] = {GT_REASON_NO_TIMESTAMPS,
                              "work on a queue that has no usable timestamps"},
   [GT_LOSS_NO_RESULTS] = {"no-results",
                           "work that finished, but whose timestamps the driver never delivered"},
   [GT_LOSS_STOPPED_CLOCK] = {"stopped-clock", "work on a device whose timestamps never change"},
   [GT_LOSS_LABEL_DEPTH] =
      {"label-depth", "labels taken for never ended, because hundreds more were begun inside them"},
   [GT_LOSS_PROTECTED] = {"protected", "protected work, which may not be timed"},
   [GT_LOSS_DEVICE_GROUP] = {"device-group", "work on a group of GPUs, each with its own clock"},
   [GT_LOSS_SIMULTANEOUS_USE] = {"simultaneous-use", "the inside of simultaneous-use command "
                                                     "buffers that can only be timed from outside"},
   [GT_LOSS_NO_PLACE] = {"no-place", "work that begins or ends where Vulkan allows no timestamp"},
   [GT_LOSS_BEFORE_WINDOW] = {"before-window", "work recorded or begun before the window opened"},
   [GT_LOSS_OVERWRITTEN] = {"overwritten", "work submitted again before its times were read"},
   [GT_LOSS_UNKNOWN_STRUCTURE] =
      {"unknown-structure",
       "submits whose structures could not be copied, for lack of memory or file descriptors"},
   [GT_LOSS_THREAD_TRACE] = {"thread-trace", "work in a thread trace, which timing would distort"},
   [GT_LOSS_NO_PROFILING] = {"no-profiling", "commands for which the runtime gives no times"},
   [GT_LOSS_FAILED_COMMAND] = {"failed", "commands that ended in an error"},
   [GT_LOSS_UNWRITABLE] = {"unwritable", "events after the file could take no more"},
   [GT_LOSS_SHADER_FILE] = {"shader-file", "files of shader code that could not be written"},
   [GT_LOSS_CAPTURE] = {"capture", "thread traces whose files could not be written"},
};

static struct {
   _Atomic uint64_t unwritten;
   bool reported;
} losses[GT_LOSS_COUNT];

static atomic_bool has_any;

void
gt_losses_init(void)
{
   for (unsigned i = 0; i < GT_LOSS_COUNT; i++) {
      losses[i].unwritten = 0;
      losses[i].reported = false;
   }
}

void
gt_record_loss(enum gt_loss loss, uint64_t count)
{
   assert(loss < GT_LOSS_COUNT);
   atomic_fetch_add_explicit(&gt_recorder.mailbox->begun, count, memory_order_relaxed);
   atomic_fetch_add_explicit(&losses[loss].unwritten, count, memory_order_relaxed);
   if (count)
      has_any = true;
}

bool
gt_losses_have_happened(void)
{
   return has_any;
}

uint64_t
gt_loss_pending(enum gt_loss loss)
{
   return losses[loss].unwritten;
}

uint64_t
gt_loss_take(enum gt_loss loss)
{
   return atomic_exchange(&losses[loss].unwritten, 0);
}

void
gt_loss_report(enum gt_loss loss)
{
   if (!losses[loss].reported)
      gt_message("left out of the trace: %s", gt_loss_reasons[loss].text);
   losses[loss].reported = true;
}

uint64_t
gt_losses_pending(void)
{
   uint64_t sum = 0;

   for (unsigned i = 0; i < GT_LOSS_COUNT; i++)
      sum += losses[i].unwritten;
   return sum;
}
