/* SPDX-License-Identifier: MIT */
#include "entry.h"

#include <string.h>

static int
compare_command(const void *name, const void *command)
{
   return strcmp(name, ((const struct api_command *)command)->name);
}

static const struct api_command *
find_command(const char *name)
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
   PFN_vkVoidFunction present;
   memcpy(&present, (char *)table + command->slot, sizeof(present));
   if (function && (!present || command->is_alias))
      memcpy((char *)table + command->slot, &function, sizeof(function));
}

void
instance_load_table(struct instance *instance, PFN_vkGetInstanceProcAddr next)
{
   for (size_t i = 0; i < api_command_count; i++) {
      const struct api_command *command = &api_commands[i];
      if (!command->on_device)
         fill_slot(&instance->vk, command, next(instance->handle, command->name));
   }
   if (instance->api_version < VK_API_VERSION_1_1)
      instance->vk.GetPhysicalDeviceProperties2 = instance->vk.GetPhysicalDeviceProperties2KHR;
   instance->vk.GetInstanceProcAddr = next;
}

void
device_load_table(struct device *device, PFN_vkGetDeviceProcAddr next)
{
   const struct instance *instance = device->instance;

   for (size_t i = 0; i < api_command_count; i++) {
      const struct api_command *command = &api_commands[i];
      if (!command->on_device)
         continue;

      /* VK_EXT_debug_utils is an instance extension with device commands. */
      PFN_vkVoidFunction function = next(device->handle, command->name);
      if (!function && strstr(command->name, "DebugUtils"))
         function = instance->vk.GetInstanceProcAddr(instance->handle, command->name);
      fill_slot(&device->vk, command, function);
   }
   device->vk.GetDeviceProcAddr = next;
}

void *
loader_info(const void *chain, VkStructureType type, VkLayerFunction function)
{
   /* The instance's structure starts with the same three members. */
   for (const VkLayerDeviceCreateInfo *info = chain; info; info = info->pNext) {
      if (info->sType == type && info->function == function)
         return (void *)info;
   }
   return NULL;
}

static PFN_vkVoidFunction
intercept(const struct api_command *command, bool traced, PFN_vkVoidFunction next)
{
   if (!next || !command || !command->hook)
      return next;

   const bool wanted =
      command->need == HOOK_ALWAYS || (traced && (command->need == HOOK_WHEN_TRACED ||
                                                  gt_trace_options()->detail == GT_DETAIL_DRAW));
   return wanted ? command->hook : next;
}

static bool
starts_with(const char *text, const char *prefix)
{
   return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool
may_do_work(const char *name)
{
   return starts_with(name, "vkCmd") && !starts_with(name, "vkCmdSet") &&
          !starts_with(name, "vkCmdBind") && !starts_with(name, "vkCmdPush");
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL
hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
   struct device *device = device_of(handle);
   if (extras_hide(&device->extras, name))
      return NULL;

   const struct api_command *command = find_command(name);
   PFN_vkVoidFunction next = device->vk.GetDeviceProcAddr(handle, name);
   if (next && !command && device->traced && may_do_work(name)) {
      device->has_unknown_work = true;
      gt_record_note("%s is newer than this build: its calls, if any, have no slices", name);
   }
   if (next && command && command->mark && device->sqtt)
      next = command->mark;
   return intercept(command, device->traced, next);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL
hook_GetInstanceProcAddr(VkInstance handle, const char *name)
{
   const struct api_command *command = find_command(name);
   if (command && command->hook && command->need == HOOK_ALWAYS)
      return command->hook;

   const struct instance *instance = handle ? instance_of(handle) : NULL;
   if (!instance)
      return NULL;
   return intercept(command, instance->traced, instance->vk.GetInstanceProcAddr(handle, name));
}

GT_EXPORT VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
   if (interface->loaderLayerInterfaceVersion < 2)
      return VK_ERROR_INITIALIZATION_FAILED;

   interface->loaderLayerInterfaceVersion = 2;
   interface->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
   interface->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
   interface->pfnGetPhysicalDeviceProcAddr = NULL;
   return VK_SUCCESS;
}
