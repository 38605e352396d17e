/* SPDX-License-Identifier: MIT */

/*
 * Recognises a module of SPIR-V among a program's data, even if the program patched its
 * head before use, as llama.cpp does to add execution modes. So it covers only the body:
 * all from the first type on.
 */
#pragma once

#include <string.h>

#include "util/hash.h"

#define SPIRV_MAGIC 0x07230203u

/* The body's size in bytes; 0 if this is no SPIR-V. The code need not be aligned. */
static inline uint32_t
gt_spirv_body_size(const void *code, size_t size)
{
   enum {
      HEADER_BYTES = 20,
      FIRST_TYPE_OPCODE = 19,
      LAST_TYPE_OPCODE = 39
   };
   uint32_t word = 0;

   if (size < HEADER_BYTES || size > UINT32_MAX || memcmp(code, &(uint32_t){SPIRV_MAGIC}, 4) != 0)
      return 0;

   for (size_t at = HEADER_BYTES; at + sizeof(word) <= size; at += sizeof(word) * (word >> 16)) {
      memcpy(&word, (const char *)code + at, sizeof(word));
      if ((word & 0xffff) >= FIRST_TYPE_OPCODE && (word & 0xffff) <= LAST_TYPE_OPCODE)
         return size - at;
      if (!(word >> 16))
         break;
   }
   return 0;
}

/* The upper half is that size, which rules most modules out unread. */
static inline uint64_t
gt_spirv_fingerprint(const void *code, size_t size)
{
   const uint32_t body = gt_spirv_body_size(code, size);
   const uint64_t hash = gt_hash(GT_HASH_START, (const char *)code + size - body, body);

   return body ? (uint64_t)body << 32 | (uint32_t)(hash ^ hash >> 32) : 0;
}
