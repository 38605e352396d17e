/* SPDX-License-Identifier: MIT */
#include "core/fault.h"

#include <inttypes.h>

#define MAX_INFOS 8

static const char *
kind_of(VkDeviceFaultAddressTypeEXT type)
{
   static const char *const kinds[] = {
      [VK_DEVICE_FAULT_ADDRESS_TYPE_READ_INVALID_EXT] = "an invalid read",
      [VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT] = "an invalid write",
      [VK_DEVICE_FAULT_ADDRESS_TYPE_EXECUTE_INVALID_EXT] = "an attempt to execute",
      [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_UNKNOWN_EXT] = "an instruction that ran",
      [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_INVALID_EXT] = "an invalid instruction",
      [VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_FAULT_EXT] = "an instruction that faulted",
   };
   return (unsigned)type < ARRAY_SIZE(kinds) ? kinds[type] : "an access";
}

void
device_note_fault(struct vulkan_device *device)
{
   VkDeviceFaultAddressInfoEXT addresses[MAX_INFOS] = {0};
   VkDeviceFaultVendorInfoEXT vendors[MAX_INFOS] = {0};
   VkDeviceFaultCountsEXT counts = {VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT, NULL, MAX_INFOS,
                                    MAX_INFOS};
   VkDeviceFaultInfoEXT info = {VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT, .pAddressInfos = addresses,
                                .pVendorInfos = vendors};

   assert(device->lost);
   if (!device->extras.usable[EXTRA_DEVICE_FAULT] || !device->vk.GetDeviceFaultInfoEXT ||
       atomic_exchange(&device->has_asked_for_fault, true) ||
       device->vk.GetDeviceFaultInfoEXT(device->handle, &counts, &info) < 0)
      return;

   if (*info.description)
      gt_record_note(GT_DEVICE_FAULT "%.256s", info.description);

   /* The precision is a power of two, and the true address is in that aligned range. */
   for (uint32_t i = 0; i < MIN2(counts.addressInfoCount, MAX_INFOS); i++) {
      const uint64_t mask = addresses[i].addressPrecision ? addresses[i].addressPrecision - 1 : 0;
      const uint64_t address = addresses[i].reportedAddress;

      if (addresses[i].addressType != VK_DEVICE_FAULT_ADDRESS_TYPE_NONE_EXT)
         gt_record_note(GT_DEVICE_FAULT "%s at 0x%" PRIx64 ", in 0x%" PRIx64 "..0x%" PRIx64,
                        kind_of(addresses[i].addressType), address, address & ~mask,
                        address | mask);
   }
   for (uint32_t i = 0; i < MIN2(counts.vendorInfoCount, MAX_INFOS); i++)
      gt_record_note(GT_DEVICE_FAULT "%.256s (code 0x%" PRIx64 ", data 0x%" PRIx64 ")",
                     vendors[i].description, vendors[i].vendorFaultCode,
                     vendors[i].vendorFaultData);
}
