/* SPDX-License-Identifier: MIT */

/*
 * A trace that `export` has cut down is an excerpt. It also holds the events that reach into its
 * range from outside, so it opens by stating the range that it is complete for.
 */
#pragma once

#include "formats/trace/packets.h"

struct gt_time_range {
   uint64_t from, to; /* without `to` itself */
};

/* An excerpt's range; all time for any other trace. Reads only the first packets. */
struct gt_time_range gt_excerpt_range(const struct input *input);

static inline bool
gt_is_excerpt(struct gt_time_range range)
{
   return range.to != UINT64_MAX;
}
