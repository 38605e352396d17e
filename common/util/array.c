/* SPDX-License-Identifier: MIT */
#include "util/array.h"

#include <string.h>

#include "util/macros.h"

bool
gt_array_grow(void *items_pointer, uint32_t *capacity, uint64_t wanted, size_t item_size)
{
   const uint64_t grown = MAX2(wanted, MAX2(*capacity * 2ull, 4));
   if (grown > UINT32_MAX)
      return false;

   void *items;
   memcpy(&items, items_pointer, sizeof(items));
   items = reallocarray(items, grown, item_size);
   if (!items)
      return false;

   memcpy(items_pointer, &items, sizeof(items));
   *capacity = grown;
   return true;
}
