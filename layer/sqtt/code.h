/* SPDX-License-Identifier: MIT */

/*
 * A pipeline's machine code. No Vulkan call gives that, so it takes three steps:
 *
 * - At its first bind, the driver's statistics give its shaders and their sizes.
 * - The packets of its first draw or dispatch give their addresses.
 * - Its first submit copies them out. That is the only time when the code is
 *   sure to exist and to be resident.
 *
 * Thread safe. Each step belongs to the thread that moves the state on.
 */
#pragma once

#include "amd/code_object.h"
#include "core/device.h"
#include "sqtt/prototypes.h"

struct sqtt;

enum code_state {
   CODE_UNLOCATED,
   CODE_BUSY, /* being located, or copied */
   CODE_LOCATED,
   CODE_COPIED,

   CODE_SCATTERED, /* its shaders lie too far apart for one object */
   CODE_UNAVAILABLE,
};

struct pipeline_code {
   atomic_uint references;
   uint64_t hash, created;
   _Atomic(struct gt_name *) name;
   atomic_bool was_run;
   atomic_bool was_passed_over; /* its copy would have been inside a capture */

   _Atomic enum code_state state;
   struct amd_shader shaders[AMD_STAGE_COUNT];
   uint32_t shader_count;
   void *bytes;
};

/* All zeroes is an empty one. */
struct code_table {
   pthread_mutex_t lock; /* for additions */
   struct gt_map by_handle;
   uint64_t added;
};

void code_table_finish(struct code_table *table);

/* A new reference to a pipeline that is being bound. NULL when memory is short. */
struct pipeline_code *code_get(struct sqtt *sqtt, VkPipeline pipeline, bool is_ray_tracing);
void code_unref(struct pipeline_code *code);

/* Looks for the addresses in the packets that the driver emitted with the pipeline's state. */
void code_locate(struct pipeline_code *code, struct sqtt *sqtt, const uint32_t *dwords,
                 uint32_t count);

/* If true, the caller copies the shaders end to end, and then calls code_end_copy(). */
bool code_begin_copy(struct pipeline_code *code);

/* `bytes` is NULL if the copy did not happen. */
void code_end_copy(struct pipeline_code *code, const void *bytes);

/* What a shader takes in a copy. The driver aligns its allocations further than this. */
static inline uint32_t
code_copy_size(const struct amd_shader *shader)
{
   return ALIGN_UP(shader->size, 32);
}

uint32_t code_total_size(const struct pipeline_code *code);

/* The description lasts as long as the reference. */
enum code_state code_describe(const struct pipeline_code *code, struct amd_pipeline *pipeline);
