/* SPDX-License-Identifier: MIT */

/* The queues that need looking after, so that those which are idle or gone cost nothing. */
#include "queue.h"
#include "util/patience.h"

static struct {
   pthread_mutex_t lock;
   GT_ARRAY(struct queue *) list;
   uint32_t all;
} busy = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The parent writes its own commands. Its busy queues stay marked, so they are never listed again.
 */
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
busy_queues_add(struct queue *queue)
{
   pthread_mutex_lock(&busy.lock);
   busy.list.items[busy.list.count++] = queue;
   queue->position = busy.list.count;
   queue->is_busy = true;
   pthread_mutex_unlock(&busy.lock);
}

void
busy_queues_remove(struct queue *queue)
{
   if (!gt_lock_within(&busy.lock, GT_LOCK_PATIENCE))
      return;

   if (queue->position) {
      struct queue *moved = busy.list.items[--busy.list.count];

      busy.list.items[queue->position - 1] = moved;
      moved->position = queue->position;
      queue->position = 0;
      queue->is_busy = false;
   }
   pthread_mutex_unlock(&busy.lock);
}

/* From the end, because a removal moves the last one. */
struct queue *
busy_queues_next(uint32_t *cursor)
{
   if (!*cursor || !gt_lock_within(&busy.lock, GT_LOCK_PATIENCE))
      return NULL;

   *cursor = MIN2(*cursor, busy.list.count);
   struct queue *queue = *cursor ? busy.list.items[--*cursor] : NULL;
   pthread_mutex_unlock(&busy.lock);
   return queue;
}

static void
gather(struct gt_source *source, enum gt_poll mode)
{
   uint32_t cursor = UINT32_MAX;

   for (struct queue *queue; mode == GT_POLL_RUNNING && (queue = busy_queues_next(&cursor));)
      queue_gather(queue);
}

static void
write_queues(struct gt_source *source, enum gt_poll mode)
{
   uint32_t cursor = UINT32_MAX;

   for (struct queue *queue; (queue = busy_queues_next(&cursor));) {
      queue_write(queue, mode);
      if (!queue->backlog)
         queue_rest(queue);
   }
}

struct gt_source queue_source = {gather, write_queues};
