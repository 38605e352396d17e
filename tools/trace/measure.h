/* SPDX-License-Identifier: MIT */
#pragma once

#include "source.h"

/* The `measure` of trace_source: each slice and each frame is a cost. */
int trace_measure(const struct input *input, const struct source_options *options,
                  struct costs *costs);
