/* SPDX-License-Identifier: MIT */
#include "analysis/select.h"

#include <assert.h>

/* Hoare's FIND. The pivots are scattered, so that no regular pattern of times makes it slow. */
uint64_t
select_rank(uint64_t *values, uint32_t count, uint32_t rank)
{
   assert(rank < count);

   uint32_t scatter = count;
   for (int64_t low = 0, high = count - 1; low < high;) {
      scatter = scatter * 1664525 + 1013904223;

      const uint64_t pivot = values[low + (scatter * (uint64_t)(high - low + 1) >> 32)];
      int64_t up = low, down = high;

      while (up <= down) {
         while (values[up] < pivot)
            up++;
         while (values[down] > pivot)
            down--;
         if (up <= down) {
            const uint64_t held = values[up];
            values[up++] = values[down];
            values[down--] = held;
         }
      }
      low = down < rank ? up : low;
      high = rank < up ? down : high;
   }
   return values[rank];
}
