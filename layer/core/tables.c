/* SPDX-License-Identifier: MIT */
#include "core/tables.h"

#include <stdlib.h>

static int
compare_command(const void *name, const void *command)
{
   return strcmp(name, ((const struct api_command *)command)->name);
}

const struct api_command *
api_command_find(const char *name)
{
   return bsearch(name, api_commands, api_command_count, sizeof(*api_commands), compare_command);
}

/*
 * An extension's name wins over the core one: it exists only if the extension
 * is enabled, while some drivers hand out core functions of any version.
 */
static void
fill_slot(void *table, const struct api_command *command, PFN_vkVoidFunction function)
{
   if (function && (!table_get(table, command->slot) || command->is_alias))
      table_set(table, command->slot, function);
}

void
instance_table_load(struct instance_table *table, VkInstance instance,
                    PFN_vkGetInstanceProcAddr next, uint32_t api_version)
{
   for (size_t i = 0; i < api_command_count; i++) {
      const struct api_command *command = &api_commands[i];
      if (!command->on_device)
         fill_slot(table, command, next(instance, command->name));
   }
   if (api_version < VK_API_VERSION_1_1)
      table->GetPhysicalDeviceProperties2 = table->GetPhysicalDeviceProperties2KHR;
   table->GetInstanceProcAddr = next;
}

void
device_table_load(struct device_table *table, VkDevice device, PFN_vkGetDeviceProcAddr next,
                  const struct instance_table *instance_table, VkInstance instance)
{
   for (size_t i = 0; i < api_command_count; i++) {
      const struct api_command *command = &api_commands[i];
      if (!command->on_device)
         continue;

      /* VK_EXT_debug_utils is an instance extension with device commands. */
      PFN_vkVoidFunction function = next(device, command->name);
      if (!function && strstr(command->name, "DebugUtils"))
         function = instance_table->GetInstanceProcAddr(instance, command->name);
      fill_slot(table, command, function);
   }
   table->GetDeviceProcAddr = next;
}
