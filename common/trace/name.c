/* SPDX-License-Identifier: MIT */
#include "trace/name.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "trace/records.h"
#include "util/patience.h"

/* Names are never freed, and some programs rename their objects every frame. */
#define MAX_GIVEN_MIB 32
#define MAX_DERIVED_MIB 32

static struct {
   pthread_mutex_t lock;
   void *tree;
   size_t given_room, derived_room;
} names = {PTHREAD_MUTEX_INITIALIZER, NULL, MAX_GIVEN_MIB << 20, MAX_DERIVED_MIB << 20};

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
add_name(const char *text, size_t *room)
{
   const size_t size = sizeof(struct gt_name) + strlen(text) + 1;
   struct gt_name *name = size <= *room ? calloc(1, size) : NULL;
   if (!name)
      return NULL;

   name->text = memcpy(name + 1, text, size - sizeof(*name));
   if (!tsearch(name, &names.tree, compare_names)) {
      free(name);
      return NULL;
   }
   *room -= size;
   return name;
}

static struct gt_name *
get(const char *text, size_t *room, struct gt_name *note_if_full)
{
   struct gt_name *name = NULL;

   if (gt_lock_within(&names.lock, GT_SECOND)) {
      struct gt_name **found = tfind(&(struct gt_name){.text = text}, &names.tree, compare_names);
      name = found ? *found : add_name(text, room);
      gt_names_unlock();
   }
   if (!name)
      gt_record_named_note(note_if_full);
   return name;
}

struct gt_name *
gt_name_get(const char *text)
{
   return get(text, &names.derived_room,
              GT_STATIC_NAME("there was no room for more names, so some later work is named after "
                             "its command, and notes may be missing"));
}

struct gt_name *
gt_name_get_given(const char *text)
{
   return get(text, &names.given_room,
              GT_STATIC_NAME("there was no room for more debug names, so some later objects are "
                             "named as if they had none"));
}
