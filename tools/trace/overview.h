/* SPDX-License-Identifier: MIT */

/* The costliest work over a trace's whole time, in a fixed number of points: the timeline's map. */
#pragma once

#include "output/document.h"
#include "trace/summary.h"

struct overview;

struct overview *overview_create(const struct summary *summary);

/* Accepts NULL. */
void overview_add_slice(struct overview *overview, const struct gt_read_slice *slice);

struct plot *overview_plot(const struct overview *overview, struct document *document);
void overview_destroy(struct overview *overview);
