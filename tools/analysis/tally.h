/* SPDX-License-Identifier: MIT */

/* Rows that are found by a number and a name. Each user has its own type of row. */
#pragma once

#include "util/array.h"
#include "util/map.h"

/* The first member of a row. */
struct row_key {
   struct row_key *same_hash;
   uint64_t kind;
   const char *name; /* the row's own copy */
   uint32_t index;
};

/* All zeroes is an empty one. */
struct tally {
   GT_ARRAY(void *) rows; /* in the order of their first appearance, unless the user sorts them */
   struct gt_map by_hash;

   size_t size, max_size; /* in bytes; the limit is for tally_get_within() */
   bool overflowed;
};

/* The row, or NULL. */
void *tally_find(struct tally *tally, uint64_t kind, const char *name);

/* The row, which is added with all zeroes after its key if it is new. */
void *tally_get(struct tally *tally, uint64_t kind, const char *name, size_t row_size);

/* The same, but NULL where a new row would pass the tally's limit. */
void *tally_get_within(struct tally *tally, uint64_t kind, const char *name, size_t row_size);

/* The same, but then the one row of that kind for all that found no room. */
void *tally_get_or_others(struct tally *tally, uint64_t kind, const char *name, size_t row_size);

#define TALLY_OTHERS "(others)"

/* The comparison is given two rows. */
void tally_sort(struct tally *tally, int (*compare)(const void *a, const void *b));

/* `finish_row` may be NULL. */
void tally_finish(struct tally *tally, void (*finish_row)(void *row));
