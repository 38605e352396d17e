/* SPDX-License-Identifier: MIT */

/*
 * Turns a queue's executions into slices, in submission order. Labels and
 * suspended passes outlive command buffers, so what is open is kept here.
 * Collector only.
 */
#pragma once

#include "clock/map.h"
#include "timing/counters.h"
#include "timing/execution.h"

/* One end of a slice. */
struct moment {
   enum {
      MOMENT_TIMED,
      MOMENT_LOST,
      MOMENT_UNWANTED,
      MOMENT_OUTSIDE_WINDOW,
      MOMENT_AWAITED, /* a queue label starts with the next command buffer */
   } state;
   enum gt_loss loss;
   uint64_t time;
};

struct open_label {
   struct moment start;
   uint32_t text; /* offset */
   uint32_t submission;
};

struct label_stack {
   GT_ARRAY(struct open_label) labels;
   GT_ARRAY(char) text;
   uint64_t forgotten; /* below these, to make room */
   uint64_t untracked; /* above these, for lack of memory */
};

struct timeline {
   struct gt_queue track;

   struct label_stack buffer_labels, queue_labels;
   struct moment last_end; /* of a command buffer */
   uint64_t busy_until;    /* the latest such end that is known */

   struct entry pass;
   struct moment pass_start;
   struct invocation_counts pass_counts;
};

void timeline_replay(struct timeline *timeline, struct gt_clock_map *clock,
                     const struct execution *execution);

#define PASS_NAME_SIZE 320

/* From the entry that begins it. */
const char *pass_name(const struct entry *pass, char room[PASS_NAME_SIZE]);

/* Names the labels that will never end. */
void timeline_close(struct timeline *timeline);

void timeline_finish(struct timeline *timeline);
