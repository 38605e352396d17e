/* SPDX-License-Identifier: MIT */

/* FNV-1a. Shader names in traces come from it, so its results must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GT_HASH_START 0xcbf29ce484222325ull

static inline uint64_t
gt_hash(uint64_t hash, const void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3ull;
   return hash;
}
