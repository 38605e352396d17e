/* SPDX-License-Identifier: MIT */

/* What the work of one program costs, from several runs, with nothing to compare it with. */
#pragma once

#include "analysis/costs.h"

/* How many of the times that matter are not yet known to within DEFAULT_NOTABLE. */
uint32_t levels_count_open(struct costs *costs);

void describe_levels(struct document *document, struct costs *costs);
