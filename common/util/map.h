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

struct gt_map_table;

struct gt_map {
   pthread_mutex_t lock;
   atomic_uint version; /* odd during a change */
   _Atomic(struct gt_map_table *) table;
   uint32_t count;
};

/* `destroy`, unless NULL, is called for each value that is left. */
void gt_map_finish(struct gt_map *map, void (*destroy)(void *value));

void *gt_map_get(struct gt_map *map, uint64_t key);

/* Adds or replaces. False when memory is short. */
bool gt_map_put(struct gt_map *map, uint64_t key, void *value);

/* Returns the value that the key had, or NULL. */
void *gt_map_remove(struct gt_map *map, uint64_t key);
