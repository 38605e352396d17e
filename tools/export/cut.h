/* SPDX-License-Identifier: MIT */

/* Turns --from, --to and --frames into the stretch of the timeline that is kept. */
#pragma once

#include "export/plan.h"
#include "source_options.h"

/*
 * Sets the cut of each trace, whose shift must be known, and states it in the timeline. The frames
 * are those that the surveys looked for, if any. False after a message.
 */
bool cut_traces(struct trace_plan *plans, unsigned count, const struct source_options *options,
                struct output_timeline *timeline);
