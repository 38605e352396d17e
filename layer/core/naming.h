/* SPDX-License-Identifier: MIT */

/*
 * What a pipeline's work is called. Its code can reach it in many ways: modules,
 * inline SPIR-V, libraries, module identifiers and pipeline binaries. Each must
 * lead to the same `struct shaders`, and so to the same name. Thread safe.
 */
#pragma once

#include "core/device.h"

/* Of a module with this SPIR-V. */
struct shaders shaders_of_code(const void *code, size_t size);

/* Of a compute, graphics or ray-tracing pipeline's create info. */
struct shaders shaders_of_pipeline(struct vulkan_device *device, const void *create_info);
struct shaders shaders_of_object(struct vulkan_device *device, const VkShaderCreateInfoEXT *info);

/* A library's or a shader's debug name passes to what is made from it. */
struct shaders shaders_inherited(const struct object *from);

struct shader_origin {
   uint64_t compile_ns; /* its share of the call */
   const void *caller;
   VkPipelineCreateFlags added_flags; /* by us */
   bool is_library;                   /* so it never runs as it is */
};

/* Remembers a new pipeline or shader object. Accepts a null handle. */
void naming_add(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
                const struct shaders *shaders, const struct shader_origin *origin);

/* The hash of the binaries' keys, in any order. */
uint64_t naming_hash_binaries(struct vulkan_device *device, const VkPipelineBinaryKHR *binaries,
                              uint32_t count);
