/* SPDX-License-Identifier: MIT */
#include "trace/frame_index.h"

#include "tool.h"

/* A window that is silent for this many frames of the others has closed. */
#define MAX_PASSED_OVER 32

#define NO_SUBMISSION UINT32_MAX

static void
begin_at(struct frame_index *index, uint64_t start, uint32_t number)
{
   need_memory(gt_array_push(&index->frames, (struct indexed_frame){start, number, NO_SUBMISSION}));
}

void
frame_index_add_frame(struct frame_index *index, const struct gt_read_span *frame)
{
   if (index->frames.count) {
      const uint64_t end = gt_array_last(&index->frames)->start;

      if ((frame->swapchain != index->swapchain && ++index->passed_over < MAX_PASSED_OVER) ||
          frame->start < end)
         return;
      index->frames.count -= frame->start == end;
   }

   index->swapchain = frame->swapchain;
   index->passed_over = 0;
   begin_at(index, frame->start, frame->number <= UINT32_MAX ? frame->number : 0);
   begin_at(index, frame->start + frame->duration, 0);
}

/* The last frame that begins no later: by the submission, unless that is 0. Or NULL. */
static struct indexed_frame *
last_until(const struct frame_index *index, uint64_t time, uint32_t submission)
{
   uint32_t low = 0, high = index->frames.count;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      const struct indexed_frame *frame = &index->frames.items[middle];

      if (submission ? frame->first_submission <= submission : frame->start <= time)
         low = middle + 1;
      else
         high = middle;
   }
   return low ? &index->frames.items[low - 1] : NULL;
}

static void
place(struct frame_index *index, struct waiting_submit submit)
{
   struct indexed_frame *frame = last_until(index, submit.start, 0);

   if (frame) {
      frame->first_submission = MIN2(frame->first_submission, submit.submission);
      index->has_submissions = true;
   }
}

static void
place_waiting_before(struct frame_index *index, uint64_t time)
{
   uint32_t kept = 0;

   gt_array_foreach(submit, &index->waiting) {
      if (submit->start < time)
         place(index, *submit);
      else
         index->waiting.items[kept++] = *submit;
   }
   index->waiting.count = kept;
}

void
frame_index_add_call(struct frame_index *index, const struct gt_read_span *call)
{
   if (!call->submission || index->has_dropped_submits)
      return;

   need_memory(
      gt_array_push(&index->waiting, (struct waiting_submit){call->start, call->submission}));
   if (index->waiting.count < index->max_waiting)
      return;

   place_waiting_before(index, index->frames.count ? gt_array_last(&index->frames)->start : 0);
   index->has_dropped_submits = index->waiting.count > index->max_waiting / 2;
   if (index->has_dropped_submits)
      gt_array_finish(&index->waiting);
}

void
frame_index_revisit_call(struct frame_index *index, const struct gt_read_span *call)
{
   if (call->submission && index->has_dropped_submits)
      place(index, (struct waiting_submit){call->start, call->submission});
}

/* A frame with no submit gets the next one's, so that a search passes over it. */
void
frame_index_settle(struct frame_index *index)
{
   struct indexed_frame *frames = index->frames.items;

   place_waiting_before(index, UINT64_MAX);
   for (uint32_t i = index->frames.count; i > 1; i--)
      frames[i - 2].first_submission =
         MIN2(frames[i - 2].first_submission, frames[i - 1].first_submission);
}

struct work_origin
origin_of_slice(const struct gt_read_slice *slice)
{
   return (struct work_origin){slice->start - (slice->submission ? 0 : gt_read_wait(slice)),
                               slice->submission};
}

const struct indexed_frame *
frame_index_find(const struct frame_index *index, struct work_origin origin)
{
   const struct indexed_frame *frame =
      last_until(index, origin.time, index->has_submissions ? origin.submission : 0);

   return frame && frame->number ? frame : NULL;
}

void
frame_index_finish(struct frame_index *index)
{
   gt_array_finish(&index->frames);
   gt_array_finish(&index->waiting);
}
