/* SPDX-License-Identifier: MIT */
#include "timing/device.h"

#include <stdlib.h>
#include <string.h>

#include "trace/sensors.h"
#include "util/map.h"

static struct gt_map devices;
static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

/* A sub-device runs on its parent's clock, and its handle does not last. */
static cl_device_id
root_of(cl_device_id handle)
{
   cl_device_id parent = NULL;
   below.clGetDeviceInfo(handle, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
   return parent && parent != handle ? root_of(parent) : handle;
}

static cl_platform_id
platform_of(cl_device_id handle)
{
   cl_platform_id platform = NULL;
   below.clGetDeviceInfo(handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
   return platform;
}

static bool
is_rusticl(cl_device_id handle)
{
   char name[256] = "";
   below.clGetPlatformInfo(platform_of(handle), CL_PLATFORM_NAME, sizeof(name) - 1, name, NULL);
   return strcmp(name, "rusticl") == 0;
}

/* Its place among its platform's devices, which every process sees alike. */
static uint64_t
identity_of(cl_device_id handle)
{
   cl_device_id all[64];
   cl_uint count = 0, index = 0;

   below.clGetDeviceIDs(platform_of(handle), CL_DEVICE_TYPE_ALL, ARRAY_SIZE(all), all, &count);
   while (index < MIN2(count, ARRAY_SIZE(all)) && all[index] != handle)
      index++;
   return index;
}

/* From cl_khr_pci_bus_info, or the extensions with which NVIDIA and AMD came before it. */
static void
find_pci_address(cl_device_id handle, char out[16])
{
   enum {
      BUS_NV = 0x4008,
      SLOT_NV = 0x4009,
      DOMAIN_NV = 0x400a,
      TOPOLOGY_AMD = 0x4037
   };
   cl_device_pci_bus_info_khr pci = {0};
   cl_uchar topology[24];
   cl_uint slot;

   if (!below.clGetDeviceInfo(handle, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(pci), &pci, NULL)) {
      /* Nothing to convert. */
   } else if (!below.clGetDeviceInfo(handle, BUS_NV, sizeof(cl_uint), &pci.pci_bus, NULL) &&
              !below.clGetDeviceInfo(handle, SLOT_NV, sizeof(slot), &slot, NULL)) {
      below.clGetDeviceInfo(handle, DOMAIN_NV, sizeof(cl_uint), &pci.pci_domain, NULL);
      pci.pci_device = slot >> 3;
      pci.pci_function = slot & 7;
   } else if (!below.clGetDeviceInfo(handle, TOPOLOGY_AMD, sizeof(topology), topology, NULL)) {
      pci = (cl_device_pci_bus_info_khr){0, topology[21], topology[22], topology[23]};
   } else {
      return;
   }
   gt_format_pci_address(out, pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
}

static struct opencl_device *
device_create(cl_device_id handle, cl_context context)
{
   struct opencl_device *device = calloc(1, sizeof(*device));
   if (!device)
      return NULL;

   struct gt_gpu *gpu = &device->gpu;

   gpu->api = GT_API_OPENCL;
   gpu->identity = identity_of(handle);
   below.clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof(gpu->name) - 1, gpu->name, NULL);
   below.clGetDeviceInfo(handle, CL_DRIVER_VERSION, sizeof(gpu->driver) - 1, gpu->driver, NULL);
   opencl_clock_init(&device->clock, handle, context);

   gt_debug("%s: clock: %s", gpu->name, device->clock.name);

   /* Where rusticl has real times, it blocks for each command's pair of queries. */
   device->profiling_serialises = device->clock.hz && is_rusticl(handle);
   device->completes_together = !device->clock.hz && is_rusticl(handle);

   if (!gt_map_put(&devices, (uintptr_t)handle, device)) {
      free(device);
      return NULL;
   }
   if (gt_trace_options()->counters)
      find_pci_address(handle, gpu->pci_address);
   gt_sensors_watch(gpu);
   gt_trace_outlive_driver();
   return device;
}

struct opencl_device *
device_get(cl_device_id handle, cl_context context)
{
   cl_device_id root = root_of(handle);
   struct opencl_device *device = gt_map_get(&devices, (uintptr_t)root);
   if (device)
      return device;

   pthread_mutex_lock(&creation_lock);
   device = gt_map_get(&devices, (uintptr_t)root);
   if (!device)
      device = device_create(root, root == handle ? context : NULL);
   pthread_mutex_unlock(&creation_lock);
   return device;
}
