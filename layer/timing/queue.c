/* SPDX-License-Identifier: MIT */

/* A queue's life, and the submitting thread's side of it. harvest.c has the other. */
#include "timing/queue.h"

#include <stdio.h>

#include "clock/host.h"

#define WAKE_ABOVE_RESULTS (32u << 10)
#define MAX_BACKLOG_RESULTS (8u << 20)
#define FENCE_PATIENCE (2 * GT_SECOND)

static struct gt_map queues;

struct vulkan_queue *
queue_of(VkQueue handle)
{
   return gt_map_get_inline(&queues, (uintptr_t)handle);
}

void
queue_set_name(uint64_t handle, struct gt_name *name)
{
   struct vulkan_queue *queue = gt_map_get(&queues, handle);
   if (queue)
      queue->name = name;
}

static const char *
kind_of(const struct family *family)
{
   return family->flags & VK_QUEUE_GRAPHICS_BIT   ? "graphics"
          : family->flags & VK_QUEUE_COMPUTE_BIT  ? "compute"
          : family->flags & VK_QUEUE_TRANSFER_BIT ? "transfer"
                                                  : "queue";
}

/* Vulkan's index would repeat among a family's queues that were created with different flags. */
static unsigned
count_peers(const struct vulkan_queue *queue)
{
   unsigned count = 0;

   for (const struct vulkan_queue *other = queue->device->queues; other < queue; other++)
      count += other->family == queue->family && !other->is_private &&
               other->may_be_protected == queue->may_be_protected;
   return count;
}

static bool
queue_init(struct vulkan_queue *queue, struct vulkan_device *device,
           const VkDeviceQueueCreateInfo *created, uint32_t index)
{
   const VkDeviceQueueInfo2 info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
      .flags = created->flags,
      .queueFamilyIndex = created->queueFamilyIndex,
      .queueIndex = index,
   };

   /* Each of the two calls is invalid for the other's queues, or absent from Vulkan 1.0. */
   if (info.flags)
      device->vk.GetDeviceQueue2(device->handle, &info, &queue->handle);
   else
      device->vk.GetDeviceQueue(device->handle, info.queueFamilyIndex, index, &queue->handle);

   queue->device = device;
   queue->is_private = index == created->queueCount;
   queue->family = &device->families[info.queueFamilyIndex];
   queue->may_be_protected = info.flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT;
   queue->clock = &device->clock->families[info.queueFamilyIndex].map;
   queue->timeline.track.gpu = &device->gpu;
   scripts_init(&queue->scripts);
   pthread_mutex_init(&queue->lock, NULL);
   pthread_mutex_init(&queue->harvest_lock, NULL);
   snprintf(queue->place, sizeof(queue->place), "Vulkan %u %s %u.%u%s", device->number,
            kind_of(queue->family), info.queueFamilyIndex, count_peers(queue),
            queue->may_be_protected ? " protected" : "");

   if (queue->family->timed) {
      queue->command_pool = device_create_command_pool(device, info.queueFamilyIndex, NULL);
      queue->stamp_pool = command_pool_take(device, queue->family);
   }
   if (!queue->handle)
      return false;

   dispatch_inherit(queue->handle, device->handle);
   return gt_map_put(&queues, (uintptr_t)queue->handle, queue);
}

bool
queues_init(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   uint32_t total = 0;
   for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
      total += info->pQueueCreateInfos[i].queueCount + 1;

   device->queues = calloc(total + 1, sizeof(*device->queues));
   if (!device->queues)
      return false;

   for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
      const bool has_private = i < MAX_QUEUE_INFOS && (device->extras.private_queues >> i & 1);

      for (uint32_t index = 0; index < info->pQueueCreateInfos[i].queueCount + has_private;
           index++) {
         if (!queue_init(&device->queues[device->queue_count++], device,
                         &info->pQueueCreateInfos[i], index))
            return false;
      }
   }
   return true;
}

static void
queue_finish(struct vulkan_queue *queue)
{
   struct vulkan_device *device = queue->device;

   /* The program's work is done, but a fence of ours may trail the last that it waited for. */
   gt_array_foreach(fence, &queue->fences) {
      if (fence->serial && !device->lost)
         device->vk.WaitForFences(device->handle, 1, &fence->handle, VK_TRUE, FENCE_PATIENCE);
      device->vk.DestroyFence(device->handle, fence->handle, NULL);
   }

   for (struct execution *execution = queue->oldest, *newer; execution; execution = newer) {
      newer = execution->newer;
      execution_destroy(execution);
   }

   gt_map_remove(&queues, (uintptr_t)queue->handle);
   device->vk.DestroyCommandPool(device->handle, queue->command_pool, NULL);
   scripts_finish(&queue->scripts);
   readback_finish(&queue->readback, device);
   timeline_finish(&queue->timeline);
   gt_array_finish(&queue->glimpse.stamps);
   gt_array_finish(&queue->fences);
   gt_array_finish(&queue->steps);
   gt_array_finish(&queue->batches);
   gt_array_finish(&queue->infos);
   gt_array_finish(&queue->infos2);
   pthread_mutex_destroy(&queue->lock);
   pthread_mutex_destroy(&queue->harvest_lock);
}

void
queues_finish(struct vulkan_device *device)
{
   for (uint32_t i = 0; i < device->queue_count; i++)
      queue_finish(&device->queues[i]);
   free(device->queues);
   device->queues = NULL;
   device->queue_count = 0;
}

/* Executions */

struct execution *
queue_acquire(struct vulkan_queue *queue, enum execution_kind kind)
{
   struct execution *execution = queue->oldest;

   if (execution && execution->consumed)
      queue->oldest = execution->newer;
   else if (!(execution = calloc(1, sizeof(*execution))))
      return NULL;

   execution_reset(execution, kind);
   execution->device = queue->device;
   execution->serial = ++queue->serial;
   execution->newer = NULL;
   if (queue->oldest)
      queue->newest->newer = execution;
   else
      queue->oldest = execution;
   return queue->newest = execution;
}

void
queue_publish(struct vulkan_queue *queue, struct execution *execution)
{
   assert(!execution->consumed && execution->serial <= queue->serial);
   if (execution_is_work(execution))
      gt_work_begun();
   queue->unharvested++;
   if (atomic_fetch_add(&queue->backlog, execution_weight(execution)) > WAKE_ABOVE_RESULTS)
      gt_trace_wake();
   gt_stack_push(&queue->published, &execution->link);
}

bool
queue_is_backed_up(const struct vulkan_queue *queue)
{
   return queue->backlog > MAX_BACKLOG_RESULTS;
}

void
queue_publish_label(struct vulkan_queue *queue, const char *text)
{
   if (queue->device->detail == GT_DETAIL_SUBMIT)
      return;

   struct execution *execution =
      queue_acquire(queue, text ? EXECUTION_LABEL_BEGIN : EXECUTION_LABEL_END);
   if (!execution) {
      gt_record_loss(GT_LOSS_MEMORY, 1);
      return;
   }
   gt_text_fit(execution->label, sizeof(execution->label), text ? text : "");
   queue_publish(queue, execution);
}

struct gt_queue *
queue_track(struct vulkan_queue *queue)
{
   struct gt_queue *track = &queue->timeline.track;

   /* The track keeps the name that it had when its first slice was written. */
   if (!track->id) {
      const struct gt_name *name = queue->name;
      char given[41];

      gt_text_fit(given, sizeof(given), name ? name->text : "");
      snprintf(track->name, sizeof(track->name), "%s%s%s", queue->place, name ? ": " : "", given);
   }
   return track;
}
