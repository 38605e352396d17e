/* SPDX-License-Identifier: MIT */

/*
 * The tree of debug labels, and the label that each slice is in.
 *
 * A label is written when it ends, after all that it holds. So the second pass over a trace holds
 * back the latest slices of each queue, and goes through them in the order of their starts. The
 * first pass only picks out the few labels that come too late for that, to put them in beforehand.
 */
#pragma once

#include "analysis/tally.h"
#include "trace/filter.h"

/* The kind is its parent's index + 1, or 0. */
struct label_node {
   struct row_key key;
   const struct label_node *parent;
   unsigned depth;
   uint64_t count, total_ns, max_ns;
   uint64_t inner_ns; /* of the labels directly inside it */
};

/* Allocated. Such as "frame > shadows". */
char *label_path(const struct label_node *node);

struct labels {
   const struct filter *filter;
   struct tally nodes; /* a parent before its children */

   /* If set, gets every slice in the second pass, with the path of its label or NULL. */
   void (*visit)(void *data, const struct gt_read_slice *slice, const char *path);
   void *data;

   struct tally queues, names;
   uint32_t late_count;
   bool has_too_many_late;

   const struct label_node *latest_node;
   char *latest_path;
};

void labels_init(struct labels *labels, const struct filter *filter);

/* Both passes must offer the same slices, and `visit` must not change between them. */
void labels_preview(struct labels *labels, const struct gt_read_slice *slice);
void labels_add(struct labels *labels, const struct gt_read_slice *slice);

/* After the second pass. */
void labels_settle(struct labels *labels);

void labels_finish(struct labels *labels);
