/* SPDX-License-Identifier: MIT */
#include "core/chain.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/macros.h"

/* No structure of Vulkan comes near this size, and no page is smaller. */
#define UNKNOWN_SIZE 4096u

static size_t
size_of(const VkBaseInStructure *item)
{
   return item->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO
             ? sizeof(VkLayerDeviceCreateInfo)
             : api_structure_size(item->sType);
}

static size_t
words_for(const VkBaseInStructure *item)
{
   return DIV_ROUND_UP(size_of(item) ? size_of(item) : UNKNOWN_SIZE, sizeof(uint64_t));
}

/*
 * A structure that is newer than the build has no known size, so it is copied
 * with whatever follows it. The kernel does the reading, through a pipe: where
 * the next page is not readable it fails, and we would crash. The bare system
 * call also keeps a sanitizer in the program from seeing an overrun.
 */
static bool
copy_unknown(void *to, const void *item)
{
   const size_t in_page = UNKNOWN_SIZE - (uintptr_t)item % UNKNOWN_SIZE;
   const int program_errno = errno;
   bool copied = false;
   int ends[2];

   if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0) {
      syscall(SYS_write, ends[1], item, in_page);
      syscall(SYS_write, ends[1], (const char *)item + in_page, UNKNOWN_SIZE - in_page);
      copied = read(ends[0], to, UNKNOWN_SIZE) >= (ssize_t)in_page;
      close(ends[0]);
      close(ends[1]);
   }
   errno = program_errno;
   return copied;
}

void *
chain_edit(const void **chain, const void *target, chain_storage *storage)
{
   const VkBaseInStructure *const end = ((const VkBaseInStructure *)target)->pNext;
   size_t words = 0;

   for (const VkBaseInStructure *item = *chain; item != end; item = item->pNext)
      words += words_for(item);
   if (!gt_array_reserve(storage, words))
      return NULL;

   uint64_t *room = storage->items;
   VkBaseInStructure head = {.pNext = *chain}, *copy = &head;
   for (const VkBaseInStructure *item = *chain; item != end; item = item->pNext) {
      if (size_of(item))
         memcpy(room, item, size_of(item));
      else if (!copy_unknown(room, item))
         return NULL;

      copy->pNext = (VkBaseInStructure *)room;
      copy = (VkBaseInStructure *)room;
      room += words_for(item);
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

void *
loader_link(const void *chain, VkStructureType type)
{
   /* The instance's structure starts with the same three members. */
   for (const VkLayerDeviceCreateInfo *info = chain; info; info = info->pNext) {
      if (info->sType == type && info->function == VK_LAYER_LINK_INFO)
         return (void *)info;
   }
   return NULL;
}

VkFlags64
pipeline_flags(const void *create_info)
{
   /* All kinds begin alike. */
   const VkComputePipelineCreateInfo *info = create_info;
   const VkPipelineCreateFlags2CreateInfoKHR *wide =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);

   return wide ? wide->flags : info->flags;
}
