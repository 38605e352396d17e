/* SPDX-License-Identifier: MIT */
#include "timing/glimpse.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "timing/counters.h"
#include "timing/harvest.h"
#include "util/patience.h"

/* Never with WAIT, after two seconds of which ANV declares the device lost. */
static VkResult
read_stamps(const struct execution *execution, uint64_t *pairs)
{
   struct vulkan_device *device = execution->device;
   const size_t stride = 2 * sizeof(*pairs);

   gt_array_foreach(run, &execution->runs) {
      uint64_t *at = pairs + 2 * (size_t)run->first_result;

      gt_array_foreach(range, &run->recording->ranges) {
         if (at == pairs + 2 * (size_t)(run->first_result + counters_first_result(run->recording)))
            break;

         const VkResult result = device->vk.GetQueryPoolResults(
            device->handle, range->pool, range->first, range->count, range->count * stride, at,
            stride, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
         if (result < 0)
            return result;
         at += 2 * (size_t)range->count;
      }
   }
   return VK_SUCCESS;
}

/* False if the device is lost. The stamps of the last glimpse then stay. */
static bool
glimpse_stamps(struct glimpse *glimpse, const struct execution *execution)
{
   const uint32_t count = 2 * execution->result_count;

   /* lavapipe's call waits for the whole device. A recording that repeats has one set for all. */
   if (is_lavapipe(&execution->device->properties) || execution->last_repeat ||
       execution->reading == READ_RAW || !count ||
       !gt_array_reserve(&glimpse->stamps, count - glimpse->stamps.count))
      return true;

   if (!glimpse->stamps.count)
      memset(glimpse->stamps.items, 0, count * sizeof(*glimpse->stamps.items));

   const VkResult result = read_stamps(execution, glimpse->stamps.items);
   if (result == VK_SUCCESS)
      glimpse->stamps.count = count;
   return result != VK_ERROR_DEVICE_LOST;
}

void
name_sync_object(char *out, size_t size, const char *kind, const struct object *object,
                 uint64_t handle)
{
   const struct gt_name *name = object_name(object);

   if (name)
      snprintf(out, size, "the %s %.100s", kind, name->text);
   else
      snprintf(out, size, "the %s 0x%" PRIx64, kind, handle);
}

static bool
has_pending_signal(struct vulkan_queue *queue, uint64_t semaphore, uint64_t before)
{
   bool is_found = false;

   if (!queue->unharvested || !gt_lock_within(&queue->harvest_lock, GT_MS))
      return false;

   for (struct gt_link *link = queue->pending.first;
        link && !is_found && execution_of(link)->submitted <= before; link = link->next) {
      gt_array_foreach(use, &execution_of(link)->semaphores)
         is_found |= use->is_signal && use->handle == semaphore;
   }
   pthread_mutex_unlock(&queue->harvest_lock);
   return is_found;
}

/* Needs the keep lock. Fills in `awaited` if the wait is known to be unsatisfied. */
static bool
is_blocked_by(struct vulkan_queue *queue, const struct semaphore_use *use, uint64_t submitted)
{
   struct vulkan_device *device = queue->device;
   const struct object *object = object_find(&device->objects, OBJECT_SEMAPHORE, use->handle);
   char name[128], *out = queue->glimpse.awaited;
   const size_t size = sizeof(queue->glimpse.awaited);
   uint64_t value = 0;

   if (use->is_signal || !object || object->created > submitted)
      return false;
   name_sync_object(name, sizeof(name), "semaphore", object, use->handle);

   if (object->is_timeline)
      return device->vk.GetSemaphoreCounterValue(device->handle, (VkSemaphore)use->handle,
                                                 &value) == VK_SUCCESS &&
             value < use->value &&
             snprintf(out, size, "%s to reach %" PRIu64 "; it is at %" PRIu64, name, use->value,
                      value);

   for (struct vulkan_queue *other = device->queues; other < device->queues + device->queue_count;
        other++) {
      if (other != queue && has_pending_signal(other, use->handle, submitted))
         return snprintf(out, size, "%s, from unfinished work on %s", name, other->place);
   }
   return false;
}

static void
glimpse_semaphores(struct vulkan_queue *queue, const struct execution *execution)
{
   struct glimpse *glimpse = &queue->glimpse;
   pthread_mutex_t *lock = &queue->device->objects.keep_lock;

   if (!gt_lock_within(lock, GT_MS))
      return;

   *glimpse->awaited = '\0';
   glimpse->is_own_wait = false;
   gt_array_foreach(use, &execution->semaphores)
      glimpse->is_own_wait =
         glimpse->is_own_wait || is_blocked_by(queue, use, execution->submitted);

   for (uint32_t i = 0; !*glimpse->awaited && i < MIN2(queue->passed_wait_count, PASSED_WAITS); i++)
      is_blocked_by(queue, &queue->passed_waits[i].use, queue->passed_waits[i].submitted);
   pthread_mutex_unlock(lock);
}

void
queue_glimpse(struct vulkan_queue *queue)
{
   struct glimpse *glimpse = &queue->glimpse;

   if (!queue->unharvested || queue->is_private ||
       !gt_lock_within(&queue->harvest_lock, GT_LOCK_PATIENCE))
      return;

   const struct execution *execution = queue_oldest_pending(queue);
   const uint64_t now = gt_now();

   if (execution && execution_is_work(execution) &&
       now - queue_oldest_since(queue) >= GLIMPSE_AFTER &&
       now - glimpse->taken_at >= GLIMPSE_INTERVAL) {
      if (glimpse->serial != execution->serial) {
         glimpse->serial = execution->serial;
         glimpse->stamps.count = 0;
         *glimpse->awaited = '\0';
      }

      glimpse->taken_at = now;
      if (glimpse_stamps(glimpse, execution))
         glimpse_semaphores(queue, execution);
      else
         queue->device->lost = true;
   }
   pthread_mutex_unlock(&queue->harvest_lock);
}
