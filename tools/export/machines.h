/* SPDX-License-Identifier: MIT */

/* Tells the machines of several traces apart, and puts them on one clock by their wall clocks. */
#pragma once

#include "export/plan.h"

/* Sets each trace's shift. Returns the trace whose clock all are then on. */
const struct trace_plan *machines_choose_clock(struct trace_plan *plans, unsigned count);

/* Sets each trace's machines, and adds them to the timeline if there are several. */
void machines_number(struct trace_plan *plans, unsigned count, const struct trace_plan *host,
                     struct output_timeline *timeline);
