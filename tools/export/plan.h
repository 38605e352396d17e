/* SPDX-License-Identifier: MIT */

/* A trace that is to be exported: what it holds, and where that goes on the one timeline. */
#pragma once

#include "export/survey.h"
#include "output/timeline.h"

struct trace_plan {
   struct survey survey;
   struct timeline_placement placement;
};

static inline void
trace_plan_finish(struct trace_plan *plan)
{
   survey_finish(&plan->survey);
   tally_finish(&plan->placement.machines, NULL);
}
