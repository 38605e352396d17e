/* SPDX-License-Identifier: MIT */
#include "core/driver.h"

#include <stdio.h>
#include <string.h>

#include "clock/reader.h"

/* As in "V3DV Mesa" and "Mesa 26.2.6", the name may end with the word that the version begins with.
 */
static const char *
without_repeated_word(const char *name, const char *version)
{
   const char *space = strrchr(name, ' '), *word = space ? space + 1 : name;
   const size_t length = strlen(word);

   return strncmp(version, word, length) == 0 && version[length] == ' ' ? version + length + 1
                                                                        : version;
}

void
driver_identify(struct vulkan_device *device)
{
   VkPhysicalDeviceDriverProperties driver = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
   };
   VkPhysicalDevicePCIBusInfoPropertiesEXT bus = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT,
   };
   physical_device_query(device->instance, device->physical,
                         VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, &driver);
   physical_device_query(device->instance, device->physical, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME,
                         &bus);

   device->driver = driver.driverID;

   struct gt_gpu *gpu = &device->gpu;
   gpu->api = GT_API_VULKAN;
   gpu->identity =
      (uint64_t)bus.pciDomain << 16 | bus.pciBus << 8 | bus.pciDevice << 3 | bus.pciFunction;
   snprintf(gpu->name, sizeof(gpu->name), "%s", device->properties.deviceName);
   snprintf(gpu->driver, sizeof(gpu->driver), "%.100s %.150s", driver.driverName,
            without_repeated_word(driver.driverName, driver.driverInfo));
}

static bool
is_alder_lake_n(uint32_t pci_id)
{
   return (pci_id & 0xfff0) == 0x46d0;
}

/*
 * Turnip waits for idle before it reads the counter. On these Intel chips, a
 * post-sync write in compute mode must follow a stall of the command streamer.
 */
static const struct {
   VkDriverId driver;
   bool (*has_chip)(uint32_t pci_id); /* NULL: any */
   const char *where, *what;
} stalls[] = {
   {VK_DRIVER_ID_MESA_TURNIP, NULL, "Turnip", "commands"},
   {VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA, gt_intel_is_gen9, "ANV on Gen9", "dispatches"},
   {VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA, is_alder_lake_n, "ANV on Alder Lake-N", "dispatches"},
};

void
driver_admit_stalls(const struct vulkan_device *device)
{
   for (unsigned i = 0; device->detail != GT_DETAIL_SUBMIT && i < ARRAY_SIZE(stalls); i++) {
      if (stalls[i].driver == device->driver &&
          (!stalls[i].has_chip || stalls[i].has_chip(device->properties.deviceID)))
         gt_record_note("timing changes the run: %s stalls the GPU for each timestamp, so %s that "
                        "would overlap run one at a time; --detail submit leaves them alone",
                        stalls[i].where, stalls[i].what);
   }
}
