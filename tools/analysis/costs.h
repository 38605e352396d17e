/* SPDX-License-Identifier: MIT */

/* What each named piece of work cost in some runs, for comparison with others. Text is copied. */
#pragma once

#include <stdint.h>

#include "output/document.h"

struct costs;

/* Work only matches in the same group and unit. */
struct costed_execution {
   const char *group, *name;
   const char *unit; /* "ns", "cycles" or the like */
   uint64_t cost;
   bool is_container; /* it holds other work, as a label or a frame does */

   /* The rest is optional. */
   const char *size;          /* all that sets executions of one name apart */
   const char *hint, *caller; /* what an unnamed shader is known by after an edit */

   bool may_be_numbered; /* its name may hold a running number, as "frame 17" does */
   uint32_t process;     /* each counts for itself */
};

void costs_add_execution(struct costs *costs, const struct costed_execution *execution);

/* For an execution that has nothing optional. */
void costs_add(struct costs *costs, const char *group, const char *name, const char *unit,
               uint64_t cost);
void costs_add_container(struct costs *costs, const char *group, const char *name, const char *unit,
                         uint64_t cost);

/* A frame after the start-up. */
void costs_add_steady_frame(struct costs *costs, uint64_t ns);

/* Of this run. Unless it is set, the total is the sum of the work. */
void costs_set_total(struct costs *costs, uint64_t cost);
void costs_set_peak_memory(struct costs *costs, uint64_t bytes);

/* A circumstance of the run, such as "device". Two runs that differ in one get a warning. */
void costs_add_setting(struct costs *costs, const char *key, const char *value);

/* Says that a driver ran the work on the CPU's threads. */
void costs_mark_as_software(struct costs *costs);

/* What such a driver's threads spent during some work. */
struct core_use {
   uint64_t cpu_ns, work_ns;
   bool is_of_more; /* work than the filters pass */
};

void costs_add_core_use(struct costs *costs, struct core_use use);

/* Something that makes the run a poor one to compare, such as lost work. */
void costs_add_warning(struct costs *costs, const char *format, ...) GT_PRINTF(2, 3);

/* For a kind of file that knows what each line of its code cost. */
struct line_costs *costs_lines(struct costs *costs);

/* For `diff` and `bench` themselves. */
struct costs *costs_create(void);
bool costs_end_run(struct costs *costs); /* false if it had no work */
void costs_destroy(struct costs *costs);
