/* SPDX-License-Identifier: MIT */

/* What each named piece of work cost in one run, for comparison with another. Text is copied. */
#pragma once

#include <stdint.h>

#include "output/document.h"

struct costs;

/* One execution. `unit` is "ns", "cycles" or the like, and work only matches in the same unit. */
void costs_add(struct costs *costs, const char *group, const char *name, const char *unit,
               uint64_t cost);

/* A circumstance of the run, such as "device". Two runs that differ in one get a warning. */
void costs_add_setting(struct costs *costs, const char *key, const char *value);

/* For `diff` itself. */
struct costs *costs_create(void);
void costs_destroy(struct costs *costs);

/* Adds the comparison to the document. Returns whether anything slowed by more than `limit`. */
bool costs_compare(struct costs *before, struct costs *after, double limit,
                   struct document *document);
