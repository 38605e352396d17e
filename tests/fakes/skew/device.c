/* SPDX-License-Identifier: MIT */

/* The counter, the queues, and a record of what is in each command buffer. */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "skew.h"

#define TICKS_PER_NS (1.0001 / 52.083)
#define WRAP (1ull << 36)
#define WRAPS_AFTER_NS 400000000

/* What we know of a command buffer, a buffer, a memory object or a query pool. */
struct object {
   uint64_t handle;

   struct step *steps;
   size_t step_count;
   bool will_suspend;

   /* A word that it sets. That is done here, once the timestamps that it copies are skewed. */
   uint32_t *word, word_value;

   uint64_t memory; /* a buffer's */
   VkBuffer shadow; /* a query pool's */
   char *mapped;
};

struct queue {
   void *dispatch;
   VkQueue real;
   VkDevice device;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, table_lock = PTHREAD_MUTEX_INITIALIZER;
static void *objects;
static uint64_t wraps_at;
static _Atomic bool lost;
bool has_fault_feature;
static unsigned dispatching_submits;
static FILE *log_file;
static struct pipeline pipeline;

static struct device {
   VkDevice handle;
   struct queue queues[3][2];
} devices[16];
static unsigned device_count;

static int
compare_objects(const void *a, const void *b)
{
   const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
   return (left > right) - (left < right);
}

static struct object *
object_of(uint64_t handle)
{
   pthread_mutex_lock(&table_lock);
   struct object **found = tfind(&handle, &objects, compare_objects);
   if (!found) {
      struct object *object = calloc(1, sizeof(*object));
      object->handle = handle;
      found = tsearch(object, &objects, compare_objects);
   }
   struct object *object = *found;
   pthread_mutex_unlock(&table_lock);
   return object;
}

/* The counter */

static uint64_t
now(void)
{
   struct timespec time;
   clock_gettime(CLOCK_MONOTONIC, &time);
   return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static uint64_t
ticks_at(uint64_t ns)
{
   if (has_option("stopped-counter"))
      return 1234;
   return (uint64_t)((double)WRAP + (double)(int64_t)(ns - wraps_at) * TICKS_PER_NS) % WRAP;
}

static void
skew(uint64_t *values, uint32_t count)
{
   for (uint32_t i = 0; i < count; i++) {
      /* A lone pair is around nothing of the program's. */
      if (log_file && count > 2)
         fprintf(log_file, "time %" PRIu64 " %" PRIu64 "\n", values[i], ticks_at(values[i]));
      values[i] = has_option("stopped-queries") ? 0 : ticks_at(values[i]);
   }
}

static VkResult
GetCalibratedTimestampsEXT(VkDevice device, uint32_t count,
                           const VkCalibratedTimestampInfoEXT *infos, uint64_t *values,
                           uint64_t *deviation)
{
   const uint64_t time = now();
   const bool is_wrong =
      has_option("wrong-calibration") && (!has_option("late-") || time > wraps_at);

   if (has_option("no-calibration"))
      fail("vkGetCalibratedTimestampsEXT without its extension");
   for (uint32_t i = 0; i < count; i++)
      values[i] = infos[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT
                     ? ticks_at(time + is_wrong * 1000000000ull)
                     : time;
   *deviation = 53;
   return VK_SUCCESS;
}

/*
 * On a GPU a query is a word of memory that the host reads without waiting,
 * while lavapipe's read waits for the device. So each pool gets a buffer, and
 * each timestamp is copied there as soon as it is taken.
 */
static VkResult
CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
   const VkDeviceSize size = info->queryCount * sizeof(uint64_t);
   const VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
   const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, size};
   VkDeviceMemory memory;

   if (BELOW(device, CreateQueryPool)(device, info, allocator, pool))
      fail("lavapipe failed");

   struct object *object = object_of((uint64_t)*pool);
   if (BELOW(device, CreateBuffer)(device, &buffer, NULL, &object->shadow) ||
       BELOW(device, AllocateMemory)(device, &allocation, NULL, &memory) ||
       BELOW(device, BindBufferMemory)(device, object->shadow, memory, 0) ||
       BELOW(device, MapMemory)(device, memory, 0, size, 0, (void **)&object->mapped))
      fail("lavapipe failed");

   /* Until its first reset, a query holds whatever was there. */
   memset(object->mapped, 0x5a, size);
   return VK_SUCCESS;
}

static uint64_t *
query_in(VkQueryPool pool, uint32_t query)
{
   return (uint64_t *)object_of((uint64_t)pool)->mapped + query;
}

static void
ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count)
{
   memset(query_in(pool, first), 0, count * sizeof(uint64_t));
   PFN_vkVoidFunction real = below(device, "vkResetQueryPoolEXT");
   ((PFN_vkResetQueryPool)(real ? real : below(device, "vkResetQueryPool")))(device, pool, first,
                                                                             count);
}

