/* SPDX-License-Identifier: MIT */

/* Ids of GPU slices. A thread takes them in blocks, so that threads seldom meet. */
#include "trace/ids.h"

#include "trace/trace.h"

#define ID_BLOCK 1024u

static _Atomic uint64_t next_id;
static _Thread_local uint64_t own_next, own_left;

void
gt_ids_init(uint32_t part)
{
   next_id = ((uint64_t)part << GT_ID_BITS) + 1;
}

void
gt_ids_forget(void)
{
   own_left = 0;
}

uint64_t
gt_trace_reserve_ids(uint32_t count)
{
   if (count > ID_BLOCK)
      return atomic_fetch_add(&next_id, count);

   if (own_left < count) {
      own_next = atomic_fetch_add(&next_id, ID_BLOCK);
      own_left = ID_BLOCK;
   }
   own_left -= count;
   own_next += count;
   return own_next - count;
}
