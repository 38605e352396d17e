/* SPDX-License-Identifier: MIT */

/*
 * What `struct costs` keeps of one or more runs, for the comparison. The rows are bounded.
 *
 * Which rows are best compared is only known once both sides have been read. So an execution counts
 * in up to three: that of its name, that of its size if the name has several, and that of all names
 * which differ from it only in a number.
 */
#pragma once

#include "analysis/costs.h"
#include "analysis/line_costs.h"
#include "analysis/numbering.h"
#include "analysis/series.h"
#include "analysis/tally.h"

/* Its kind is the index of its unit. */
struct cost_group {
   struct row_key key;
   const char *unit;
   bool is_container;
};

/* The kind is its group's index, and for a family its complement; of a size, its name's address. */
struct cost {
   struct row_key key;
   const struct cost_group *group;
   struct cost_series series;

   const char *name;
   const char *size;          /* NULL if none is known, or if it has several */
   const char *hint, *caller; /* or NULL */

   GT_ARRAY(struct cost *) sizes; /* empty, or at least two */
   bool has_more_sizes;           /* than those */

   struct numbering *numbering; /* if it is a family, such as "frame N" */
   struct cost *family;         /* if it is of one */
   struct numbering_mark mark;
   bool is_folded; /* of a family: it stands for its members, and they are not compared */

   bool is_matched;
};

struct setting {
   struct row_key key;
   struct tally values; /* of bare keys */
};

struct costs {
   struct tally units, groups; /* the units are bare keys */
   struct tally work, containers, sizes;
   struct tally texts, warnings; /* of bare keys */
   struct tally settings;
   struct series_pools pools;
   struct line_costs lines;

   struct cost_series totals, peak_memory; /* with one value a run */
   struct cost_series frames;
   const char *unit; /* of the totals */
   uint64_t work_sum, container_sum;

   uint32_t run_count;
   bool is_software;
   struct core_use core_use;
};

static inline struct tally *
costs_names(struct costs *costs, bool of_containers)
{
   return of_containers ? &costs->containers : &costs->work;
}

/* Whether the row of a name, or of a family, is one of those to compare. */
static inline bool
cost_stands_alone(const struct cost *cost)
{
   return cost->numbering ? cost->is_folded : !cost->family || !cost->family->is_folded;
}
