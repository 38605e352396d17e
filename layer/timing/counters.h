/* SPDX-License-Identifier: MIT */

/*
 * The instrument of --counters: shader invocations, from pipeline statistics.
 *
 * Only one such query may be active, and the program's own come first. So ours
 * are short: one around a dispatch, and one from the first draw in a subpass up to
 * whatever it may not span. A pass's figure is the sum of its queries.
 *
 * Their results follow the recording's timestamps, and are read back with them.
 */
#pragma once

#include "recording/recording.h"

/* An entry's `count` is the number of its query's first result among the counters, or: */
#define COUNT_NONE UINT32_MAX          /* it needs no query of its own */
#define COUNT_MISSING (UINT32_MAX - 1) /* it could not be counted */

extern const struct instrument counters_instrument;

static inline bool
has_counters(const struct recording *recording)
{
   return recording->state[INSTRUMENT_COUNTERS] != NULL;
}

/* Of an ended recording: its count of timestamps. */
uint32_t counters_first_result(const struct recording *recording);

struct invocation_counts {
   uint64_t compute, vertices, fragments;
   bool has_compute, has_vertices, has_fragments;
   bool is_partial;
};

/* For a command of a recording that has them. `results` are its run's, or NULL. */
void counters_add(struct invocation_counts *counts, const struct recording *recording,
                  const struct entry *entry, const uint64_t *results);

/* Returns how many it has filled in, of at most three. */
uint32_t counters_as_fields(const struct invocation_counts *counts, struct gt_field *fields);
