/* SPDX-License-Identifier: MIT */

/* What the layer learns from SPIR-V. */
#pragma once

#include "core/dispatch.h"

/* How many words at the start of a module spirv_workgroup_size() can need: 0 for most graphics. */
size_t spirv_words_to_keep(const uint32_t *code, size_t word_count);

/* Leaves zeroes for a size that the module does not state in plain or specialised constants. */
void spirv_workgroup_size(const uint32_t *code, size_t word_count, const char *entry_point,
                          const VkSpecializationInfo *specialization, uint32_t size[3]);
