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

void
frame_index_add_call(struct frame_index *index, const struct gt_read_span *call)
{
   struct indexed_frame *frame = call->submission ? last_until(index, call->start, 0) : NULL;

   if (frame) {
      frame->first_submission = MIN2(frame->first_submission, call->submission);
      index->has_submissions = true;
   }
}

/* A frame with no submit gets the next one's, so that a search passes over it. */
void
frame_index_settle(struct frame_index *index)
{
   struct indexed_frame *frames = index->frames.items;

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
}
