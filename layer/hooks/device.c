/* SPDX-License-Identifier: MIT */

/* A device from creation to destruction. */
#include <stdio.h>
#include <string.h>

#include "core/driver.h"
#include "core/tables.h"
#include "hooks/hooks.h"
#include "hooks/instruments.h"
#include "timing/calibration.h"
#include "timing/collect.h"
#include "timing/harvest.h"
#include "trace/sensors.h"

struct device_with_parts {
   struct vulkan_device device;
   struct command_pools pools;
   struct query_store queries;
   struct device_clock clock;
};

/* Calls cannot even be passed on without one, and the program must not fail for our lack. */
static struct device_with_parts reserve;
static atomic_bool reserve_is_taken;

static struct vulkan_device *
allocate(void)
{
   struct device_with_parts *whole = calloc(1, sizeof(*whole));
   if (!whole && atomic_exchange(&reserve_is_taken, true))
      return NULL;

   whole = whole ? whole : memset(&reserve, 0, sizeof(reserve));
   whole->device.pools = &whole->pools;
   whole->device.queries = &whole->queries;
   whole->device.clock = &whole->clock;
   whole->pools.untracked.device = &whole->device;
   return &whole->device;
}

static void
release(struct vulkan_device *device)
{
   if (device == &reserve.device)
      reserve_is_taken = false;
   else
      free(device);
}

static bool
init_tracing(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   static atomic_uint devices_seen;

   device->number = devices_seen++;
   return device_describe(device, info) && device_clock_init(device) && queues_init(device, info);
}

static void
create_heaps(struct vulkan_device *device)
{
   char name[64];

   snprintf(name, sizeof(name), "Vulkan device %u memory", device->number);
   device->all_heaps = gt_heap_create(name, NULL);
   for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++) {
      snprintf(name, sizeof(name), "Vulkan device %u heap %u", device->number, i);
      device->heaps[i] = gt_heap_create(name, device->all_heaps);
   }
}

static void
start_tracing(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   gt_trace_hold();
   create_heaps(device);

   /* The program has no queue yet, so both of these may submit to one. */
   calibration_start(device);
   instruments_start(device, info);

   driver_admit_stalls(device);
   gt_sensors_watch(&device->gpu);
   collect_start(device);
}

static void
device_destroy(struct vulkan_device *device, const VkAllocationCallbacks *allocator)
{
   if (atomic_exchange(&device->is_watched, false)) {
      instruments_call(device, device_ending, device);
      queues_harvest(device, NULL);
      gt_heap_close(device->all_heaps);
      gt_source_remove(&device->source);
      gt_trace_let_go();
   }

   queues_finish(device);
   command_pools_finish(device);
   instruments_call(device, device_destroyed, device);
   query_store_finish(device);
   objects_finish(&device->objects);

   device_unregister(device);
   device->vk.DestroyDevice(device->handle, allocator);
   free(device->families);
   device_clock_finish(device);
   release(device);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
   VkLayerDeviceCreateInfo *link =
      loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
   const VkLayerDeviceLink *ours = link->u.pLayerInfo;
   struct vulkan_instance *instance = instance_of(physical);
   PFN_vkCreateDevice create =
      (PFN_vkCreateDevice)ours->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");

   struct vulkan_device *device = allocate();
   if (!device)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   struct extras_request request;
   link->u.pLayerInfo = ours->pNext;
   extras_request_init(&request, instance, physical, info, ours->pNext != NULL,
                       instruments_extras());
   VkResult result = create(physical, &request.info, allocator, handle);
   extras_request_finish(&request);

   const bool was_refused = result != VK_SUCCESS;
   if (!was_refused) {
      device->extras = request.extras;
   } else if (instance->traced) {
      link->u.pLayerInfo = ours->pNext;
      result = create(physical, info, allocator, handle);
   }
   if (result != VK_SUCCESS) {
      release(device);
      return result;
   }

   device->handle = *handle;
   device->physical = physical;
   device->instance = instance;
   device->has_layer_below = ours->pNext != NULL;
   device_table_load(&device->vk, *handle, ours->pfnNextGetDeviceProcAddr, &instance->vk,
                     instance->handle);

   device->traced = device_register(device) && instance->traced && init_tracing(device, info);
   if (instance->traced && !device->traced) {
      queues_finish(device);
      gt_message("out of memory: a Vulkan device is not traced");
      gt_record_loss(GT_LOSS_MEMORY, 1);
   }

   /* Again, because a forked child may use its parent's instance. */
   if (!device->traced || !gt_trace_start())
      return VK_SUCCESS;

   start_tracing(device, info);
   if (device->extras.is_captured)
      gt_record_note(
         "a capture tool stands below gputap: it records our timestamps too, and its work "
         "is in the times of the calls");
   if (was_refused || request.has_failed)
      gt_record_note(
         "a Vulkan device may lack host query reset and calibrated timestamps, because %s; "
         "timing then costs more, is less exact, and leaves out transfer queues",
         was_refused ? "the driver refused them" : "memory or file descriptors ran out");
   return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL
hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
   if (handle)
      device_destroy(device_of(handle), allocator);
}
