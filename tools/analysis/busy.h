/* SPDX-License-Identifier: MIT */

/*
 * When at least one of some intervals was running, in bounded memory.
 *
 * At the limit, old stretches that lie close together are joined. A joined
 * stretch knows how much of it was idle, so the total stays exact, and the
 * longest gaps are never closed. Only an interval that comes later still, and
 * covers part of such a stretch, has to be estimated.
 */
#pragma once

#include "util/array.h"

struct stretch {
   uint64_t start, end;
   uint64_t idle;
   uint64_t opener; /* the id of the interval that it starts with */
};

/* All zeroes is idle. */
struct busy {
   GT_ARRAY(struct stretch) stretches; /* in order, and apart */
   uint32_t limit;                     /* 0: BUSY_MAX_LIMIT */
   uint64_t doubt;                     /* how far off the total may be */
};

#define BUSY_LEAST_LIMIT 32u
#define BUSY_MIN_LIMIT 256u /* that still keeps enough of the longest gaps for a report */
#define BUSY_MAX_LIMIT 16384u

void busy_add(struct busy *busy, uint64_t start, uint64_t end, uint64_t id);
uint64_t busy_total(const struct busy *busy);

/* Lowers its limit, and gives back the memory beyond that. */
void busy_shrink(struct busy *busy, uint32_t limit);

/* Its `doubt` stays. */
void busy_finish(struct busy *busy);

/* Exact for recent times, and an estimate where stretches have been joined. */
uint64_t busy_within(const struct busy *busy, uint64_t from, uint64_t to);

/* When it was last busy, or 0. */
static inline uint64_t
busy_until(const struct busy *busy)
{
   return busy->stretches.count ? gt_array_last(&busy->stretches)->end : 0;
}

/* The busy part of `from` to `to` that lies in this stretch, if its idle time is spread evenly. */
double stretch_busy_within(const struct stretch *stretch, uint64_t from, uint64_t to);
