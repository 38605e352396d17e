/* SPDX-License-Identifier: MIT */
#include "formats/trace/interned.h"

#include <string.h>

#include "formats/need.h"

/* An id is near if the array then has no more than this many places for each entry. */
#define MAX_SPARSENESS 8

#define CHUNK_SIZE (32u << 10)

static void *
take_room(struct interned_store *store, size_t size)
{
   assert(size <= CHUNK_SIZE);

   if (size > store->left) {
      char *chunk = malloc(CHUNK_SIZE);

      need_memory(chunk && gt_array_push(&store->chunks, chunk));
      store->left = CHUNK_SIZE;
   }
   store->left -= size;
   return *gt_array_last(&store->chunks) + store->left;
}

void
interned_store_finish(struct interned_store *store)
{
   gt_array_foreach(chunk, &store->chunks)
      free(*chunk);
   gt_array_finish(&store->chunks);
}

void
interned_put(struct interned_table *table, struct interned_store *store, uint64_t id,
             const char *text)
{
   const size_t size = strlen(text) + 1;
   struct interned_entry *entry = take_room(store, sizeof(*entry) + size);

   *entry = (struct interned_entry){0};
   memcpy(entry->text, text, size);
   while (entry->stage < GT_STAGE_OTHER && strcmp(text, gt_stage_name(entry->stage)) != 0)
      entry->stage++;

   if (id / MAX_SPARSENESS > ++table->count) {
      need_memory(gt_map_put(&table->by_far_id, id, entry));
      return;
   }

   while (table->by_id.count <= id)
      need_memory(gt_array_push(&table->by_id, NULL));
   table->by_id.items[id] = entry;
}

void
interned_finish(struct interned_table *table)
{
   gt_array_finish(&table->by_id);
   gt_map_finish(&table->by_far_id, NULL);
}
