/* SPDX-License-Identifier: MIT */

/* Ids of GPU slices. Their users take them in blocks. */
#include "trace/ids.h"

#include "trace/trace.h"

static _Atomic uint64_t next_id;

void
gt_ids_init(uint32_t part)
{
   next_id = ((uint64_t)part << GT_ID_BITS) + 1;
}

uint64_t
gt_trace_reserve_ids(uint32_t count)
{
   return atomic_fetch_add(&next_id, count);
}
