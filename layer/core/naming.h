/* SPDX-License-Identifier: MIT */

/*
 * What a pipeline's work is called. Its code can reach it in many ways: modules,
 * inline SPIR-V, libraries, module identifiers and pipeline binaries. Each must
 * lead to the same `struct shaders`, and so to the same name. Thread safe.
 */
#pragma once

#include "core/device.h"

/* Of a compute, graphics or ray-tracing pipeline's create info. */
struct shaders shaders_of_pipeline(struct vulkan_device *device, const void *create_info);
struct shaders shaders_of_object(struct vulkan_device *device, const VkShaderCreateInfoEXT *info);

/* A library's or a shader's debug name passes to what is made from it. */
struct shaders shaders_inherited(const struct object *from);

/* Remembers a new pipeline or shader object. Accepts a null handle. */
void naming_add(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
                const struct shaders *shaders);

/* The hash of the binaries' keys, in any order. */
uint64_t naming_hash_binaries(struct vulkan_device *device, const VkPipelineBinaryKHR *binaries,
                              uint32_t count);