static VkResult
read_with_availability(const volatile uint64_t *shadow, uint32_t count, uint64_t *pairs)
{
   VkResult result = VK_SUCCESS;

   for (uint32_t i = 0; i < count; i++, pairs += 2) {
      pairs[1] = shadow[i] && !has_option("no-results");
      if (pairs[1]) {
         pairs[0] = shadow[i];
         skew(pairs, 1);
      } else {
         result = VK_NOT_READY;
      }
   }
   return result;
}

static VkResult
GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                    void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
   const volatile uint64_t *shadow = query_in(pool, first);
   uint64_t *values = data;
   const bool has_availability = flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

   if ((flags & ~VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != VK_QUERY_RESULT_64_BIT ||
       stride != (1 + has_availability) * sizeof(uint64_t))
      fail("a host read that waits, or is not of plain 64-bit values");
   if (lost)
      return VK_ERROR_DEVICE_LOST;
   if (has_availability)
      return read_with_availability(shadow, count, values);

   for (uint32_t i = 0; i < count; i++) {
      values[i] = shadow[i];
      if (!values[i] || has_option("no-results"))
         return VK_NOT_READY;
   }
   skew(values, count);
   return VK_SUCCESS;
}

/* Memory, so that copied timestamps can be found */

static VkResult
BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
   object_of((uint64_t)buffer)->memory = (uint64_t)memory;
   return BELOW(device, BindBufferMemory)(device, buffer, memory, offset);
}

static VkResult
AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
               const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
   const VkResult result = BELOW(device, AllocateMemory)(device, info, allocator, memory);

   for (const VkImportMemoryHostPointerInfoEXT *item = info->pNext; item && result == VK_SUCCESS;
        item = item->pNext) {
      if (item->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT)
         object_of((uint64_t)*memory)->mapped = item->pHostPointer;
   }
   return result;
}

static VkResult
MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
          VkMemoryMapFlags flags, void **data)
{
   const VkResult result = BELOW(device, MapMemory)(device, memory, offset, size, flags, data);
   object_of((uint64_t)memory)->mapped = *data;
   return result;
}

static void *
address_in(VkBuffer buffer, VkDeviceSize offset)
{
   return object_of(object_of((uint64_t)buffer)->memory)->mapped + offset;
}

/* Commands */

#define foreach_step(step, commands)                                                               \
   for (const struct step *step = object_of((uintptr_t)(commands))->steps,                         \
                          *end = step + object_of((uintptr_t)(commands))->step_count;              \
        step < end; step++)

static struct object *
note(VkCommandBuffer commands, struct step step)
{
   struct object *object = object_of((uintptr_t)commands);

   object->steps = reallocarray(object->steps, object->step_count + 1, sizeof(step));
   object->steps[object->step_count++] = step;
   return object;
}

static VkResult
CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                  const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
   VkCommandPoolCreateInfo real = *info;
   real.queueFamilyIndex = 0;
   return BELOW(device, CreateCommandPool)(device, &real, allocator, pool);
}

