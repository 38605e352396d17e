/* SPDX-License-Identifier: MIT */

/*
 * How long at least one of a queue's slices was running. Slices come roughly in
 * order, so only the latest stretches are kept and memory stays flat. A slice
 * that reaches back before all of those counts only from there on.
 */
#pragma once

#include "util/array.h"

struct stretch {
   uint64_t start, end;
};

/* All zeroes is an idle queue. */
struct busy {
   GT_ARRAY(struct stretch) recent; /* in order, and apart */
   uint64_t retired, retired_until;
};

void busy_add(struct busy *busy, uint64_t start, uint64_t end);
uint64_t busy_total(const struct busy *busy);
void busy_finish(struct busy *busy);
