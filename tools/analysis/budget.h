/* SPDX-License-Identifier: MIT */

/*
 * Finds the time up to which events fit into a limit, when they come in any order and are too many
 * to hold. The user charges for all events before `until`, and repeats that for as long as
 * budget_settle() is false. That is once if they fit, and usually twice if they do not.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BUDGET_BINS 1024

struct budget {
   uint64_t limit, spent;
   uint64_t until;

   /* The bins divide the time from `from` to `until`. The first also has all that is earlier. */
   uint64_t from, step;
   uint64_t bins[BUDGET_BINS];
};

/* The events lie before `to`, and mostly from `from` on. */
void budget_init(struct budget *budget, uint64_t limit, uint64_t from, uint64_t to);

void budget_charge(struct budget *budget, uint64_t time, uint64_t cost);

static inline bool
budget_is_exceeded(const struct budget *budget)
{
   return budget->spent > budget->limit;
}

/* Ends a round. Returns whether its events fitted; if not, `until` is now earlier. */
bool budget_settle(struct budget *budget);