static VkResult
BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
   struct object *object = object_of((uintptr_t)commands);

   object->step_count = 0;
   object->word = NULL;
   return BELOW(commands, BeginCommandBuffer)(commands, info);
}

static void
CmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                  uint32_t query)
{
   note(commands, (struct step){stage == VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT ? 'T' : 't', 1,
                                query_in(pool, query)});
   BELOW(commands, CmdWriteTimestamp)(commands, stage, pool, query);
   BELOW(commands, CmdCopyQueryPoolResults)
   (commands, pool, query, 1, object_of((uint64_t)pool)->shadow, query * sizeof(uint64_t),
    sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

static void
CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count)
{
   note(commands, (struct step){'z'});
   BELOW(commands, CmdResetQueryPool)(commands, pool, first, count);
}

static void
CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
                        VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride,
                        VkQueryResultFlags flags)
{
   if (flags != (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT))
      fail("a copy of queries that does not wait for them");

   note(commands, (struct step){'c', count, query_in(pool, first), address_in(buffer, offset)});
   BELOW(commands, CmdCopyQueryPoolResults)
   (commands, pool, first, count, buffer, offset, stride, flags);
}

static void
CmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
              uint32_t value)
{
   struct object *object = note(commands, (struct step){'f'});

   if (size == sizeof(value)) {
      object->word = address_in(buffer, offset);
      object->word_value = value;
   } else {
      BELOW(commands, CmdFillBuffer)(commands, buffer, offset, size, value);
   }
}

static void
CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
                   VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                   uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                   uint32_t image_count, const VkImageMemoryBarrier *images)
{
   note(commands, (struct step){'b'});
   BELOW(commands, CmdPipelineBarrier)
   (commands, from, to, flags, memory_count, memory, buffer_count, buffers, image_count, images);
}

static void
CmdWaitEvents(VkCommandBuffer commands, uint32_t count, const VkEvent *events,
              VkPipelineStageFlags from, VkPipelineStageFlags to, uint32_t memory_count,
              const VkMemoryBarrier *memory, uint32_t buffer_count,
              const VkBufferMemoryBarrier *buffers, uint32_t image_count,
              const VkImageMemoryBarrier *images)
{
   note(commands, (struct step){'w'});
   BELOW(commands, CmdWaitEvents)
   (commands, count, events, from, to, memory_count, memory, buffer_count, buffers, image_count,
    images);
}

static void
CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
   note(commands, (struct step){'D', x * y * z});
   BELOW(commands, CmdDispatch)(commands, x, y, z);
}

static void
CmdBeginRendering(VkCommandBuffer commands, const VkRenderingInfo *info)
{
   note(commands, (struct step){info->flags & VK_RENDERING_RESUMING_BIT ? 'R' : '('})
      ->will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
   BELOW(commands, CmdBeginRendering)(commands, info);
}

static void
CmdEndRendering(VkCommandBuffer commands)
{
   note(commands, (struct step){object_of((uintptr_t)commands)->will_suspend ? 'S' : ')'});
   BELOW(commands, CmdEndRendering)(commands);
}

static void
CmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries)
{
   for (uint32_t i = 0; i < count; i++) {
      foreach_step(step, secondaries[i])
         note(commands, *step);
   }
   BELOW(commands, CmdExecuteCommands)(commands, count, secondaries);
}

static void
invented_command(VkCommandBuffer commands)
{
   note(commands, (struct step){'X'});
}

/* Queues */

void
device_created(VkDevice handle)
{
   const char *log_path = getenv("FAKE_SKEW_LOG");
   struct device *device = &devices[device_count++ % COUNT(devices)];
   VkQueue real;

   if (!wraps_at) {
      wraps_at = now() + WRAPS_AFTER_NS;
      log_file = log_path ? fopen(log_path, "ae") : NULL;
   }

   BELOW(handle, GetDeviceQueue)(handle, 0, 0, &real);
   *(void **)real = *(void **)handle;
   for (unsigned i = 0; i < COUNT(devices); i++)
      devices[i].handle = devices[i].handle == handle ? NULL : devices[i].handle;

   device->handle = handle;
   for (unsigned i = 0; i < 6; i++)
      device->queues[i / 2][i % 2] = (struct queue){NULL, real, handle};
}

