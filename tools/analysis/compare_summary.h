/* SPDX-License-Identifier: MIT */

/* The words around the tables of a comparison: its first line, its result and its caveats. */
#pragma once

#include "analysis/compare.h"

static inline enum value_type
cost_type(const struct comparison *comparison)
{
   return comparison->machine.is_time ? VALUE_NS : VALUE_COUNT;
}

static inline const char *
total_title(const struct comparison *comparison)
{
   return comparison->machine.is_time ? "total GPU time" : "total cycles";
}

void describe_total_change(struct document *document, const struct comparison *comparison);
void describe_conclusion(struct document *document, const struct comparison *comparison);

/* What makes these runs poor ones to measure. */
void describe_warnings(struct document *document, const struct costs *costs);
