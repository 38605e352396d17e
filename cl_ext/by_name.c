/* SPDX-License-Identifier: MIT */
#include "by_name.h"

#include <fnmatch.h>
#include <string.h>

static struct named_function *
find(const char *name)
{
   struct named_function *const *const lists[] = {command_buffer_functions, extension_enqueues,
                                                  queue_functions};

   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
      for (struct named_function *const *function = lists[i]; *function; function++) {
         if (strcmp((*function)->name, name) == 0)
            return *function;
      }
   }
   return NULL;
}

void *
by_name_wrap(const char *name, void *real)
{
   struct named_function *function = find(name);
   if (function) {
      void *first = NULL;
      if (!atomic_compare_exchange_strong(&function->first, &first, real) && first != real)
         function->differs = true;
      return function->hook;
   }

   if (enqueue_find_hook(name))
      return enqueue_find_hook(name);

   if (fnmatch("clEnqueue*", name, 0) == 0)
      gt_record_note("%.200s is not traced: its commands, if any, have no slices", name);
   else if (fnmatch("clCreate*CommandQueue*", name, 0) == 0)
      gt_record_note("%.200s is not traced: commands on its queues, if any, have no slices", name);
   return real;
}

void *
by_name_for_device(const struct named_function *function, cl_device_id device)
{
   cl_platform_id platform = NULL;
   void *own = NULL;

   if (function->differs && device &&
       !below.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
      own = below.clGetExtensionFunctionAddressForPlatform(platform, function->name);
   return own ? own : function->first;
}

void *
by_name_for_queue(const struct named_function *function, cl_command_queue queue)
{
   cl_device_id device = NULL;

   if (function->differs && queue)
      below.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
   return by_name_for_device(function, device);
}
