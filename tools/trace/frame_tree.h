/* SPDX-License-Identifier: MIT */
#pragma once

#include "output/document.h"
#include "trace/summary.h"

/*
 * The calls and the work of the frame that the options ask for, from a third pass over the trace.
 * False, after a message, if it has no such frame.
 */
bool describe_frame_tree(struct document *document, const struct input *input,
                         struct summary *summary);
