/* SPDX-License-Identifier: MIT */

/* The tables with a row for each event. They read the trace again while they are printed. */
#pragma once

#include "output/document.h"
#include "trace/summary.h"

/*
 * Adds `slices` or `frame_list`, if that is the table that the options ask for, and then takes the
 * allocated summary. The input and the options must outlive the document.
 */
bool describe_listing(struct document *document, const struct input *input,
                      struct summary *summary);
