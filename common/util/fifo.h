/* SPDX-License-Identifier: MIT */

/*
 * A queue of fixed-size items from one producer to one consumer, without a lock.
 *
 * Items live in chunks, which the consumer hands back for reuse. So the producer
 * allocates only when more items are waiting than ever before, up to a limit.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"
#include "util/stack.h"

#define GT_FIFO_CHUNK_ITEMS 256

struct gt_fifo_chunk {
   struct gt_link spare;
   _Atomic(struct gt_fifo_chunk *) next;
   atomic_uint written;
   _Alignas(8) char items[];
};

struct gt_fifo {
   uint32_t item_size;

   /* The producer's. */
   struct gt_fifo_chunk *tail;
   struct gt_link *spare;
   uint32_t chunks_left;

   /* The consumer's. */
   struct gt_fifo_chunk *head;
   uint32_t read;

   struct gt_stack returned;
};

bool gt_fifo_init(struct gt_fifo *fifo, uint32_t item_size, uint32_t max_items);
void gt_fifo_finish(struct gt_fifo *fifo);

/* For the functions below, when a chunk is used up. False if there is no next one. */
bool gt_fifo_next_tail(struct gt_fifo *fifo);
bool gt_fifo_next_head(struct gt_fifo *fifo);

static inline unsigned
gt_fifo_tail_count(const struct gt_fifo *fifo)
{
   return atomic_load_explicit(&fifo->tail->written, memory_order_relaxed);
}

/* Producer: room for the next item, or NULL when full. Commit makes it visible. */
static inline void *
gt_fifo_reserve(struct gt_fifo *fifo)
{
   const size_t written = gt_fifo_tail_count(fifo);
   if (unlikely(written == GT_FIFO_CHUNK_ITEMS))
      return gt_fifo_next_tail(fifo) ? fifo->tail->items : NULL;
   return fifo->tail->items + written * fifo->item_size;
}

static inline void
gt_fifo_commit(struct gt_fifo *fifo)
{
   atomic_store_explicit(&fifo->tail->written, gt_fifo_tail_count(fifo) + 1, memory_order_release);
}

/*
 * Consumer: removes up to `limit` of the oldest items, which lie in a row, and returns how
 * many. They are valid until the next call.
 */
static inline uint32_t
gt_fifo_pop(struct gt_fifo *fifo, uint32_t limit, const void **items)
{
   if (unlikely(fifo->read == GT_FIFO_CHUNK_ITEMS) && !gt_fifo_next_head(fifo))
      return 0;

   const uint32_t written = atomic_load_explicit(&fifo->head->written, memory_order_acquire);
   const uint32_t count = MIN2(written - fifo->read, limit);

   *items = fifo->head->items + (size_t)fifo->read * fifo->item_size;
   fifo->read += count;
   return count;
}
