/* SPDX-License-Identifier: MIT */
#include "trace/sources.h"

#include "util/patience.h"

static struct {
   pthread_mutex_t lock;
   struct gt_source *first;
} sources = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Needs the lock. The link to it, or the one that ends the list. */
static struct gt_source **
find(const struct gt_source *source)
{
   struct gt_source **link = &sources.first;

   while (*link && *link != source)
      link = &(*link)->next;
   return link;
}

void
gt_source_add(struct gt_source *source)
{
   pthread_mutex_lock(&sources.lock);
   struct gt_source **link = find(source);
   if (!*link) {
      source->next = NULL;
      source->visitors = 0;
      *link = source;
   }
   pthread_mutex_unlock(&sources.lock);
}

/* Leaves `from`, unless it is NULL, and enters the next. */
static struct gt_source *
step(struct gt_source *from)
{
   struct gt_source *next = NULL;
   const bool locked = gt_lock_within(&sources.lock, GT_LOCK_PATIENCE);

   if (locked)
      next = from ? from->next : sources.first;
   while (next && next->is_leaving)
      next = next->next;
   if (next)
      next->visitors++;
   if (from)
      from->visitors--;
   if (locked)
      pthread_mutex_unlock(&sources.lock);
   return next;
}

void
gt_sources_visit(void (*visit)(struct gt_source *source, enum gt_poll mode), enum gt_poll mode)
{
   for (struct gt_source *source = step(NULL); source; source = step(source))
      visit(source, mode);
}

bool
gt_sources_unlist(struct gt_source *source)
{
   pthread_mutex_lock(&sources.lock);
   const bool is_listed = source->is_leaving = *find(source) != NULL;
   pthread_mutex_unlock(&sources.lock);
   if (!is_listed)
      return false;

   /* No limit: the device must not go while its driver is in a call of ours. */
   GT_AWAIT(!source->visitors, UINT64_MAX);

   pthread_mutex_lock(&sources.lock);
   *find(source) = source->next;
   pthread_mutex_unlock(&sources.lock);
   return true;
}

void
gt_sources_forget(void)
{
   pthread_mutex_init(&sources.lock, NULL);
   sources.first = NULL;
}
