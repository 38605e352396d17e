/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GT_HASH_START 0xcbf29ce484222325ull

/* FNV-1a. Shader names in traces come from it, so its results must never change. */
static inline uint64_t
gt_hash(uint64_t hash, const void *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3ull;
   return hash;
}

/* Takes in a whole word at once, for keys that never leave the process. */
static inline uint64_t
gt_hash_word(uint64_t hash, uint64_t word)
{
   hash = (hash ^ word) * 0x9e3779b97f4a7c15ull;
   return hash ^ hash >> 32;
}
