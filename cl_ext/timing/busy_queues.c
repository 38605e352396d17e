/* SPDX-License-Identifier: MIT */
#include "timing/busy_queues.h"

#include "util/patience.h"

static struct {
   pthread_mutex_t lock;
   GT_ARRAY(struct opencl_queue *) list;
   uint32_t all;
} busy = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The parent writes its own commands. Its busy queues stay marked, and are never listed again. */
static void
forget_in_child(void)
{
   pthread_mutex_init(&busy.lock, NULL);
   gt_array_foreach(queue, &busy.list)
      (*queue)->position = 0;
   busy.list.count = 0;
}

bool
busy_queues_reserve(void)
{
   GT_ONCE(pthread_atfork(NULL, NULL, forget_in_child));

   pthread_mutex_lock(&busy.lock);
   const bool has_room = gt_array_reserve(&busy.list, busy.all + 1 - busy.list.count);
   busy.all += has_room;
   pthread_mutex_unlock(&busy.lock);
   return has_room;
}

void
busy_queues_add(struct opencl_queue *queue)
{
   assert(queue->enqueue_lock && !queue->position);

   pthread_mutex_lock(&busy.lock);
   assert(busy.list.count < busy.all);
   busy.list.items[busy.list.count++] = queue;
   queue->position = busy.list.count;
   queue->is_busy = true;
   pthread_mutex_unlock(&busy.lock);
}

void
busy_queues_remove(struct opencl_queue *queue)
{
   if (!gt_lock_within(&busy.lock, GT_LOCK_PATIENCE))
      return;

   if (queue->position) {
      struct opencl_queue *moved = busy.list.items[--busy.list.count];

      busy.list.items[queue->position - 1] = moved;
      moved->position = queue->position;
      queue->position = 0;
      queue->is_busy = false;
   }
   pthread_mutex_unlock(&busy.lock);
}

/* From the end, because a removal moves the last one. */
struct opencl_queue *
busy_queues_next(uint32_t *cursor)
{
   if (!*cursor || !gt_lock_within(&busy.lock, GT_LOCK_PATIENCE))
      return NULL;

   *cursor = MIN2(*cursor, busy.list.count);
   struct opencl_queue *queue = *cursor ? busy.list.items[--*cursor] : NULL;
   pthread_mutex_unlock(&busy.lock);
   return queue;
}
