/* SPDX-License-Identifier: MIT */

/*
 * A hook for each clEnqueue function of an extension that we know. Their types
 * are spelt out, because the headers gain and lose them.
 */
#include "hooks/enqueue.h"
#include "hooks/hooks.h"

#define UNPACK(...) __VA_ARGS__

/* Defines the hook, and `name##_function`. Both lists are those between the queue and EVENTS. */
#define EXTENSION(name, stage, blocking, size, parameters, arguments)                              \
   static struct named_function name##_function;                                                   \
   static cl_int CL_API_CALL name##_hook(cl_command_queue queue, UNPACK parameters, EVENTS)        \
   {                                                                                               \
      __typeof__(name##_hook) *real = by_name_for_queue(&name##_function, queue);                  \
      BEGIN(name, stage);                                                                          \
      const cl_int error = real(queue, UNPACK arguments, wait_count, waits, enqueue.event);        \
      return END(error, blocking, size);                                                           \
   }                                                                                               \
   static struct named_function name##_function = {#name, name##_hook}

#define ON_OBJECTS(name)                                                                           \
   EXTENSION(name, GT_STAGE_OTHER, false, 0, (cl_uint count, const cl_mem *objects),               \
             (count, objects))

#define ON_SEMAPHORES(name)                                                                        \
   EXTENSION(name, GT_STAGE_OTHER, false, 0,                                                       \
             (cl_uint count, const void *semaphores, const void *payloads),                        \
             (count, semaphores, payloads))

#define COPY(name)                                                                                 \
   EXTENSION(name, GT_STAGE_TRANSFER, blocking, size,                                              \
             (cl_bool blocking, void *to, const void *from, size_t size),                          \
             (blocking, to, from, size))

#define FILL(name)                                                                                 \
   EXTENSION(name, GT_STAGE_TRANSFER, false, size,                                                 \
             (void *to, const void *pattern, size_t pattern_size, size_t size),                    \
             (to, pattern, pattern_size, size))

/* cl_intel_unified_shared_memory */
COPY(clEnqueueMemcpyINTEL);
FILL(clEnqueueMemFillINTEL);
EXTENSION(clEnqueueMemsetINTEL, GT_STAGE_TRANSFER, false, size,
          (void *to, cl_int value, size_t size), (to, value, size));
EXTENSION(clEnqueueMigrateMemINTEL, GT_STAGE_TRANSFER, false, size,
          (const void *pointer, size_t size, cl_mem_migration_flags flags), (pointer, size, flags));
EXTENSION(clEnqueueMemAdviseINTEL, GT_STAGE_OTHER, false, 0,
          (const void *pointer, size_t size, cl_uint advice), (pointer, size, advice));

/* cl_arm_shared_virtual_memory */
COPY(clEnqueueSVMMemcpyARM);
FILL(clEnqueueSVMMemFillARM);
EXTENSION(clEnqueueSVMMapARM, GT_STAGE_TRANSFER, blocking, size,
          (cl_bool blocking, cl_map_flags flags, void *pointer, size_t size),
          (blocking, flags, pointer, size));
EXTENSION(clEnqueueSVMUnmapARM, GT_STAGE_TRANSFER, false, 0, (void *pointer), (pointer));
EXTENSION(clEnqueueSVMFreeARM, GT_STAGE_OTHER, false, 0,
          (cl_uint count, void **pointers, void *function, void *data),
          (count, pointers, function, data));

EXTENSION(clEnqueueMigrateMemObjectEXT, GT_STAGE_TRANSFER, false, 0,
          (cl_uint count, const cl_mem *objects, cl_bitfield flags), (count, objects, flags));

ON_OBJECTS(clEnqueueAcquireExternalMemObjectsKHR);
ON_OBJECTS(clEnqueueReleaseExternalMemObjectsKHR);
ON_OBJECTS(clEnqueueAcquireVA_APIMediaSurfacesINTEL);
ON_OBJECTS(clEnqueueReleaseVA_APIMediaSurfacesINTEL);
ON_SEMAPHORES(clEnqueueWaitSemaphoresKHR);
ON_SEMAPHORES(clEnqueueSignalSemaphoresKHR);

static struct named_function counted_kernel_function;

/* Intel's launch by workgroups, and not by work items. */
static cl_int CL_API_CALL
counted_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
               const size_t *groups, const size_t *local, EVENTS)
{
   __typeof__(counted_kernel) *real = by_name_for_queue(&counted_kernel_function, queue);
   size_t global[3] = {0};

   BEGIN(clEnqueueNDCountKernelINTEL, GT_STAGE_KERNEL);
   const cl_int error =
      real(queue, kernel, dimensions, offset, groups, local, wait_count, waits, enqueue.event);

   for (cl_uint i = 0; !error && groups && local && i < MIN2(dimensions, 3); i++)
      global[i] = groups[i] * local[i];
   if (!error)
      command_describe_kernel(&enqueue.command, kernel, dimensions, *global ? global : NULL, local);
   return END(error, false, 0);
}

static struct named_function counted_kernel_function = {"clEnqueueNDCountKernelINTEL",
                                                        counted_kernel};

struct named_function *const extension_enqueues[] = {
   &clEnqueueMemcpyINTEL_function,
   &clEnqueueMemFillINTEL_function,
   &clEnqueueMemsetINTEL_function,
   &clEnqueueMigrateMemINTEL_function,
   &clEnqueueMemAdviseINTEL_function,
   &clEnqueueSVMMemcpyARM_function,
   &clEnqueueSVMMemFillARM_function,
   &clEnqueueSVMMapARM_function,
   &clEnqueueSVMUnmapARM_function,
   &clEnqueueSVMFreeARM_function,
   &clEnqueueMigrateMemObjectEXT_function,
   &clEnqueueAcquireExternalMemObjectsKHR_function,
   &clEnqueueReleaseExternalMemObjectsKHR_function,
   &clEnqueueAcquireVA_APIMediaSurfacesINTEL_function,
   &clEnqueueReleaseVA_APIMediaSurfacesINTEL_function,
   &clEnqueueWaitSemaphoresKHR_function,
   &clEnqueueSignalSemaphoresKHR_function,
   &counted_kernel_function,
   NULL,
};