static void
GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
   struct device *device = devices;
   while (device->handle != handle)
      device++;
   *queue = (VkQueue)&device->queues[family][index];
}

static void
GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
   GetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

static void
log_batch(const VkCommandBuffer *commands, uint32_t count)
{
   if (!log_file || !count)
      return;

   /* Host reads log their times from other threads. */
   flockfile(log_file);
   fputs("batch", log_file);
   for (uint32_t i = 0; i < count; i++) {
      fputs(" [", log_file);
      foreach_step(step, commands[i])
         fputc(step->letter, log_file);
      fputc(']', log_file);
   }
   fputc('\n', log_file);
   funlockfile(log_file);
}

static void
check_batch(const VkCommandBuffer *commands, uint32_t count)
{
   bool suspended = false, has_dispatch = false;

   log_batch(commands, count);
   for (uint32_t i = 0; i < count; i++) {
      foreach_step(step, commands[i]) {
         if (suspended != (step->letter == 'R'))
            fail("a command stands between a suspended pass and its resumption");
         suspended = step->letter == 'S';
         has_dispatch |= step->letter == 'D';
      }
   }
   if (suspended)
      fail("a batch ends while a pass is suspended");
   if (has_dispatch && ++dispatching_submits == 2 && has_option("lose-device"))
      lost = true;
}

static void
run_batch(const struct queue *queue, const VkCommandBuffer *commands, uint32_t count, VkFence fence)
{
   const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                               .pCommandBuffers = commands};

   check_batch(commands, count);
   if (lost)
      return;
   if (BELOW(queue->real, QueueSubmit)(queue->real, 1, &batch, fence) ||
       (!fence && BELOW(queue->real, QueueWaitIdle)(queue->real)))
      fail("lavapipe failed");

   /* Memory shows a GPU's writes at once, with no thread to be woken first. */
   PFN_vkGetFenceStatus status = BELOW(queue->device, GetFenceStatus);
   while (fence && status(queue->device, fence) == VK_NOT_READY)
      sched_yield();

   for (uint32_t i = 0; i < count; i++) {
      const struct object *object = object_of((uintptr_t)commands[i]);

      foreach_step(step, commands[i]) {
         if (has_option("pipelined"))
            pipeline_run(&pipeline, step);
         if (step->copy)
            skew(step->copy, step->count);
      }
      if (object->word && !has_option("no-results"))
         __atomic_store_n(object->word, object->word_value, __ATOMIC_SEQ_CST);
   }
}

static const struct queue *
lock_queue(VkQueue handle)
{
   const struct queue *queue = (struct queue *)handle;

   if (!queue->dispatch)
      fail("a queue has no dispatch pointer");
   pthread_mutex_lock(&lock);
   pipeline = (struct pipeline){.processor = now()};
   return queue;
}

static VkResult
unlock_queue(const struct queue *queue, uint32_t batch_count, VkFence fence)
{
   if (!batch_count)
      run_batch(queue, NULL, 0, fence);
   pipeline_drain(&pipeline);
   pthread_mutex_unlock(&lock);
   return VK_SUCCESS;
}

static VkResult
QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
   const struct queue *real = lock_queue(queue);

   for (uint32_t i = 0; i < count; i++) {
      check_newer_structure(batches[i].pNext);
      run_batch(real, batches[i].pCommandBuffers, batches[i].commandBufferCount,
                i + 1 == count ? fence : VK_NULL_HANDLE);
   }
   return unlock_queue(real, count, fence);
}

