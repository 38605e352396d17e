/* SPDX-License-Identifier: MIT */

/* The heaviest few of any number of items. Of two that weigh the same, the earlier comes first. */
#pragma once

#include "util/array.h"

/* The first member of an item. */
struct rank {
   uint64_t weight, arrival;
};

/* All zeroes but for `room`, which must not change, is an empty one. */
struct ranking {
   uint32_t room;
   GT_ARRAY(struct rank *) items; /* heaviest first, once it is settled */
   uint64_t offered;              /* how many items had any weight */
   uint64_t floor;                /* an item that weighs no more has no chance */
};

/* A zeroed item to fill in at once, or NULL if that weight has no chance. */
void *ranking_offer(struct ranking *ranking, uint64_t weight, size_t item_size);

/* Sorts the items, and drops those for which there is no room. */
void ranking_settle(struct ranking *ranking);

void ranking_finish(struct ranking *ranking);
