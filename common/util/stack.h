/* SPDX-License-Identifier: MIT */

/*
 * Hands objects from any number of threads to another, without a lock.
 *
 * The receiver takes everything at once. Nobody pops a single link, so there
 * is no ABA problem. All zeroes is an empty stack.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

struct gt_link {
   struct gt_link *next;
};

struct gt_stack {
   _Atomic(struct gt_link *) top;
};

static inline void
gt_stack_push(struct gt_stack *stack, struct gt_link *link)
{
   link->next = atomic_load_explicit(&stack->top, memory_order_relaxed);
   while (!atomic_compare_exchange_weak(&stack->top, &link->next, link))
      continue;
}

/* Empties the stack and returns its links, oldest first. */
static inline struct gt_link *
gt_stack_take(struct gt_stack *stack)
{
   struct gt_link *oldest = NULL;
   for (struct gt_link *link = atomic_exchange(&stack->top, NULL), *next; link; link = next) {
      next = link->next;
      link->next = oldest;
      oldest = link;
   }
   return oldest;
}
