/* SPDX-License-Identifier: MIT */
#include "source.h"

static bool
recognises(const struct input *input, const struct source_options *options)
{
   return false;
}

const struct source_kind thread_trace_source = {.name = "thread-trace", .recognises = recognises};
