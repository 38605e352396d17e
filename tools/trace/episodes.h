/* SPDX-License-Identifier: MIT */

/*
 * What went on during the longest idle gaps and the worst frames. Those are only
 * known at the end of a trace, so this takes a second pass over it.
 */
#pragma once

#include "trace/summary.h"

#define LONGEST_GAPS 10

enum activity {
   ACTIVITY_COMPILING,
   ACTIVITY_SUBMITTING,
   ACTIVITY_WAITING,
   ACTIVITY_COUNT,
};

const char *activity_name(enum activity activity);

/* What a call that takes long is doing. */
enum activity activity_of_call(const char *name);

struct episode {
   const struct summary_process *process;
   uint64_t start, end;

   struct busy host[ACTIVITY_COUNT]; /* in any of its threads */
   struct busy gpu;

   /* Of each activity, the call that covers the most. */
   struct {
      char *name;
      uint64_t ns;
   } calls[ACTIVITY_COUNT];

   uint64_t frame;

   /* The slice that ends a gap, when its submit returned (or 0), and the first work from then. */
   uint64_t closer, submitted;
   char *next;
   uint64_t next_start;
};

struct episodes {
   const struct summary *summary;

   /* The longest first. */
   struct episode gaps[LONGEST_GAPS], frames[WORST_FRAMES];
   unsigned gap_count, frame_count;
};

void episodes_init(struct episodes *episodes, const struct summary *summary);
void episodes_add_slice(struct episodes *episodes, const struct gt_read_slice *slice);
void episodes_add_call(struct episodes *episodes, const struct gt_read_span *call);
void episodes_finish(struct episodes *episodes);

struct episode_verdict {
   const char *activity; /* "compiling", "submitting", "waiting" or "not submitting" */
   const char *call;     /* or NULL */
};

/* What the host did for the most part. */
struct episode_verdict episode_verdict(const struct episode *episode);
