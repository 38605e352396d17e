/* SPDX-License-Identifier: MIT */
#include "trace/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "trace/records.h"
#include "trace/window.h"
#include "trace/writer.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/patience.h"

#define LISTED_GROUPS 10

/* A list is written this often while allocations change, and at once for a clear new peak. */
#define LIST_INTERVAL (250 * GT_MS)

struct gt_heap {
   struct gt_name track;
   struct gt_heap *total, *next;
   uint64_t bytes;
   char name[];
};

/* Live allocations of one heap and name. Those without a name go by their size. */
struct memory_group {
   struct group_key {
      struct gt_heap *heap;
      const struct gt_name *name;
      uint64_t size;
   } key;
   uint64_t count, bytes;
   LIST_ENTRY(memory_group) link;
};

static void write_memory(struct gt_source *source, enum gt_poll mode);

static struct memory_state {
   pthread_mutex_t lock;
   _Atomic(struct gt_heap *) heaps;
   struct gt_map by_key;
   LIST_HEAD(, memory_group) groups;
   uint64_t bytes;
   atomic_bool has_changed, must_list;

   /* The collector's. */
   struct gt_source source;
   uint64_t listed_at, listed_peak;
   uint32_t listed_segment;
   bool window_was_open;
} memory = {.source.write = write_memory};

static void
lock(void)
{
   pthread_mutex_lock(&memory.lock);
}

static void
unlock(void)
{
   pthread_mutex_unlock(&memory.lock);
}

struct gt_heap *
gt_heap_create(const char *name, struct gt_heap *total)
{
   struct gt_heap *heap = calloc(1, sizeof(*heap) + strlen(name) + 1);
   if (!heap)
      return NULL;

   heap->track = (struct gt_name){memcpy(heap->name, name, strlen(name) + 1), .counts_bytes = true};
   heap->total = total;
   GT_ONCE(pthread_atfork(lock, unlock, unlock));
   gt_source_add(&memory.source);

   lock();
   heap->next = memory.heaps;
   memory.heaps = heap;
   unlock();
   return heap;
}

void
gt_heap_close(struct gt_heap *total)
{
   if (!total)
      return;

   lock();
   total->bytes = 0;
   unlock();
   memory.must_list = true;
   gt_record_counter(&total->track, gt_now(), 0);
}

/* Groups. These need the lock. */

static uint64_t
hash_of(const struct group_key *key)
{
   const uint64_t hash = gt_hash_word(GT_HASH_START, (uintptr_t)key->heap);
   return gt_hash_word(gt_hash_word(hash, (uintptr_t)key->name), key->size) | 1;
}

static struct memory_group *
join_group(struct gt_heap *heap, const struct gt_name *name, uint64_t bytes)
{
   const struct group_key key = {heap, name, name ? 0 : bytes};
   struct memory_group *group = gt_map_get(&memory.by_key, hash_of(&key));

   if (!group) {
      group = calloc(1, sizeof(*group));
      if (!group || !gt_map_put(&memory.by_key, hash_of(&key), group)) {
         free(group);
         return NULL;
      }
      group->key = key;
      LIST_INSERT_HEAD(&memory.groups, group, link);
   }
   group->count++;
   group->bytes += bytes;
   memory.has_changed = true;
   return group;
}

static void
leave_group(struct memory_group *group, uint64_t bytes)
{
   assert(group->count && group->bytes >= bytes);
   group->bytes -= bytes;
   memory.has_changed = true;

   if (!--group->count) {
      gt_map_remove(&memory.by_key, hash_of(&group->key));
      LIST_REMOVE(group, link);
      free(group);
   }
}

/* Lets go of the lock. The time is taken under it, so that the latest value is the true one. */
static void
count_and_unlock(struct gt_heap *heap, uint64_t change)
{
   const uint64_t now = gt_now(), own = heap->bytes += change;
   const uint64_t total = heap->total ? heap->total->bytes += change : 0;

   memory.bytes += change;
   unlock();

   gt_record_counter(&heap->track, now, own);
   if (heap->total)
      gt_record_counter(&heap->total->track, now, total);
}

/* Allocations */

