/* SPDX-License-Identifier: MIT */

/*
 * Which frame a piece of work belongs to: the one in which it was submitted, since a GPU may run
 * several frames behind. A process with several windows goes by the first that presents.
 *
 * A frame is written after its submits, so these wait for it. If too many wait, they are dropped,
 * and a second pass over the trace must add them again.
 */
#pragma once

#include "formats/trace/reader.h"
#include "util/array.h"

/* Lasts until the next one starts. Number 0 is a time outside all frames, as the last one is. */
struct indexed_frame {
   uint64_t start;
   uint32_t number, first_submission;
};

struct waiting_submit {
   uint64_t start;
   uint32_t submission;
};

/* All zeroes but for `max_waiting` is an empty one. */
struct frame_index {
   GT_ARRAY(struct indexed_frame) frames;
   uint32_t swapchain, passed_over; /* frames of other windows since the last of this one */
   bool has_submissions;

   GT_ARRAY(struct waiting_submit) waiting;
   uint32_t max_waiting;
   bool has_dropped_submits;
};

void frame_index_add_frame(struct frame_index *index, const struct gt_read_span *frame);
void frame_index_add_call(struct frame_index *index, const struct gt_read_span *call);

static inline bool
frame_index_needs_second_pass(const struct frame_index *index)
{
   return index->has_dropped_submits && index->frames.count;
}

void frame_index_revisit_call(struct frame_index *index, const struct gt_read_span *call);

/* After the last call. */
void frame_index_settle(struct frame_index *index);

/* What places a slice in a frame. */
struct work_origin {
   uint64_t time; /* of its enqueue, or else of its start */
   uint32_t submission;
};

struct work_origin origin_of_slice(const struct gt_read_slice *slice);

/* NULL outside all frames. */
const struct indexed_frame *frame_index_find(const struct frame_index *index,
                                             struct work_origin origin);

void frame_index_finish(struct frame_index *index);
