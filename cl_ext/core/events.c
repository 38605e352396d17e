/* SPDX-License-Identifier: MIT */
#include "core/events.h"

#include "util/map.h"

/* The part of an id that differs within a process, as far as it fits in a pointer. */
#define ID_MASK (((1ull << GT_ID_BITS) - 1) & UINTPTR_MAX)

/* Many maps, so that threads which ask for events seldom meet. */
static struct gt_map ids[61];

static struct gt_map *
map_of(cl_event event)
{
   return &ids[(uintptr_t)event % ARRAY_SIZE(ids)];
}

void
event_set_id(cl_event event, uint64_t id)
{
   if (!id || !gt_map_put(map_of(event), (uintptr_t)event, (void *)(uintptr_t)(id & ID_MASK)))
      gt_map_remove(map_of(event), (uintptr_t)event);
}

uint64_t
event_find_id(cl_event event, uint64_t id_base)
{
   const uintptr_t low = (uintptr_t)gt_map_get(map_of(event), (uintptr_t)event);
   return low ? id_base | low : 0;
}

/* Handles come again, so a command remembers the event's number. */
static struct gt_map unset_numbers, unset_events;

void
user_event_set(cl_event event)
{
   const uintptr_t number = (uintptr_t)gt_map_remove(&unset_numbers, (uintptr_t)event);
   if (number)
      gt_map_remove(&unset_events, number);
}

void
user_event_created(cl_event event)
{
   static atomic_uint created;
   const uintptr_t number = ++created;

   event_set_id(event, 0);
   user_event_set(event);
   if (number && gt_map_put(&unset_numbers, (uintptr_t)event, (void *)number))
      gt_map_put(&unset_events, number, event);
}

uint64_t
user_event_find_id(cl_event event)
{
   const uintptr_t number = (uintptr_t)gt_map_get(&unset_numbers, (uintptr_t)event);
   return number ? USER_EVENT_ID | number : 0;
}

cl_event
user_event_if_unset(uint64_t id)
{
   return gt_map_get(&unset_events, id & ~USER_EVENT_ID);
}
