/* SPDX-License-Identifier: MIT */

/*
 * The tree of debug labels, and the label that each slice is in.
 *
 * A label is written when it ends, after all that it holds. So this holds back the latest slices of
 * each queue, and goes through them in the order of their starts. If a label comes too late for
 * that, the first pass only picks out such labels, and a second one puts them in beforehand.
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

/* Gets every slice in the second pass, with the path of its label or NULL. */
typedef void label_visitor(void *data, const struct gt_read_slice *slice, const char *path);

struct labels {
   const struct filter *filter;
   struct tally nodes; /* a parent before its children */

   label_visitor *visit;
   void *data;

   struct tally queues, names;
   uint32_t late_count;
   bool has_too_many_late;
   bool needs_second_pass;

   const struct label_node *latest_node;
   char *latest_path;
};

/* `visit` may be NULL. */
void labels_init(struct labels *labels, const struct filter *filter, label_visitor *visit,
                 void *data);

/* The first pass, and the second if it is needed. Both must offer the same slices. */
void labels_preview(struct labels *labels, const struct gt_read_slice *slice);
void labels_add(struct labels *labels, const struct gt_read_slice *slice);

/* After the last pass. */
void labels_settle(struct labels *labels);

void labels_finish(struct labels *labels);