static VkResult
QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
   const struct queue *real = lock_queue(queue);

   for (uint32_t i = 0; i < count; i++) {
      VkCommandBuffer commands[64];

      if (batches[i].waitSemaphoreInfoCount || batches[i].commandBufferInfoCount > COUNT(commands))
         fail("semaphores and long batches are not modelled");
      for (uint32_t n = 0; n < batches[i].commandBufferInfoCount; n++)
         commands[n] = batches[i].pCommandBufferInfos[n].commandBuffer;
      run_batch(real, commands, batches[i].commandBufferInfoCount,
                i + 1 == count ? fence : VK_NULL_HANDLE);
   }
   return unlock_queue(real, count, fence);
}

static VkResult
wait_idle(void)
{
   return lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult
WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
              uint64_t timeout)
{
   return lost ? VK_ERROR_DEVICE_LOST
               : BELOW(device, WaitForFences)(device, count, fences, all, timeout);
}

/* Our queues mean nothing to the driver. */
static VkResult
GetDeviceFaultInfoEXT(VkDevice device, VkDeviceFaultCountsEXT *counts, VkDeviceFaultInfoEXT *info)
{
   if (!lost || !has_fault_feature || counts->vendorBinarySize)
      fail("a query of the fault of a device that is not lost, or lacks the feature");

   counts->addressInfoCount = counts->vendorInfoCount = 1;
   if (info) {
      strcpy(info->description, "a page fault");
      info->pAddressInfos[0] = (VkDeviceFaultAddressInfoEXT){
         VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT, 0x800012345, 4096};
      info->pVendorInfos[0] = (VkDeviceFaultVendorInfoEXT){"no page table entry", 0x31, 0xbeef};
   }
   return VK_SUCCESS;
}

static VkResult
ignore(void)
{
   return VK_SUCCESS;
}

const struct hook device_hooks[] = {
   HOOK(GetCalibratedTimestampsEXT),
   HOOK(CreateQueryPool),
   HOOK(ResetQueryPool),
   HOOK(GetQueryPoolResults),
   HOOK(BindBufferMemory),
   HOOK(AllocateMemory),
   HOOK(MapMemory),
   {"vkResetQueryPoolEXT", (PFN_vkVoidFunction)ResetQueryPool},
   HOOK(CreateCommandPool),
   HOOK(BeginCommandBuffer),
   HOOK(CmdWriteTimestamp),
   HOOK(CmdResetQueryPool),
   HOOK(CmdCopyQueryPoolResults),
   HOOK(CmdFillBuffer),
   HOOK(CmdPipelineBarrier),
   HOOK(CmdWaitEvents),
   HOOK(CmdDispatch),
   HOOK(CmdBeginRendering),
   HOOK(CmdEndRendering),
   HOOK(CmdExecuteCommands),
   HOOK(GetDeviceQueue),
   HOOK(GetDeviceQueue2),
   HOOK(QueueSubmit),
   HOOK(QueueSubmit2),
   HOOK(WaitForFences),
   HOOK(GetDeviceFaultInfoEXT),
   {"vkQueueWaitIdle", (PFN_vkVoidFunction)wait_idle},
   {"vkDeviceWaitIdle", (PFN_vkVoidFunction)wait_idle},
   {"vkSetDebugUtilsObjectNameEXT", (PFN_vkVoidFunction)ignore},
   {"vkQueueBeginDebugUtilsLabelEXT", (PFN_vkVoidFunction)ignore},
   {"vkQueueEndDebugUtilsLabelEXT", (PFN_vkVoidFunction)ignore},
   {"vkCmdEndRendering2EXT", (PFN_vkVoidFunction)CmdEndRendering},
   {"vkCmdDispatchIndirect2KHR", (PFN_vkVoidFunction)invented_command},
   {"vkCmdCopyAccelerationStructureKHR", (PFN_vkVoidFunction)invented_command},
   {"vkCmdTraceRaysIndirect2KHR", (PFN_vkVoidFunction)invented_command},
   {"vkCmdWriteBufferMarkerAMD", (PFN_vkVoidFunction)invented_command},
   {"vkCmdFrobnicateFAKE", (PFN_vkVoidFunction)invented_command},
   {0},
};
