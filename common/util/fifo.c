/* SPDX-License-Identifier: MIT */
#include "util/fifo.h"

#include <stdlib.h>

static struct gt_fifo_chunk *
take_chunk(struct gt_fifo *fifo)
{
   struct gt_fifo_chunk *chunk = NULL;

   if (!fifo->spare)
      fifo->spare = gt_stack_take(&fifo->returned);

   if (fifo->spare) {
      chunk = container_of(fifo->spare, struct gt_fifo_chunk, spare);
      fifo->spare = fifo->spare->next;
   } else if (fifo->chunks_left) {
      chunk = malloc(sizeof(*chunk) + (size_t)GT_FIFO_CHUNK_ITEMS * fifo->item_size);
      fifo->chunks_left -= chunk != NULL;
   }

   if (chunk) {
      atomic_init(&chunk->next, NULL);
      atomic_init(&chunk->written, 0);
   }
   return chunk;
}

bool
gt_fifo_init(struct gt_fifo *fifo, uint32_t item_size, uint32_t max_items)
{
   /* The consumer keeps a drained chunk until there is a next one, so one is too few. */
   *fifo = (struct gt_fifo){
      .item_size = item_size,
      .chunks_left = MAX2(DIV_ROUND_UP(max_items, GT_FIFO_CHUNK_ITEMS), 2),
   };
   fifo->head = fifo->tail = take_chunk(fifo);
   return fifo->head != NULL;
}

void
gt_fifo_finish(struct gt_fifo *fifo)
{
   for (struct gt_fifo_chunk *chunk = fifo->head, *next; chunk; chunk = next) {
      next = chunk->next;
      free(chunk);
   }

   fifo->chunks_left = 0;
   for (struct gt_fifo_chunk *chunk; (chunk = take_chunk(fifo));)
      free(chunk);
}

bool
gt_fifo_next_tail(struct gt_fifo *fifo)
{
   struct gt_fifo_chunk *chunk = take_chunk(fifo);
   if (!chunk)
      return false;

   atomic_store_explicit(&fifo->tail->next, chunk, memory_order_release);
   fifo->tail = chunk;
   return true;
}

bool
gt_fifo_next_head(struct gt_fifo *fifo)
{
   struct gt_fifo_chunk *next = atomic_load_explicit(&fifo->head->next, memory_order_acquire);
   if (!next)
      return false;

   gt_stack_push(&fifo->returned, &fifo->head->spare);
   fifo->head = next;
   fifo->read = 0;
   return true;
}
