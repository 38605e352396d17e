/* SPDX-License-Identifier: MIT */

/* The trace reader, on an input. */
#pragma once

#include "formats/trace/reader.h"
#include "input.h"

struct gt_packets_source trace_packets(const struct input *input);

/* As gt_trace_read(). */
bool trace_read(const struct input *input, const struct gt_trace_visitor *visitor, void *data,
                struct gt_packets_result *result);
