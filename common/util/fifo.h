/* SPDX-License-Identifier: MIT */

/*
 * A queue of fixed-size items from one producer to one consumer, without a lock.
 *
 * Items live in chunks, which the consumer hands back. So the producer only
 * allocates while its backlog sets a new record, and never beyond the limit.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/stack.h"

struct gt_fifo_chunk;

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

/* Producer: room for the next item, or NULL when full. Commit makes it visible. */
void *gt_fifo_reserve(struct gt_fifo *fifo);
void gt_fifo_commit(struct gt_fifo *fifo);

/* Consumer: removes the oldest item, or returns NULL. It is valid until the next call. */
void *gt_fifo_pop(struct gt_fifo *fifo);
