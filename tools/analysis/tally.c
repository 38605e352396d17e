/* SPDX-License-Identifier: MIT */
#include "analysis/tally.h"

#include <assert.h>
#include <string.h>

#include "tool.h"

#define ROW_OVERHEAD 96 /* of an allocation, and its places in the array and the buckets */
#define LEAST_BUCKETS 16

/* A word at a time. The last one overlaps the one before it. */
static GT_INLINE uint32_t
hash_of(uint64_t kind, const char *name)
{
   const size_t size = strlen(name);
   uint64_t hash = gt_hash_word(size, kind << 8 ^ kind >> 24), word = 0;

   if (size < sizeof(word)) {
      for (size_t i = 0; i < size; i++)
         word = word << 8 | (uint8_t)name[i];
   } else {
      for (size_t i = 0; i + sizeof(word) < size; i += sizeof(word)) {
         memcpy(&word, name + i, sizeof(word));
         hash = gt_hash_word(hash, word);
      }
      memcpy(&word, name + size - sizeof(word), sizeof(word));
   }
   return gt_hash_word(gt_hash_word(hash, word), 0);
}

static struct row_key **
bucket_of(const struct tally *tally, uint32_t hash)
{
   return &tally->buckets[hash & (tally->bucket_count - 1)];
}

void *
tally_find(struct tally *tally, uint64_t kind, const char *name)
{
   const uint32_t hash = hash_of(kind, name);
   struct row_key *row = tally->buckets ? *bucket_of(tally, hash) : NULL;

   while (row && (row->hash != hash || row->kind != kind || strcmp(row->name, name) != 0))
      row = row->same_bucket;
   return row;
}

static void
put_in_bucket(struct tally *tally, struct row_key *row)
{
   row->same_bucket = *bucket_of(tally, row->hash);
   *bucket_of(tally, row->hash) = row;
}

static void
double_buckets(struct tally *tally)
{
   free(tally->buckets);
   tally->bucket_count = MAX2(2 * tally->bucket_count, LEAST_BUCKETS);
   tally->buckets = allocate(tally->bucket_count * sizeof(struct row_key *));
   gt_array_foreach(row, &tally->rows)
      put_in_bucket(tally, *row);
}

static void *
add_row(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   assert(row_size >= sizeof(struct row_key));

   const size_t name_size = strlen(name) + 1;
   struct row_key *row = allocate(row_size + name_size);

   *row = (struct row_key){
      .kind = kind,
      .name = memcpy((char *)row + row_size, name, name_size),
      .index = tally->rows.count,
      .hash = hash_of(kind, name),
   };
   if (tally->rows.count == tally->bucket_count)
      double_buckets(tally);
   put_in_bucket(tally, row);
   tally->size += row_size + name_size + ROW_OVERHEAD;
   need_memory(gt_array_push(&tally->rows, row));
   return row;
}

void *
tally_get(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   void *row = tally_find(tally, kind, name);
   return row ? row : add_row(tally, kind, name, row_size);
}

void *
tally_get_within(struct tally *tally, uint64_t kind, const char *name, size_t row_size)
{
   void *row = tally_find(tally, kind, name);

   if (likely(row))
      return row;
   if (tally->size < tally->max_size)
      return add_row(tally, kind, name, row_size);

   tally->overflowed = true;
   return NULL;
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
   free(tally->buckets);
   *tally = (struct tally){.max_size = tally->max_size};
}
