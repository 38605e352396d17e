/* SPDX-License-Identifier: MIT */

/*
 * Lets a second pass over a trace skip what it has no use for. The first pass cuts the file into a
 * few thousand blocks of whole events, and notes what lies in each.
 */
#pragma once

#include "formats/trace/reader.h"
#include "util/array.h"

struct gt_trace_block {
   size_t end; /* in the file, where the next one starts */
   struct gt_read_extent extent;
};

/* All zeroes is an empty one. It stays so for a folder, and for a file that is not mapped whole. */
struct gt_trace_outline {
   GT_ARRAY(struct gt_trace_block) blocks;
};

/* gt_trace_read_from() for a visitor of both slices and calls, which also fills in the outline. */
bool gt_trace_read_outlining(const struct input *input, const struct gt_trace_visitor *visitor,
                             void *data, struct gt_packets_result *result,
                             struct gt_trace_outline *outline);

/*
 * Visits at least the slices and calls of the blocks that `wants` says yes to, which is asked as
 * their turn comes. False after a message.
 */
bool gt_trace_read_wanted(const struct input *input, const struct gt_trace_outline *outline,
                          bool (*wants)(void *data, const struct gt_read_extent *extent),
                          const struct gt_trace_visitor *visitor, void *data);

void gt_trace_outline_finish(struct gt_trace_outline *outline);
