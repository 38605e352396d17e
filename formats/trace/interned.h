/* SPDX-License-Identifier: MIT */

/* The texts that a process has interned, by id, at ten bytes each beside the text. */
#pragma once

#include "trace/schema.h"
#include "util/array.h"
#include "util/map.h"

struct interned_entry {
   uint8_t stage; /* the gt_stage that has this name, or GT_STAGE_OTHER */
   bool has_variant;
   char text[];
};

/* All zeroes is an empty one. */
struct interned_table {
   GT_ARRAY(struct interned_entry *) by_id; /* gputap counts its ids from 1 */
   struct gt_map by_far_id;
   uint64_t count;
};

/* Where the entries of any number of tables lie, side by side. All zeroes is an empty one. */
struct interned_store {
   GT_ARRAY(char *) chunks;
   size_t left; /* in the last chunk */
};

void interned_store_finish(struct interned_store *store);

/* Adds or replaces. The id is not 0, and the text is no longer than the reader's limit. */
void interned_put(struct interned_table *table, struct interned_store *store, uint64_t id,
                  const char *text);

void interned_finish(struct interned_table *table);

/* Or NULL. */
static inline struct interned_entry *
interned_find(struct interned_table *table, uint64_t id)
{
   if (likely(id < table->by_id.count && table->by_id.items[id]))
      return table->by_id.items[id];
   return gt_map_get(&table->by_far_id, id);
}

/* Or "". */
static inline const char *
interned_text(struct interned_table *table, uint64_t id)
{
   const struct interned_entry *entry = interned_find(table, id);
   return entry ? entry->text : "";
}