void
gt_allocation_init(struct gt_allocation *allocation, struct gt_heap *heap, uint64_t bytes)
{
   lock();
   *allocation = (struct gt_allocation){heap ? join_group(heap, NULL, bytes) : NULL, bytes};

   if (heap && allocation->group) {
      count_and_unlock(heap, bytes);
   } else {
      unlock();
      gt_record_loss(GT_LOSS_MEMORY, 1);
   }
}

void
gt_allocation_finish(struct gt_allocation *allocation)
{
   if (!allocation->group)
      return;

   lock();
   struct gt_heap *heap = allocation->group->key.heap;
   leave_group(allocation->group, allocation->bytes);
   allocation->group = NULL;
   count_and_unlock(heap, -allocation->bytes);
}

void
gt_allocation_rename(struct gt_allocation *allocation, const struct gt_name *name)
{
   lock();
   struct memory_group *old = allocation->group;
   struct memory_group *group = old ? join_group(old->key.heap, name, allocation->bytes) : NULL;

   if (group) {
      allocation->group = group;
      leave_group(old, allocation->bytes);
   }
   unlock();
}

/* Writing */

/* Needs the lock. Returns how many. */
static unsigned
copy_largest(struct memory_group largest[LISTED_GROUPS])
{
   const struct memory_group *group;
   unsigned count = 0;

   LIST_FOREACH(group, &memory.groups, link) {
      unsigned place = count;

      for (; place && largest[place - 1].bytes < group->bytes; place--) {
         if (place < LISTED_GROUPS)
            largest[place] = largest[place - 1];
      }
      if (place < LISTED_GROUPS)
         largest[place] = *group;
      count = MIN2(count + 1, LISTED_GROUPS);
   }
   return count;
}

static void
write_list(const struct memory_group *groups, unsigned count, uint64_t now)
{
   struct gt_name *event = GT_STATIC_NAME(GT_EVENT_ALLOCATIONS);

   gt_write_instant(event, now, &(struct gt_field){"rows", .number = count}, 1);
   for (const struct memory_group *group = groups; group < groups + count; group++) {
      const struct gt_field fields[] = {
         {"track", .text = group->key.heap->name},
         {"name", .text = group->key.name ? group->key.name->text : ""},
         {"count", .number = group->count},
         {"bytes", .number = group->bytes},
      };
      gt_write_instant(event, now, fields, ARRAY_SIZE(fields));
   }
}

/* Changes outside the window were not recorded. Heaps only ever join the list at its head. */
static void
write_heaps_in_use(void)
{
   for (struct gt_heap *heap = memory.heaps; heap; heap = heap->next) {
      if (!gt_lock_within(&memory.lock, GT_LOCK_PATIENCE))
         return;

      const uint64_t bytes = heap->bytes, now = gt_now();
      unlock();
      if (bytes != heap->track.value)
         gt_write_counter(&heap->track, now, bytes);
   }
}

static void
write_memory(struct gt_source *source, enum gt_poll mode)
{
   const uint64_t now = gt_now();
   const bool is_open = gt_window_is_open(now), was_open = memory.window_was_open;
   const bool is_new_segment = memory.listed_at && memory.listed_segment != gt_writer_segment();
   struct memory_group largest[LISTED_GROUPS];

   memory.window_was_open = is_open;
   if (is_open && !was_open && !gt_window_is_always_open())
      write_heaps_in_use();
   if (!is_open || !(memory.has_changed || is_new_segment) ||
       !gt_lock_within(&memory.lock, GT_LOCK_PATIENCE))
      return;

   const bool is_due = is_new_segment || mode == GT_POLL_LAST || memory.must_list ||
                       now - memory.listed_at >= LIST_INTERVAL ||
                       memory.bytes > memory.listed_peak + memory.listed_peak / 4;
   const unsigned count = is_due ? copy_largest(largest) : 0;
   if (is_due) {
      memory.has_changed = memory.must_list = false;
      memory.listed_at = now;
      memory.listed_peak = MAX2(memory.listed_peak, memory.bytes);
      memory.listed_segment = gt_writer_segment();
   }
   unlock();

   if (is_due)
      write_list(largest, count, now);
}
