/* SPDX-License-Identifier: MIT */
#include "timing/scripts.h"

#include "timing/fences.h"

/* A driver's command buffer can take 100 KiB, however little is in it. */
#define KEPT_SCRIPTS 64

void
scripts_init(struct scripts *scripts)
{
   TAILQ_INIT(&scripts->by_age);
   for (unsigned i = 0; i < SCRIPT_BUCKETS; i++)
      TAILQ_INIT(&scripts->buckets[i]);
}

void
scripts_finish(struct scripts *scripts)
{
   for (struct script *script = TAILQ_FIRST(&scripts->by_age), *next; script; script = next) {
      next = TAILQ_NEXT(script, by_age);
      gt_array_finish(&script->buffers);
      free(script);
   }
}

static struct script_list *
bucket_of(struct scripts *scripts, uint64_t key)
{
   return &scripts->buckets[key % SCRIPT_BUCKETS];
}

static struct script *
put_to_use(struct script *script, struct vulkan_queue *queue)
{
   assert(!script->busy);
   TAILQ_INSERT_TAIL(&queue->scripts.by_age, script, by_age);
   script->serial = queue->serial;
   atomic_store_explicit(&script->busy, true, memory_order_relaxed);
   return script;
}

struct script *
script_find(struct vulkan_queue *queue, uint64_t key)
{
   struct script_list *bucket = bucket_of(&queue->scripts, key);
   struct script *script = TAILQ_FIRST(bucket);

   /* Executions are consumed in order, so after a busy script there are only busy ones. */
   for (; script && !script->busy; script = TAILQ_NEXT(script, in_bucket)) {
      if (script->key == key) {
         if (script->is_exclusive && !queue_has_completed(queue, script->serial))
            return NULL;

         TAILQ_REMOVE(bucket, script, in_bucket);
         TAILQ_INSERT_TAIL(bucket, script, in_bucket);
         TAILQ_REMOVE(&queue->scripts.by_age, script, by_age);
         return put_to_use(script, queue);
      }
   }
   return NULL;
}

struct script *
script_take_blank(struct vulkan_queue *queue, bool worth_keeping)
{
   struct scripts *scripts = &queue->scripts;
   struct script *script = TAILQ_FIRST(&scripts->by_age);

   if (script && !script->busy && (!worth_keeping || scripts->count >= KEPT_SCRIPTS) &&
       queue_has_completed(queue, script->serial)) {
      TAILQ_REMOVE(&scripts->by_age, script, by_age);
      if (script->key)
         TAILQ_REMOVE(bucket_of(scripts, script->key), script, in_bucket);
      script->key = script->used = 0;
      script->is_exclusive = false;
   } else if ((script = calloc(1, sizeof(*script)))) {
      scripts->count++;
   } else {
      return NULL;
   }
   return put_to_use(script, queue);
}

VkCommandBuffer
script_open(struct script *script, struct vulkan_queue *queue, VkCommandBufferUsageFlags usage)
{
   if (script->used == script->buffers.count) {
      VkCommandBuffer fresh = gt_array_reserve(&script->buffers, 1)
                                 ? device_allocate_commands(queue->device, queue->command_pool,
                                                            VK_COMMAND_BUFFER_LEVEL_PRIMARY)
                                 : NULL;
      if (!fresh)
         return NULL;
      script->buffers.items[script->buffers.count++] = fresh;
   }

   script->is_exclusive |= !(usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
   VkCommandBuffer commands = script->buffers.items[script->used++];
   return device_begin_commands(queue->device, commands, usage) ? commands : NULL;
}

void
script_remember(struct script *script, struct vulkan_queue *queue, uint64_t key)
{
   script->key = key;
   if (key)
      TAILQ_INSERT_TAIL(bucket_of(&queue->scripts, key), script, in_bucket);
}
