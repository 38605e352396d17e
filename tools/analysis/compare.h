/* SPDX-License-Identifier: MIT */

/* Matches the work of two runs by name, and says what changed. */
#pragma once

#include "analysis/costs.h"

struct comparison {
   uint32_t matched, regressions;
};

/* A regression is slower by more than both its noise and `limit` percent, which may be INFINITY. */
struct comparison costs_compare(struct costs *before, struct costs *after, double limit,
                                struct document *document);
