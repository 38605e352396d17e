/* SPDX-License-Identifier: MIT */

/* A growing array. All zeroes is an empty one. Not thread safe. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define GT_ARRAY(type)                                                                             \
   struct {                                                                                        \
      type *items;                                                                                 \
      uint32_t count, capacity;                                                                    \
   }

bool gt_array_grow(void *items_pointer, uint32_t *capacity, uint64_t wanted, size_t item_size);

/* Makes room for `more` items. False, with the array unchanged, when memory is short. */
#define gt_array_reserve(array, more)                                                              \
   ((array)->capacity - (array)->count >= (more) ||                                                \
    gt_array_grow(&(array)->items, &(array)->capacity, (uint64_t)(array)->count + (more),          \
                  sizeof(__typeof__(*(array)->items))))

/* A new, uninitialised last item, or NULL. */
#define gt_array_add(array) (gt_array_reserve(array, 1) ? &(array)->items[(array)->count++] : NULL)

/* Appends a value. False when memory is short. */
#define gt_array_push(array, ...)                                                                  \
   (gt_array_reserve(array, 1) ? ((array)->items[(array)->count++] = (__VA_ARGS__), true) : false)

#define gt_array_last(array) (&(array)->items[(array)->count - 1])

/* The loop must not add or remove items. */
#define gt_array_foreach(item, array)                                                              \
   for (__typeof__(*(array)->items) *item = (array)->items,                                        \
                                    *item##_end_ = (array)->count ? item + (array)->count : item;  \
        item != item##_end_; assert(item##_end_ == (array)->items + (array)->count), item++)

#define gt_array_finish(array)                                                                     \
   (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)
