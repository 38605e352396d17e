/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/noise.h"

typedef GT_ARRAY(struct pair) pair_array;

/* Pairs the work that both runs have, and marks it as matched. Those of one unit stand together. */
void pairs_match(struct costs *before, struct costs *after, pair_array *pairs);
