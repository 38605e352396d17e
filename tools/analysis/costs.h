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

/* As costs_add(), for something that holds other work, such as a label or a frame. */
void costs_add_container(struct costs *costs, const char *group, const char *name, const char *unit,
                         uint64_t cost);

/* Something that makes the run a poor one to compare, such as lost work. */
void costs_add_warning(struct costs *costs, const char *format, ...) GT_PRINTF(2, 3);

/* For a kind of file that knows what each line of its code cost. */
struct line_costs *costs_lines(struct costs *costs);

/* For `diff` itself, which may pool several runs. */
struct costs *costs_create(void);
bool costs_end_run(struct costs *costs); /* false if it had no work */
void costs_destroy(struct costs *costs);
