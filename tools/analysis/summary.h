/* SPDX-License-Identifier: MIT */

/* The totals of one trace. */
#pragma once

#include "analysis/busy.h"
#include "trace/reader.h"
#include "util/map.h"

/* Everything of one kind and name. Each tally uses the members that make sense for it. */
struct row {
   struct row *same_hash;
   unsigned kind;

   uint64_t count, total_ns, bytes;
   uint64_t untimed;
   bool approximate;

   struct busy busy; /* a queue's */

   /* A device's, with the largest error that it had. */
   char *method;
   uint64_t error_ns;

   char name[];
};

struct old_tally {
   GT_ARRAY(struct row *) rows; /* in the order of their first appearance */
   struct gt_map by_hash;
};

struct summary {
   const char *path;
   struct gt_packets_result file;

   struct old_tally work; /* the kind is the stage; costliest first */
   struct old_tally unfinished;
   struct old_tally queues, devices, processes, losses, notes;

   uint64_t slice_count;
   uint64_t first_ns, last_ns; /* of the GPU work */
   uint64_t busy_ns;           /* summed over the queues */
   uint64_t frame_count, frames_ns;
};

/* Reads a trace. False, after a message and with nothing to finish, if it cannot. */
bool summary_init(struct summary *summary, const char *path);
bool summary_init_from(struct summary *summary, const struct gt_packets_source *source);
void summary_finish(struct summary *summary);
