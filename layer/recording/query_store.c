/* SPDX-License-Identifier: MIT */
#include "recording/query_store.h"

#include "core/device.h"

#define SLAB_QUERIES 2048

#define COUNTS(stage) VK_QUERY_PIPELINE_STATISTIC_##stage##_SHADER_INVOCATIONS_BIT

static const struct {
   uint32_t block_size;
   VkQueryPipelineStatisticFlags statistics; /* 0: timestamps */
} classes[QUERY_CLASS_COUNT] = {
   [QUERIES_FEW_STAMPS] = {16},
   [QUERIES_MORE_STAMPS] = {128},
   [QUERIES_MOST_STAMPS] = {512},
   [QUERIES_COMPUTE] = {32, COUNTS(COMPUTE)},
   [QUERIES_FRAGMENTS] = {16, COUNTS(FRAGMENT)},
   [QUERIES_VERTICES_AND_FRAGMENTS] = {16, COUNTS(VERTEX) | COUNTS(FRAGMENT)},
};

struct slab {
   struct gt_link link;
   struct query_block blocks[];
};

/* Returns one of its blocks, and puts the others into the store. */
static struct query_block *
add_slab(struct vulkan_device *device, enum query_class kind)
{
   const VkQueryPoolCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType =
         classes[kind].statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP,
      .queryCount = SLAB_QUERIES,
      .pipelineStatistics = classes[kind].statistics,
   };
   const uint32_t size = classes[kind].block_size, count = SLAB_QUERIES / size;
   struct slab *slab = malloc(sizeof(*slab) + count * sizeof(*slab->blocks));
   VkQueryPool pool;

   if (!slab || device->vk.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS) {
      free(slab);
      return NULL;
   }

   for (uint32_t i = 0; i < count; i++) {
      const uint32_t end = (i + 1) * size;

      slab->blocks[i] = (struct query_block){{0}, pool, end - size, end, end, kind};
      if (i)
         query_store_take_back(device, &slab->blocks[i]);
   }
   gt_stack_push(&device->queries->slabs, &slab->link);
   return slab->blocks;
}

enum query_class
query_class_for_stamps(uint32_t has, uint32_t least)
{
   enum query_class kind = MIN2(has, QUERIES_MOST_STAMPS);

   while (kind < QUERIES_MOST_STAMPS && classes[kind].block_size < least)
      kind++;
   return kind;
}

struct query_block *
query_store_lend(struct vulkan_device *device, enum query_class kind)
{
   struct query_store *store = device->queries;

   pthread_mutex_lock(&store->lock);

   /* Those that were used last come first: scripts are found again by their queries. */
   struct gt_link *link = gt_stack_take(&store->returned[kind]), **end = &link;
   while (*end)
      end = &(*end)->next;
   *end = store->free[kind];
   if (link)
      store->free[kind] = link->next;
   pthread_mutex_unlock(&store->lock);

   struct query_block *block =
      link ? container_of(link, struct query_block, link) : add_slab(device, kind);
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
   gt_stack_push(&device->queries->returned[block->kind], &block->link);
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
