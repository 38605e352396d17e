/* SPDX-License-Identifier: MIT */
#include "util/map.h"

#include <stdlib.h>

static uint32_t
home_of(const struct gt_map_table *table, uint64_t key)
{
   return (uint32_t)((key * GT_MAP_FACTOR) >> 32) & table->mask;
}

static GT_INLINE void *
look_up(struct gt_map *map, uint64_t key)
{
   struct gt_map_table *table = map->table;
   return table ? gt_map_probe(table, key)->value : NULL;
}

static __attribute__((noinline)) void *
look_up_locked(struct gt_map *map, uint64_t key)
{
   pthread_mutex_lock(&map->lock);
   void *value = look_up(map, key);
   pthread_mutex_unlock(&map->lock);
   return value;
}

void *
gt_map_get(struct gt_map *map, uint64_t key)
{
   const unsigned version = map->version & ~1u;
   void *value = look_up(map, key);
   return likely(version == map->version) ? value : look_up_locked(map, key);
}

static bool
make_room(struct gt_map *map)
{
   struct gt_map_table *old = map->table;
   const uint32_t old_size = old ? old->mask + 1 : 0;
   if (old && map->count < old_size / 2)
      return true;

   const uint32_t size = MAX2(old_size * 2, 16);
   struct gt_map_table *table = calloc(1, sizeof(*table) + size * sizeof(struct gt_map_slot));
   if (!table)
      return false;

   table->outgrown = old;
   table->mask = size - 1;
   for (uint32_t i = 0; i < old_size; i++) {
      if (old->slots[i].key) {
         struct gt_map_slot *slot = gt_map_probe(table, old->slots[i].key);
         slot->key = old->slots[i].key;
         slot->value = old->slots[i].value;
      }
   }
   map->table = table;
   return true;
}

bool
gt_map_put(struct gt_map *map, uint64_t key, void *value)
{
   pthread_mutex_lock(&map->lock);
   const bool fits = key && make_room(map);
   if (fits) {
      struct gt_map_slot *slot = gt_map_probe(map->table, key);
      map->version++;
      map->count += !slot->key;
      slot->key = key;
      slot->value = value;
      map->version++;
   }
   pthread_mutex_unlock(&map->lock);
   return fits;
}

/* Moves later keys back over the hole, so that handles that come and go leave no tombstones. */
static void
close_hole(struct gt_map_table *table, uint32_t hole)
{
   for (uint32_t i = (hole + 1) & table->mask; table->slots[i].key; i = (i + 1) & table->mask) {
      const uint32_t from_home = (i - home_of(table, table->slots[i].key)) & table->mask;
      if (from_home >= ((i - hole) & table->mask)) {
         table->slots[hole].key = table->slots[i].key;
         table->slots[hole].value = table->slots[i].value;
         hole = i;
      }
   }
   table->slots[hole].key = 0;
   table->slots[hole].value = NULL;
}

void *
gt_map_remove(struct gt_map *map, uint64_t key)
{
   pthread_mutex_lock(&map->lock);
   void *value = look_up(map, key);
   if (value) {
      struct gt_map_table *table = map->table;
      map->version++;
      close_hole(table, gt_map_probe(table, key) - table->slots);
      map->count--;
      map->version++;
   }
   pthread_mutex_unlock(&map->lock);
   return value;
}

void
gt_map_finish(struct gt_map *map, void (*destroy)(void *value))
{
   struct gt_map_table *table = map->table;
   for (uint32_t i = 0; destroy && table && i <= table->mask; i++) {
      if (table->slots[i].key)
         destroy(table->slots[i].value);
   }

   for (struct gt_map_table *outgrown; table; table = outgrown) {
      outgrown = table->outgrown;
      free(table);
   }
   map->table = NULL;
   map->count = 0;
}
