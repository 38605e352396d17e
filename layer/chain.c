/* SPDX-License-Identifier: MIT */
#include "chain.h"

#include <string.h>

#include "util/macros.h"

const void *
chain_find(const void *chain, VkStructureType type)
{
   const VkBaseInStructure *item = chain;
   while (item && item->sType != type)
      item = item->pNext;
   return item;
}

static size_t
size_of(const VkBaseInStructure *item)
{
   return item->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO
             ? sizeof(VkLayerDeviceCreateInfo)
             : api_structure_size(item->sType);
}

void *
chain_edit(const void **chain, const void *target, chain_storage *storage)
{
   const VkBaseInStructure *const end = ((const VkBaseInStructure *)target)->pNext;
   size_t words = 0;

   for (const VkBaseInStructure *item = *chain; item != end; item = item->pNext) {
      if (!size_of(item))
         return NULL;
      words += DIV_ROUND_UP(size_of(item), sizeof(uint64_t));
   }
   if (!gt_array_reserve(storage, words))
      return NULL;

   uint64_t *room = storage->items;
   VkBaseInStructure head = {.pNext = *chain}, *copy = &head;
   for (const VkBaseInStructure *item = *chain; item != end; item = item->pNext) {
      copy->pNext = memcpy(room, item, size_of(item));
      copy = (VkBaseInStructure *)room;
      room += DIV_ROUND_UP(size_of(item), sizeof(uint64_t));
   }
   *chain = head.pNext;
   return copy == &head ? NULL : copy;
}

bool
names_hold(const char *const *names, uint32_t count, const char *name)
{
   for (uint32_t i = 0; i < count; i++) {
      if (strcmp(names[i], name) == 0)
         return true;
   }
   return false;
}

const char **
names_extend(const char *const *names, uint32_t count, uint32_t more)
{
   const char **copy = calloc(count + more, sizeof(*copy));
   if (copy && count)
      memcpy(copy, names, count * sizeof(*copy));
   return copy;
}
