/* SPDX-License-Identifier: MIT */

/* The loader's way into the layer. */
#include <string.h>

#include "core/device.h"
#include "core/tables.h"
#include "hooks/hooks.h"

static const struct hook *
hook_of(const struct api_command *command)
{
   static const struct hook none;
   return command ? &hooks[command - api_commands] : &none;
}

static PFN_vkVoidFunction
intercept(const struct hook *hook, bool traced, PFN_vkVoidFunction next)
{
   if (!next || !hook->function)
      return next;

   const bool wanted =
      hook->need == HOOK_ALWAYS ||
      (traced && (hook->need == HOOK_WHEN_TRACED || draws_are_listed(gt_trace_options())));
   return wanted ? hook->function : next;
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

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL
get_device_function(VkDevice handle, const char *name)
{
   if (strcmp(name, "vkGetDeviceProcAddr") == 0)
      return (PFN_vkVoidFunction)get_device_function;

   struct vulkan_device *device = device_of(handle);
   if (extras_hide(&device->extras, name))
      return NULL;

   const struct api_command *command = api_command_find(name);
   PFN_vkVoidFunction next = device->vk.GetDeviceProcAddr(handle, name);
   if (next && !command && device->traced && may_do_work(name)) {
      device->has_unknown_work = true;
      gt_record_note("%s is newer than this build: its calls, if any, have no slices", name);
   }
   if (next && command && command->on_device && device->below &&
       table_get(&device->vk, command->slot) != table_get(device->below, command->slot))
      next = table_get(&device->vk, command->slot);
   return intercept(hook_of(command), device->traced, next);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL
get_instance_function(VkInstance handle, const char *name)
{
   const struct hook *hook = hook_of(api_command_find(name));

   if (strcmp(name, "vkGetInstanceProcAddr") == 0)
      return (PFN_vkVoidFunction)get_instance_function;
   if (strcmp(name, "vkGetDeviceProcAddr") == 0)
      return (PFN_vkVoidFunction)get_device_function;
   if (hook->function && hook->need == HOOK_ALWAYS)
      return hook->function;

   const struct vulkan_instance *instance = handle ? instance_of(handle) : NULL;
   if (!instance)
      return NULL;
   return intercept(hook, instance->traced, instance->vk.GetInstanceProcAddr(handle, name));
}

GT_EXPORT VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
   if (interface->loaderLayerInterfaceVersion < 2)
      return VK_ERROR_INITIALIZATION_FAILED;

   interface->loaderLayerInterfaceVersion = 2;
   interface->pfnGetInstanceProcAddr = get_instance_function;
   interface->pfnGetDeviceProcAddr = get_device_function;
   interface->pfnGetPhysicalDeviceProcAddr = NULL;
   return VK_SUCCESS;
}
