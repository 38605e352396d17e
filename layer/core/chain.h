/* SPDX-License-Identifier: MIT */

/* Reading and changing what the program passes in, which is const and may be read-only. */
#pragma once

#include "core/dispatch.h"
#include "util/array.h"

/* Holds copies of structures. Reusable; finish it as any array. */
typedef GT_ARRAY(uint64_t) chain_storage;

/* The structure of this type in a pNext chain, or NULL. */
static inline const void *
chain_find(const void *chain, VkStructureType type)
{
   const VkBaseInStructure *item = chain;
   while (item && item->sType != type)
      item = item->pNext;
   return item;
}

/* The loader's link to the next layer, in the chain of an instance's or device's create info. */
void *loader_link(const void *chain, VkStructureType type);

/*
 * Returns a writable copy of `target`, and makes `*chain` lead to it through
 * copies of what precedes it. NULL, with nothing changed, if memory or file
 * descriptors are short.
 */
void *chain_edit(const void **chain, const void *target, chain_storage *storage);

bool names_hold(const char *const *names, uint32_t count, const char *name);

/* A copy of a list of names with room for more, or NULL. The caller frees it. */
const char **names_extend(const char *const *names, uint32_t count, uint32_t more);

/* The flags that count, of any kind of pipeline's create info. */
VkFlags64 pipeline_flags(const void *create_info);
