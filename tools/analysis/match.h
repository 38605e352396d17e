/* SPDX-License-Identifier: MIT */

/* Decides what is compared with what. */
#pragma once

#include "analysis/samples.h"

struct match {
   const struct cost *before, *after;
   bool is_one_of_several; /* that have its name */
   bool is_counted_twice;  /* its executions are also in the match of all sizes */
};

typedef GT_ARRAY(struct match) match_array;
typedef GT_ARRAY(const struct cost *) cost_array;

struct matching {
   match_array names;
   match_array rows; /* the same, split by size where that works */
   cost_array went, appeared;
};

/* The "#3fa2c1d0" that ends the name of a shader which its program did not name, or NULL. */
const char *find_shader_hash(const char *name);

/* The two may be the same. */
void matching_init(struct matching *matching, struct costs *before, struct costs *after);
void matching_finish(struct matching *matching);
