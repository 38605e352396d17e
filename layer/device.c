/* SPDX-License-Identifier: MIT */
#include "device.h"

#include <stdio.h>
#include <string.h>

#include "clock/host.h"
#include "driver.h"
#include "entry.h"
#include "queue.h"
#include "spare.h"
#include "sqtt/sqtt.h"
#include "util/text.h"

static struct gt_map devices;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *list;
static struct device *unmapped; /* for which the map had no room. They are not traced */

static struct device spare_device;
static struct spare spare = SPARE(spare_device);

static struct device *
find_unmapped(const void *handle, bool unlist)
{
   pthread_mutex_lock(&list_lock);
   struct device **link = &unmapped;
   while (*link && dispatch_key((*link)->handle) != dispatch_key(handle))
      link = &(*link)->next;

   struct device *found = *link;
   if (found && unlist)
      *link = found->next;
   pthread_mutex_unlock(&list_lock);
   return found;
}

struct device *
device_of(const void *handle)
{
   struct device *device = gt_map_get(&devices, dispatch_key(handle));
   return unlikely(!device) ? find_unmapped(handle, false) : device;
}

static bool
add_to_map(struct device *device)
{
   if (gt_map_put(&devices, dispatch_key(device->handle), device))
      return true;

   pthread_mutex_lock(&list_lock);
   device->next = unmapped;
   unmapped = device;
   pthread_mutex_unlock(&list_lock);
   return false;
}

VkResult
device_check(struct device *device, VkResult result)
{
   /*
    * Programs often abort on this error, so there is no time to wait for the
    * collector. Nor does `lost` mean that it is written: a read of ours sets it too.
    */
   if (unlikely(result == VK_ERROR_DEVICE_LOST)) {
      device->lost = true;
      if (device->sqtt)
         sqtt_poll(device->sqtt, GT_POLL_LAST);
      gt_trace_flush();
   }
   return result;
}

static void
gather(struct gt_source *source, enum gt_poll mode)
{
   struct device *device = container_of(source, struct device, source);

   if (mode == GT_POLL_RUNNING && !device->lost) {
      queues_harvest(device, NULL);
      device_clock_refresh(device, false);
   }
   if (device->sqtt)
      sqtt_poll(device->sqtt, device->lost ? GT_POLL_LAST : mode);
}

static void
write_device(struct gt_source *source, enum gt_poll mode)
{
   struct device *device = container_of(source, struct device, source);

   if (device->lost)
      mode = GT_POLL_LAST;

   const bool window_is_open = gt_window_is_open(gt_now());
   if (window_is_open && !device->window_was_open)
      gt_record_counter(device->memory_track, device->memory_in_use);
   device->window_was_open = window_is_open;

   const bool has_captures = device->sqtt && mode != GT_POLL_WAITED;
   if (has_captures)
      sqtt_pick_captures(device->sqtt);
   queues_collect(device, mode);
   if (has_captures)
      sqtt_write_captures(device->sqtt);
}

static bool
init_families(struct device *device, const VkDeviceCreateInfo *info)
{
   const struct instance_table *vk = &device->instance->vk;
   const VkDeviceGroupDeviceCreateInfo *group =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
   device->is_group = group && group->physicalDeviceCount > 1;

   vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, NULL);
   VkQueueFamilyProperties *properties = calloc(device->family_count, sizeof(*properties));
   device->families = calloc(device->family_count, sizeof(*device->families));
   device->clock.families = calloc(device->family_count, sizeof(*device->clock.families));
   if (!properties || !device->families || !device->clock.families) {
      free(properties);
      return false;
   }
   vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, properties);

   const bool can_read_mapped =
      !device->extras.is_captured || device->extras.usable[EXTRA_HOST_MEMORY];
   for (uint32_t i = 0; i < device->family_count; i++) {
      const bool can_copy = can_read_mapped && (properties[i].queueFlags &
                                                (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT));

      device->families[i] = (struct family){
         .index = i,
         .flags = properties[i].queueFlags,
         .valid_bits = properties[i].timestampValidBits,
         .queue_count = queues_taken(info, i),
         .can_copy = can_copy,
         .timed = !device->is_group && properties[i].timestampValidBits &&
                  (can_copy || device->extras.usable[EXTRA_HOST_QUERY_RESET]),
         .why_untimed = device->is_group ? GT_LOSS_DEVICE_GROUP : GT_LOSS_NO_TIMESTAMPS,
      };
   }
   free(properties);
   return true;
}

