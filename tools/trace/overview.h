/* SPDX-License-Identifier: MIT */

/* The plots of a trace, from the second pass over it. Each has a fixed number of points. */
#pragma once

#include "output/document.h"
#include "trace/summary.h"

struct overview;

struct overview *overview_create(const struct summary *summary);

/* These three accept NULL. */
void overview_add_slice(struct overview *overview, const struct gt_read_slice *slice);
void overview_add_call(struct overview *overview, const struct gt_read_span *call);
void overview_add_frame(struct overview *overview, const struct gt_read_span *frame);

void overview_plot(const struct overview *overview, struct document *document);
void overview_destroy(struct overview *overview);
