/* SPDX-License-Identifier: MIT */

/* The loader's side of the layer. */
#include <dlfcn.h>
#include <string.h>

#include "hooks/hooks.h"

/* Debian 12's headers lack these two. The Khronos loader calls only them. */
#ifndef CL_LAYER_PROPERTIES_LIST_END
typedef cl_properties cl_layer_properties;
cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                             cl_uint *count_out, const cl_icd_dispatch **table_out,
                                             const cl_layer_properties *properties);
cl_int CL_API_CALL clDeinitLayer(void);
#endif

#define ENTRY_COUNT (sizeof(cl_icd_dispatch) / sizeof(void *))

GT_EXPORT cl_int CL_API_CALL
clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size_out)
{
   static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

   switch (name) {
   case CL_LAYER_API_VERSION:
      return answer(&version, sizeof(version), room, value, size_out);
   case CL_LAYER_NAME:
      return answer("gputap", sizeof("gputap"), room, value, size_out);
   default:
      return CL_INVALID_VALUE;
   }
}

/* We call the runtime through the loader's code, also after the program has closed it. */
static void
keep_loaded(const void *address)
{
   Dl_info library;

   if (dladdr(address, &library) &&
       !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
      dlerror();
}

static cl_int
init(const void *loader, cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
     const cl_icd_dispatch **table_out)
{
   static cl_icd_dispatch hooks;

   /* Named twice, we would become our own next layer. The loader skips a layer that fails. */
   if (!target || !count_out || !table_out || below.clGetPlatformIDs)
      return CL_INVALID_VALUE;

   memcpy(&below, target, MIN2(count, ENTRY_COUNT) * sizeof(void *));
   hooks = below;
   if (gt_trace_start()) {
      keep_loaded(loader);
      takes_callstacks = gt_trace_options()->stacks;
      contexts_install(&hooks);
      enqueue_install(&hooks);
      events_install(&hooks);
      extension_install(&hooks);
      memory_install(&hooks);
      programs_install(&hooks);
      queues_install(&hooks);
   }

   *count_out = MIN2(count, ENTRY_COUNT);
   *table_out = &hooks;
   return CL_SUCCESS;
}

GT_EXPORT cl_int CL_API_CALL
clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
            const cl_icd_dispatch **table_out)
{
   return init(__builtin_return_address(0), count, target, count_out, table_out);
}

GT_EXPORT cl_int CL_API_CALL
clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                          const cl_icd_dispatch **table_out, const cl_layer_properties *properties)
{
   return init(__builtin_return_address(0), count, target, count_out, table_out);
}

/* The loader calls it at exit, when the collector has already let go of the runtime. */
GT_EXPORT cl_int CL_API_CALL
clDeinitLayer(void)
{
   return CL_SUCCESS;
}
