/* SPDX-License-Identifier: MIT */

/*
 * What went on during the longest idle gaps and the worst frames. Those are only
 * known at the end of a trace, so this takes a second pass over it.
 */
#pragma once

#include "trace/summary.h"

struct episode {
   struct rank rank; /* weighs its length */
   const struct summary_process *process;
   uint64_t start, end;

   struct busy host[ACTIVITY_COUNT]; /* in any of its threads */
   struct busy gpu;

   /* Of each activity, the call that covers the most. */
   struct {
      char *name;
      uint64_t ns;
   } calls[ACTIVITY_COUNT];

   const struct judged_frame *frame; /* or NULL */

   /* The slice that ends a gap, when its submit returned (or 0), and the first work from then. */
   uint64_t closer, submitted;
   char *next;
   uint64_t next_start;
};

/* An episode, and the latest end of it and of those of its process that start before it. */
struct placed_episode {
   struct episode *episode;
   uint64_t reach;
};

typedef GT_ARRAY(struct placed_episode) episode_order;

struct episodes {
   const struct summary *summary;
   struct ranking gaps, frames; /* of episodes */

   /* By process and start; and by the slice that ends them. */
   episode_order gaps_in_order, frames_in_order, gaps_by_closer;
};

void episodes_init(struct episodes *episodes, const struct summary *summary);

/* Whether events within this extent could still change an episode. */
bool episodes_want(const struct episodes *episodes, const struct gt_read_extent *extent);

void episodes_add_slice(struct episodes *episodes, const struct gt_read_slice *slice);
void episodes_add_call(struct episodes *episodes, const struct gt_read_span *call);
void episodes_finish(struct episodes *episodes);

struct episode_verdict {
   const char *activity; /* "compiling", "submitting", "waiting" or "not submitting" */
   const char *call;     /* or NULL */
};

/* What the host did for the most part. */
struct episode_verdict episode_verdict(const struct episode *episode);
