/* SPDX-License-Identifier: MIT */

/* The next layer's functions. */
#pragma once

#include <string.h>

#include "core/api_tables.h"

/* NULL for a command that is newer than the build. */
const struct api_command *api_command_find(const char *name);

/* The entry of an instance's or a device's table at this offset. */
static inline PFN_vkVoidFunction
table_get(const void *table, unsigned slot)
{
   PFN_vkVoidFunction function;
   memcpy(&function, (const char *)table + slot, sizeof(function));
   return function;
}

static inline void
table_set(void *table, unsigned slot, PFN_vkVoidFunction function)
{
   memcpy((char *)table + slot, &function, sizeof(function));
}

void instance_table_load(struct instance_table *table, VkInstance instance,
                         PFN_vkGetInstanceProcAddr next, uint32_t api_version);
void device_table_load(struct device_table *table, VkDevice device, PFN_vkGetDeviceProcAddr next,
                       const struct instance_table *instance_table, VkInstance instance);
