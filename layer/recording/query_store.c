/* SPDX-License-Identifier: MIT */
#include "recording/query_store.h"

#include "core/device.h"

#define SLAB_QUERIES 2048

static const uint32_t block_sizes[QUERY_BLOCK_SIZES] = {16, 128, 512};

struct slab {
   struct gt_link link;
   struct query_block blocks[];
};

/* Returns one of its blocks, and puts the others into the store. */
static struct query_block *
add_slab(struct vulkan_device *device, unsigned size_index)
{
   static const VkQueryPoolCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType = VK_QUERY_TYPE_TIMESTAMP,
      .queryCount = SLAB_QUERIES,
   };
   const uint32_t size = block_sizes[size_index], count = SLAB_QUERIES / size;
   struct slab *slab = malloc(sizeof(*slab) + count * sizeof(*slab->blocks));
   VkQueryPool pool;

   if (!slab || device->vk.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS) {
      free(slab);
      return NULL;
   }

   for (uint32_t i = 0; i < count; i++) {
      const uint32_t end = (i + 1) * size;

      slab->blocks[i] = (struct query_block){{0}, pool, end - size, end, end, size_index};
      if (i)
         query_store_take_back(device, &slab->blocks[i]);
   }
   gt_stack_push(&device->queries->slabs, &slab->link);
   return slab->blocks;
}

struct query_block *
query_store_lend(struct vulkan_device *device, uint32_t has, uint32_t least)
{
   struct query_store *store = device->queries;
   unsigned size_index = MIN2(has, QUERY_BLOCK_SIZES - 1);

   while (size_index < QUERY_BLOCK_SIZES - 1 && block_sizes[size_index] < least)
      size_index++;

   pthread_mutex_lock(&store->lock);

   /* Those that were used last come first: scripts are found again by their queries. */
   struct gt_link *link = gt_stack_take(&store->returned[size_index]), **end = &link;
   while (*end)
      end = &(*end)->next;
   *end = store->free[size_index];
   if (link)
      store->free[size_index] = link->next;
   pthread_mutex_unlock(&store->lock);

   struct query_block *block =
      link ? container_of(link, struct query_block, link) : add_slab(device, size_index);
   if (!block)
      return NULL;

   /* Where the host resets at all, it keeps every query from `next` on clean. */
   if (device->extras.usable[EXTRA_HOST_QUERY_RESET] && block->next > block->first)
      device->vk.ResetQueryPool(device->handle, block->pool, block->first,
                                block->next - block->first);
   block->next = block->first;
   return block;
}

void
query_store_take_back(struct vulkan_device *device, struct query_block *block)
{
   assert(block->first <= block->next && block->next <= block->end);
   gt_stack_push(&device->queries->returned[block->size_index], &block->link);
}

void
query_store_finish(struct vulkan_device *device)
{
   for (struct gt_link *link = gt_stack_take(&device->queries->slabs), *next; link; link = next) {
      struct slab *slab = container_of(link, struct slab, link);

      next = link->next;
      device->vk.DestroyQueryPool(device->handle, slab->blocks->pool, NULL);
      free(slab);
   }
}
