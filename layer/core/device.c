/* SPDX-License-Identifier: MIT */
#include "core/device.h"

#include "core/driver.h"
#include "core/executables.h"
#include "trace/sensors.h"

static struct gt_map by_key;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct vulkan_device *list;

bool
device_register(struct vulkan_device *device)
{
   device->key = dispatch_key(device->handle);
   pthread_mutex_lock(&list_lock);
   device->next = list;
   list = device;
   pthread_mutex_unlock(&list_lock);
   return gt_map_put(&by_key, device->key, device);
}

void
device_unregister(struct vulkan_device *device)
{
   gt_map_remove(&by_key, device->key);

   pthread_mutex_lock(&list_lock);
   struct vulkan_device **link = &list;
   while (*link != device)
      link = &(*link)->next;
   *link = device->next;
   pthread_mutex_unlock(&list_lock);
}

static GT_COLD struct vulkan_device *
find_unmapped(uint64_t key)
{
   pthread_mutex_lock(&list_lock);
   struct vulkan_device *device = list;
   while (device && device->key != key)
      device = device->next;
   pthread_mutex_unlock(&list_lock);
   return device;
}

struct vulkan_device *
device_of(const void *handle)
{
   struct vulkan_device *device = gt_map_get(&by_key, dispatch_key(handle));
   return likely(device) ? device : find_unmapped(dispatch_key(handle));
}

struct vulkan_device *
device_unwatch_any(const struct vulkan_instance *instance)
{
   pthread_mutex_lock(&list_lock);
   struct vulkan_device *device = list;
   while (device && (device->instance != instance || !atomic_exchange(&device->is_watched, false)))
      device = device->next;
   pthread_mutex_unlock(&list_lock);
   return device;
}

static void
log_family(const struct vulkan_device *device, const struct family *family)
{
   const bool host_resets = device->extras.usable[EXTRA_HOST_QUERY_RESET];

   gt_debug("%s: queue family %u %s", device->gpu.name, family->index,
            device->is_group      ? "is not timed: the device is a group of GPUs"
            : !family->valid_bits ? "is not timed: it has no timestamps"
            : !family->timed      ? "is not timed: neither it nor the host can reset queries"
            : !family->can_copy   ? "has its queries read on the host"
            : host_resets         ? "has its queries read on the host, but copied on the queue for "
                                    "simultaneous-use command buffers"
                                  : "has its queries copied on the queue");
}

static bool
init_families(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   const struct instance_table *vk = &device->instance->vk;
   const VkDeviceGroupDeviceCreateInfo *group =
      chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
   device->is_group = group && group->physicalDeviceCount > 1;

   vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, NULL);
   VkQueueFamilyProperties *properties = calloc(device->family_count, sizeof(*properties));
   device->families = calloc(device->family_count, sizeof(*device->families));
   if (!properties || !device->families) {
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
      if (device->families[i].queue_count)
         log_family(device, &device->families[i]);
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

static void
find_pci_address(struct vulkan_device *device)
{
   VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};

   if (gt_trace_options()->counters &&
       physical_device_query(device->instance, device->physical, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME,
                             &pci))
      gt_format_pci_address(device->gpu.pci_address, pci.pciDomain, pci.pciBus, pci.pciDevice,
                            pci.pciFunction);
}

bool
device_describe(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   device->instance->vk.GetPhysicalDeviceProperties(device->physical, &device->properties);
   device->instance->vk.GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
   device->detail = gt_trace_options()->detail;
   device->lists_draws = draws_are_listed(gt_trace_options());
   device->may_suspend = enables_dynamic_rendering(info);
   device->has_mesh_shaders =
      names_hold(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                 "VK_EXT_mesh_shader") ||
      names_hold(info->ppEnabledExtensionNames, info->enabledExtensionCount, "VK_NV_mesh_shader");
   device->added_pipeline_flags = executables_wanted_flags(device);
   driver_identify(device);
   find_pci_address(device);

   gt_debug("%s: a Vulkan device on %s, with %s layer below ours", device->gpu.name,
            device->gpu.driver, device->has_layer_below ? "another" : "no");
   extras_log(&device->extras, device->gpu.name);
   return init_families(device, info);
}
