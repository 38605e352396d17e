/* SPDX-License-Identifier: MIT */
#include "core/objects.h"

#include <stdlib.h>

void
objects_finish(struct objects *objects)
{
   for (unsigned kind = 0; kind < OBJECT_KIND_COUNT; kind++)
      gt_map_finish(&objects->maps[kind], free);
}

struct object *
object_add(struct objects *objects, enum object_kind kind, uint64_t handle, uint32_t word_count)
{
   object_remove(objects, kind, handle);

   struct object *object = calloc(1, sizeof(*object) + word_count * sizeof(*object->words));
   if (!object || !gt_map_put(&objects->maps[kind], handle, object)) {
      free(object);
      return NULL;
   }
   object->word_count = word_count;
   return object;
}

void
object_remove(struct objects *objects, enum object_kind kind, uint64_t handle)
{
   if (object_find(objects, kind, handle))
      free(gt_map_remove(&objects->maps[kind], handle));
}
