/* SPDX-License-Identifier: MIT */

/* What must be known of a trace before it can be placed among others, or cut. */
#pragma once

#include "analysis/tally.h"
#include "formats/trace/boot.h"
#include "formats/trace/excerpt.h"
#include "util/macros.h"
#include "util/options.h"

/* The kind is its id in the file. */
struct survey_machine {
   struct row_key key;
   struct gt_boot boot;
   char *host;  /* its host name, or NULL */
   char *label; /* what an earlier export called it, or NULL */
};

/* Times are the file's own. */
struct survey {
   const struct input *input;
   bool is_foreign; /* Perfetto's own tracing service has written into it */

   struct tally machines;      /* only an earlier export has more than one */
   struct survey_machine *own; /* the one whose clock the file is on */
   GT_ARRAY(uint8_t) snapshot; /* the first */

   uint64_t earliest;           /* of any packet */
   struct gt_time_range events; /* slices, calls and frames, as `report` counts them */
   uint64_t last_flight;        /* after those, if the run ended in a hang */

   struct gt_range wanted_frames, frames; /* their numbers */
   struct gt_time_range wanted_time;      /* of the wanted frames that it has */
};

/* Reads the whole trace. False after a message; the survey must be finished in either case. */
bool survey_init(struct survey *survey, const struct input *input, struct gt_range wanted_frames);
void survey_finish(struct survey *survey);

/* Widening this one makes it the other. */
#define NO_TIME_RANGE ((struct gt_time_range){UINT64_MAX, 0})

static inline void
time_range_widen(struct gt_time_range *range, uint64_t from, uint64_t to)
{
   *range = (struct gt_time_range){MIN2(range->from, from), MAX2(range->to, to)};
}