static bool
enables_dynamic_rendering(const VkDeviceCreateInfo *info)
{
   const VkPhysicalDeviceVulkan13Features *core =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
   const VkPhysicalDeviceDynamicRenderingFeatures *single =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES);
   return (core && core->dynamicRendering) || (single && single->dynamicRendering);
}

static bool
init_tracing(struct device *device, const VkDeviceCreateInfo *info)
{
   static atomic_uint devices_seen;
   const unsigned number = devices_seen++;

   device->instance->vk.GetPhysicalDeviceProperties(device->physical, &device->properties);
   device->instance->vk.GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
   device->detail = gt_trace_options()->detail;
   device->may_suspend = enables_dynamic_rendering(info);
   driver_identify(device);

   char track[64];
   snprintf(track, sizeof(track), "Vulkan device %u memory", number);
   device->memory_track = gt_name_get(track);

   return init_families(device, info) && queues_init(device, info, number);
}

static void
start_tracing(struct device *device, const VkDeviceCreateInfo *info)
{
   gt_trace_hold();

   /* The program has no queue yet, so both of these may submit to one. */
   device_clock_init(device);
   if (gt_trace_options()->sqtt)
      sqtt_create(device, info);
   if (device->sqtt)
      device->detail = GT_DETAIL_SUBMIT;
   driver_admit_stalls(device);

   pthread_mutex_lock(&list_lock);
   device->next = list;
   list = device;
   pthread_mutex_unlock(&list_lock);

   device->source.gather = gather;
   device->source.write = write_device;
   gt_trace_outlive_driver();
   gt_source_add(&device->source);
}

/* Takes `device`, or any device of `instance`, off the list. */
static struct device *
unlist(const struct device *device, const struct instance *instance)
{
   pthread_mutex_lock(&list_lock);
   struct device **link = &list;
   while (*link && *link != device && (*link)->instance != instance)
      link = &(*link)->next;

   struct device *found = *link;
   if (found)
      *link = found->next;
   pthread_mutex_unlock(&list_lock);
   return found;
}

void
devices_abandon(const struct instance *instance)
{
   for (struct device *device; (device = unlist(NULL, instance));) {
      gt_source_remove(&device->source);
      gt_trace_let_go();
   }
}

static void
device_destroy(struct device *device, const VkAllocationCallbacks *allocator)
{
   if (unlist(device, NULL)) {
      if (device->sqtt)
         sqtt_finish_captures(device->sqtt);
      queues_harvest(device, NULL);
      gt_source_remove(&device->source);
      gt_record_counter(device->memory_track, 0);
      gt_trace_let_go();
   }

   queues_finish(device);
   sqtt_destroy(device->sqtt);
   command_pools_finish(device);
   query_store_finish(device);
   objects_finish(&device->objects);

   if (!gt_map_remove(&devices, dispatch_key(device->handle)))
      find_unmapped(device->handle, true);
   device->vk.DestroyDevice(device->handle, allocator);
   free(device->families);
   free(device->clock.families);
   spare_free(&spare, device);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
   const VkStructureType loader_type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
   VkLayerDeviceCreateInfo *link = loader_info(info->pNext, loader_type, VK_LAYER_LINK_INFO);
   VkLayerDeviceCreateInfo *data = loader_info(info->pNext, loader_type, VK_LOADER_DATA_CALLBACK);
   const VkLayerDeviceLink *ours = link->u.pLayerInfo;
   struct instance *instance = instance_of(physical);
   PFN_vkCreateDevice create =
      (PFN_vkCreateDevice)ours->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");

   struct device *device = spare_allocate(&spare);
   if (!device)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   struct extras_request request;
   link->u.pLayerInfo = ours->pNext;
   extras_request_init(&request, instance, physical, info, ours->pNext != NULL);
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
      spare_free(&spare, device);
      return result;
   }

   device->handle = *handle;
   device->physical = physical;
   device->instance = instance;
   device->untracked.device = device;
   device->has_layer_below = ours->pNext != NULL;
   device->set_loader_data = data->u.pfnSetDeviceLoaderData;
   device_load_table(device, ours->pfnNextGetDeviceProcAddr);

   device->traced = add_to_map(device) && instance->traced && init_tracing(device, info);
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
