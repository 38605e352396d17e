/* SPDX-License-Identifier: MIT */

/*
 * A map from API handles (never 0) to pointers (never NULL). Thread safe.
 *
 * Changes take a lock. A look-up takes it only when it ran into a change.
 * The map does not own its values. All zeroes is an empty map.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

#define GT_MAP_FACTOR 0x9e3779b97f4a7c15ull

struct gt_map_slot {
   _Atomic uint64_t key;
   _Atomic(void *) value;
};

/* Linear probing, at most half full. */
struct gt_map_table {
   /* A reader may still be in an outgrown table. Together they are smaller than this one. */
   struct gt_map_table *outgrown;
   uint32_t mask;
   struct gt_map_slot slots[];
};

struct gt_map {
   pthread_mutex_t lock;
   atomic_uint version; /* odd during a change */
   _Atomic(struct gt_map_table *) table;
   uint32_t count;
};

/* `destroy`, unless NULL, is called for each value that is left. */
void gt_map_finish(struct gt_map *map, void (*destroy)(void *value));

/* The key's slot, or the empty one where it would go. */
static GT_INLINE struct gt_map_slot *
gt_map_probe(struct gt_map_table *table, uint64_t key)
{
   for (uint32_t i = (key * GT_MAP_FACTOR) >> 32;; i++) {
      struct gt_map_slot *slot = &table->slots[i & table->mask];
      const uint64_t found = slot->key;

      if (likely(found == key) || !found)
         return slot;
   }
}

/* For the hottest paths: as gt_map_get(), but NULL also if it runs into a change. */
static GT_INLINE void *
gt_map_peek(struct gt_map *map, uint64_t key)
{
   const unsigned version = map->version & ~1u;
   struct gt_map_table *table = map->table;
   void *value = likely(table) ? gt_map_probe(table, key)->value : NULL;

   return likely(version == map->version) ? value : NULL;
}

void *gt_map_get(struct gt_map *map, uint64_t key);

/* The same, faster for a key that is there. */
static GT_INLINE void *
gt_map_get_inline(struct gt_map *map, uint64_t key)
{
   void *value = gt_map_peek(map, key);
   return likely(value) ? value : gt_map_get(map, key);
}

/* Adds or replaces. False when memory is short. */
bool gt_map_put(struct gt_map *map, uint64_t key, void *value);

/* Returns the value that the key had, or NULL. */
void *gt_map_remove(struct gt_map *map, uint64_t key);
