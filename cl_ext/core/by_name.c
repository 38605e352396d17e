/* SPDX-License-Identifier: MIT */
#include "core/by_name.h"

void *
by_name_wrap(struct named_function *function, void *real)
{
   void *first = NULL;

   if (!atomic_compare_exchange_strong(&function->first, &first, real) && first != real)
      function->differs = true;
   return function->hook;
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
