/* SPDX-License-Identifier: MIT */
#include "core/instance.h"

#include <pthread.h>

/* A list, because there are few, and adding to it cannot fail. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct vulkan_instance *list;

static struct vulkan_instance *
find(const void *handle, bool unlist)
{
   pthread_mutex_lock(&list_lock);
   struct vulkan_instance **link = &list;
   while (*link && (*link)->key != dispatch_key(handle))
      link = &(*link)->next;

   struct vulkan_instance *found = *link;
   if (found && unlist)
      *link = found->next;
   pthread_mutex_unlock(&list_lock);
   return found;
}

struct vulkan_instance *
instance_of(const void *handle)
{
   return find(handle, false);
}

void
instance_register(struct vulkan_instance *instance)
{
   instance->key = dispatch_key(instance->handle);
   pthread_mutex_lock(&list_lock);
   instance->next = list;
   list = instance;
   pthread_mutex_unlock(&list_lock);
}

struct vulkan_instance *
instance_unregister(VkInstance handle)
{
   return find(handle, true);
}
