/* SPDX-License-Identifier: MIT */
#include "core/memory.h"

void
memory_note_binding(struct vulkan_device *device, enum object_kind kind, uint64_t resource,
                    VkDeviceMemory memory)
{
   struct objects *objects = &device->objects;
   struct object *block = object_find(objects, OBJECT_MEMORY, (uint64_t)memory);
   if (!block)
      return;

   /* Several threads may bind to one block at once. */
   pthread_mutex_lock(&objects->keep_lock);
   const bool was_shared = block->is_shared;
   struct object *first = NULL;

   block->is_shared = block->first_resource != 0;
   if (!block->is_shared) {
      first = object_find(objects, kind, resource);
      first = first ? first : object_add(objects, kind, resource, 0);
      block->first_resource = resource;
   }
   if (first)
      first->bound_to = (uint64_t)memory;
   if (!was_shared && !block->debug_name)
      gt_allocation_rename(&block->allocation, object_name(first));
   pthread_mutex_unlock(&objects->keep_lock);
}

void
memory_note_name(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
                 const struct object *named)
{
   struct objects *objects = &device->objects;
   const bool is_memory = kind == OBJECT_MEMORY;

   /* Memory may be freed before what is bound to it. */
   pthread_mutex_lock(&objects->keep_lock);
   struct object *block = object_find(objects, OBJECT_MEMORY, is_memory ? handle : named->bound_to);

   if (block &&
       (is_memory || (block->first_resource == handle && !block->is_shared && !block->debug_name)))
      gt_allocation_rename(&block->allocation, named->debug_name);
   pthread_mutex_unlock(&objects->keep_lock);
}
