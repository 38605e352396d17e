/* SPDX-License-Identifier: MIT */
#include "trace/name.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "trace/trace.h"

/* Names are never freed, and some programs rename their objects every frame. */
#define MAX_BYTES (32u << 20)

static struct {
   pthread_mutex_t lock;
   void *tree;
   size_t bytes;
} names = {.lock = PTHREAD_MUTEX_INITIALIZER};

void
gt_names_lock(void)
{
   pthread_mutex_lock(&names.lock);
}

void
gt_names_unlock(void)
{
   pthread_mutex_unlock(&names.lock);
}

static int
compare_names(const void *a, const void *b)
{
   return strcmp(((const struct gt_name *)a)->text, ((const struct gt_name *)b)->text);
}

static struct gt_name *
add_name(const char *text)
{
   const size_t size = sizeof(struct gt_name) + strlen(text) + 1;
   struct gt_name *name = names.bytes + size <= MAX_BYTES ? calloc(1, size) : NULL;
   if (!name)
      return NULL;

   name->text = memcpy(name + 1, text, size - sizeof(*name));
   if (!tsearch(name, &names.tree, compare_names)) {
      free(name);
      return NULL;
   }
   names.bytes += size;
   return name;
}

struct gt_name *
gt_name_get(const char *text)
{
   gt_names_lock();
   struct gt_name **found = tfind(&(struct gt_name){.text = text}, &names.tree, compare_names);
   struct gt_name *name = found ? *found : add_name(text);
   gt_names_unlock();
   return name;
}
