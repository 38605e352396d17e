/* SPDX-License-Identifier: MIT */

/* Rows that are found by a number and a name. Each user has its own type of row. */
#pragma once

#include "util/array.h"
#include "util/hash.h"
#include "util/macros.h"

/* The first member of a row. */
struct row_key {
   struct row_key *same_bucket;
   uint64_t kind;
   const char *name; /* the row's own copy */
   uint32_t index, hash;
};

/* All zeroes is an empty one. */
struct tally {
   GT_ARRAY(void *) rows; /* in the order of their first appearance, unless the user sorts them */
   struct row_key **buckets;
   uint32_t bucket_count; /* a power of two, and no less than that of the rows */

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

#define TALLY_MEMO_BITS 8

/* Rows that were found lately, by the address of the name. All zeroes is an empty one. */
struct tally_memo {
   struct tally_memo_slot {
      const char *name;
      struct row_key *row;
   } slots[1 << TALLY_MEMO_BITS];
};

/* tally_get_or_others(), for a name that stays where and as it is while the memo is in use. */
static inline void *
tally_recall(struct tally *tally, struct tally_memo *memo, uint64_t kind, const char *name,
             size_t row_size)
{
   struct tally_memo_slot *slot =
      &memo->slots[gt_hash_word(kind, (uintptr_t)name) >> (64 - TALLY_MEMO_BITS)];

   if (unlikely(slot->name != name || slot->row->kind != kind))
      *slot = (struct tally_memo_slot){name, tally_get_or_others(tally, kind, name, row_size)};
   return slot->row;
}

/* The comparison is given two rows. */
void tally_sort(struct tally *tally, int (*compare)(const void *a, const void *b));

/* Leaves it empty, with its limit. `finish_row` may be NULL. */
void tally_finish(struct tally *tally, void (*finish_row)(void *row));
