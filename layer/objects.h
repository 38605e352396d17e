/* SPDX-License-Identifier: MIT */

/*
 * What the layer remembers about the program's objects. Thread safe, on
 * Vulkan's own terms: nobody uses an object while it is being destroyed.
 */
#pragma once

#include "dispatch.h"
#include "trace/trace.h"
#include "util/map.h"

enum object_kind {
   OBJECT_SHADER_MODULE,
   OBJECT_SHADER,
   OBJECT_PIPELINE,
   OBJECT_RENDER_PASS,
   OBJECT_FRAMEBUFFER,
   OBJECT_IMAGE_VIEW,
   OBJECT_MEMORY,
   OBJECT_IMAGE,
   OBJECT_KIND_COUNT,
};

struct object {
   _Atomic(struct gt_name *) name; /* may be NULL */

   uint64_t hash;         /* of its shader code */
   uint32_t workgroup[3]; /* zeroes if unknown */
   uint64_t bytes;        /* of memory */

   /* A module's first words of SPIR-V, the view mask of each subpass, or an image's format. */
   uint32_t word_count;
   uint32_t words[];
};

struct objects {
   struct gt_map maps[OBJECT_KIND_COUNT];
};

void objects_finish(struct objects *objects);

/* A zeroed object with room for some words, or NULL. Replaces any other of this handle. */
struct object *object_add(struct objects *objects, enum object_kind kind, uint64_t handle,
                          uint32_t word_count);
void object_remove(struct objects *objects, enum object_kind kind, uint64_t handle);

static inline struct object *
object_find(struct objects *objects, enum object_kind kind, uint64_t handle)
{
   return gt_map_get(&objects->maps[kind], handle);
}

static inline struct gt_name *
object_name(struct objects *objects, enum object_kind kind, uint64_t handle)
{
   struct object *object = object_find(objects, kind, handle);
   return object ? object->name : NULL;
}
