/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/noise.h"

typedef GT_ARRAY(struct pair) pair_array;

/* The "#3fa2c1d0" that ends the name of a shader which its program did not name, or NULL. */
const char *find_shader_hash(const char *name);

/* Pairs the work that both runs have, and marks it as matched. Those of one unit stand together. */
void pairs_match(struct costs *before, struct costs *after, pair_array *pairs);
