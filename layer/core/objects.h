/* SPDX-License-Identifier: MIT */

/*
 * What the layer remembers about the program's objects. Thread safe, on
 * Vulkan's own terms: nobody uses an object while it is being destroyed.
 */
#pragma once

#include "core/dispatch.h"
#include "trace/memory.h"
#include "trace/shader.h"
#include "util/map.h"

enum object_kind {
   OBJECT_SHADER_MODULE,
   OBJECT_SHADER,
   OBJECT_PIPELINE,
   OBJECT_RENDER_PASS,
   OBJECT_FRAMEBUFFER,
   OBJECT_IMAGE_VIEW,
   OBJECT_SEMAPHORE,
   OBJECT_EVENT,
   OBJECT_MEMORY,
   OBJECT_IMAGE,
   OBJECT_BUFFER,
   OBJECT_SWAPCHAIN,
   OBJECT_HARMLESS_QUERY_POOL, /* of any kind but pipeline statistics */
   OBJECT_STAND_IN,            /* by a hash, and for as long as the device; see hooks/stand_ins.c */
   OBJECT_KIND_COUNT,
};

#define MAX_KEPT_STAGES 5

/* The shaders of a module, a shader object or a pipeline, summed up in any order. */
struct shaders {
   uint64_t hash;
   uint64_t variant_hash; /* of their specialisation */
   uint32_t workgroup[3]; /* zeroes if unknown */

   /* Of the stage that says most about the work. Any pointer may be NULL. */
   uint32_t rank;
   VkShaderStageFlags stage;
   struct gt_name *entry_point, *debug_name, *variant, *source;
   uint64_t fingerprint;

   /* For --shaders. A module has one, of no stage. */
   uint32_t code_count;
   VkShaderStageFlags code_stages[MAX_KEPT_STAGES];
   const struct gt_code *code[MAX_KEPT_STAGES];
};

struct object {
   _Atomic(struct gt_name *) debug_name; /* may be NULL */
   struct gt_name *default_name;         /* while it is */

   _Atomic(struct object *) stand_in; /* a module's, which shares its debug name */

   union {
      struct { /* a module, a shader, a pipeline or a stand-in */
         struct shaders shaders;
         const struct gt_shader *described; /* or NULL */
      };
      struct { /* a semaphore or an event */
         uint64_t created;
         bool is_timeline;
         atomic_bool is_set_by_device; /* a command has been recorded that would */
         _Atomic uint64_t set_until;   /* by the host; UINT64_MAX while it is set */
      };
      struct { /* memory */
         struct gt_allocation allocation;
         uint64_t first_resource; /* that was bound to it, or 0 */
         bool is_shared;          /* another was too */
      };
      uint64_t bound_to; /* a buffer or an image: the memory that it was the first in, or 0 */
      struct {           /* a swapchain */
         struct gt_display *display;
         VkPresentModeKHR present_mode;
      };
   };

   /* A module's first words of SPIR-V, the view mask of each subpass, or an image's format. */
   uint32_t word_count;
   uint32_t words[];
};

struct objects {
   pthread_mutex_t stand_in_lock; /* for adding one */
   pthread_mutex_t keep_lock;     /* keeps semaphores, events and memory that others look at */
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

/* Accepts NULL. */
static inline struct gt_name *
object_name(const struct object *object)
{
   struct gt_name *debug_name = object ? object->debug_name : NULL;
   return debug_name || !object ? debug_name : object->default_name;
}
