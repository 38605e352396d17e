/* SPDX-License-Identifier: MIT */
#include "analysis/tally.h"

#include <assert.h>
#include <string.h>

#include "tool.h"
#include "util/hash.h"

#define ROW_OVERHEAD 96 /* of an allocation, and its places in the array and the map */

static uint64_t
hash_of(uint64_t kind, const char *name)
{
   return gt_hash(GT_HASH_START ^ kind << 8, name, strlen(name) + 1) | 1;
}

void *
tally_find(struct tally *tally, uint64_t kind, const char *name)
{
   struct row_key *row = gt_map_get(&tally->by_hash, hash_of(kind, name));

   while (row && (row->kind != kind || strcmp(row->name, name) != 0))
      row = row->same_hash;
   return row;
}

void *
tally_get(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   assert(row_size >= sizeof(struct row_key));

   struct row_key *row = tally_find(tally, kind, name);
   if (row)
      return row;

   const uint64_t hash = hash_of(kind, name);
   const size_t name_size = strlen(name) + 1;

   row = allocate(row_size + name_size);
   *row = (struct row_key){
      .same_hash = gt_map_get(&tally->by_hash, hash),
      .kind = kind,
      .name = memcpy((char *)row + row_size, name, name_size),
      .index = tally->rows.count,
   };
   tally->size += row_size + name_size + ROW_OVERHEAD;
   need_memory(gt_array_push(&tally->rows, row) && gt_map_put(&tally->by_hash, hash, row));
   return row;
}

void *
tally_get_within(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   if (tally->size < tally->max_size)
      return tally_get(tally, kind, name, row_size);

   void *row = tally_find(tally, kind, name);
   tally->overflowed |= !row;
   return row;
}

void *
tally_get_or_others(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   void *row = tally_get_within(tally, kind, name, row_size);
   return row ? row : tally_get(tally, kind, TALLY_OTHERS, row_size);
}

static int
compare_pointed(const void *a, const void *b, void *compare)
{
   return (*(int (**)(const void *, const void *))compare)(*(void *const *)a, *(void *const *)b);
}

void
tally_sort(struct tally *tally, int (*compare)(const void *a, const void *b))
{
   if (tally->rows.count)
      qsort_r(tally->rows.items, tally->rows.count, sizeof(void *), compare_pointed, &compare);
}

void
tally_finish(struct tally *tally, void (*finish_row)(void *row))
{
   gt_array_foreach(row, &tally->rows) {
      if (finish_row)
         finish_row(*row);
      free(*row);
   }
   gt_array_finish(&tally->rows);
   gt_map_finish(&tally->by_hash, NULL);
}
