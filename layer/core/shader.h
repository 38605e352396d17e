/* SPDX-License-Identifier: MIT */

/* What the layer learns from SPIR-V. */
#pragma once

#include "core/dispatch.h"

/* How many words at the start of a module spirv_workgroup_size() can need: 0 for most graphics. */
size_t spirv_words_to_keep(const uint32_t *code, size_t word_count);

/* Leaves zeroes for a size that the module does not state in plain or specialised constants. */
void spirv_workgroup_size(const uint32_t *code, size_t word_count, const char *entry_point,
                          const VkSpecializationInfo *specialization, uint32_t size[3]);

/* The name of the file that it was compiled from, within the code; or NULL. */
const char *spirv_source_file(const uint32_t *code, size_t word_count);

/* As "id=value id=value". A large value is in hex, since it may be a float. */
void specialization_format(const VkSpecializationInfo *specialization, char *out, size_t size);

struct shader_stage {
   VkShaderStageFlags bit;
   const char *name, *extension;
};

/* The last of these in the pipeline's order. */
const struct shader_stage *shader_stage_of(VkShaderStageFlags stages);
