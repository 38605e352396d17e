/* SPDX-License-Identifier: MIT */

/* The events of a trace that pass the filter, for the timeline of the HTML page. */
#pragma once

#include "output/document.h"
#include "trace/summary.h"

/*
 * Reads the trace again, more than once if it holds more than a page can, and hangs its events
 * below the plot. What is left out becomes a caveat. False, after a message, if it cannot be read.
 */
bool describe_tracks(struct document *document, struct plot *overview, const struct input *input,
                     const struct summary *summary);
