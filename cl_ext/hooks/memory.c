/* SPDX-License-Identifier: MIT */

/*
 * The memory that the program holds: from an object's creation to its last release. When
 * and where the runtime really allocates it is not known, so it counts on the first device
 * of its context.
 */
#include "trace/memory.h"

#include <stdlib.h>

#include "hooks/hooks.h"
#include "util/map.h"

#define MAX_DEVICES 256

struct held_memory {
   struct gt_allocation allocation;
   atomic_uint references;
};

/* By cl_mem or by pointer. */
static struct gt_map held;

static cl_device_id
first_device_of(cl_context context)
{
   cl_device_id devices[MAX_DEVICES] = {0};

   below.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(devices), devices, NULL);
   return devices[0];
}

static struct gt_heap *
heap_of(cl_device_id device)
{
   static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
   static struct gt_map heaps;
   const uintptr_t key = (uintptr_t)device | 1;
   char name[64];

   pthread_mutex_lock(&lock);
   struct gt_heap *heap = gt_map_get(&heaps, key);
   if (!heap) {
      snprintf(name, sizeof(name), "OpenCL device %u memory", heaps.count);
      heap = gt_heap_create(name, NULL);
      if (heap)
         gt_map_put(&heaps, key, heap);
   }
   pthread_mutex_unlock(&lock);
   return heap;
}

static void
let_go(const void *handle)
{
   struct held_memory *memory = gt_map_get(&held, (uintptr_t)handle);

   if (memory && !--memory->references) {
      gt_map_remove(&held, (uintptr_t)handle);
      gt_allocation_finish(&memory->allocation);
      free(memory);
   }
}

/* `device` may be NULL. */
static void *
hold(void *handle, cl_context context, cl_device_id device, size_t size)
{
   struct held_memory *memory = handle && size ? malloc(sizeof(*memory)) : NULL;

   if (memory && gt_map_put(&held, (uintptr_t)handle, memory)) {
      memory->references = 1;
      gt_allocation_init(&memory->allocation, heap_of(device ? device : first_device_of(context)),
                         size);
   } else {
      free(memory);
   }
   return handle;
}

/* An image that is a view of a buffer takes no more. */
static cl_mem
hold_object(cl_mem object, cl_context context)
{
   cl_mem parent = NULL;
   size_t size = 0;

   if (object) {
      below.clGetMemObjectInfo(object, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
      below.clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof(size), &size, NULL);
   }
   return hold(object, context, NULL, parent ? 0 : size);
}

/* Memory objects */

static cl_mem CL_API_CALL
create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
   return hold(below.clCreateBuffer(context, flags, size, host, error), context, NULL, size);
}

static cl_mem CL_API_CALL
create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                              cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
   return hold(below.clCreateBufferWithProperties(context, properties, flags, size, host, error),
               context, NULL, size);
}

static cl_mem CL_API_CALL
create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
             const cl_image_desc *shape, void *host, cl_int *error)
{
   return hold_object(below.clCreateImage(context, flags, format, shape, host, error), context);
}

static cl_mem CL_API_CALL
create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                             cl_mem_flags flags, const cl_image_format *format,
                             const cl_image_desc *shape, void *host, cl_int *error)
{
   return hold_object(
      below.clCreateImageWithProperties(context, properties, flags, format, shape, host, error),
      context);
}

static cl_mem CL_API_CALL
create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                size_t height, size_t pitch, void *host, cl_int *error)
{
   return hold_object(
      below.clCreateImage2D(context, flags, format, width, height, pitch, host, error), context);
}

static cl_mem CL_API_CALL
create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                cl_int *error)
{
   return hold_object(below.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                            slice_pitch, host, error),
                      context);
}

static cl_int CL_API_CALL
retain_object(cl_mem object)
{
   struct held_memory *memory = gt_map_get(&held, (uintptr_t)object);

   if (memory)
      memory->references++;
   return below.clRetainMemObject(object);
}

static cl_int CL_API_CALL
release_object(cl_mem object)
{
   let_go(object);
   return below.clReleaseMemObject(object);
}

/* Shared virtual memory */

static void *CL_API_CALL
svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
   return hold(below.clSVMAlloc(context, flags, size, alignment), context, NULL, size);
}

static void CL_API_CALL
svm_free(cl_context context, void *pointer)
{
   let_go(pointer);
   below.clSVMFree(context, pointer);
}

void
memory_let_go_of_pointers(cl_uint count, void *const *pointers)
{
   for (cl_uint i = 0; pointers && i < count; i++)
      let_go(pointers[i]);
}

/* cl_intel_unified_shared_memory. Host allocations are not the device's. */

static struct named_function usm_device, usm_shared, usm_free, usm_blocking_free;

#define USM_ALLOC(function)                                                                        \
   static void *CL_API_CALL function##_hook(cl_context context, cl_device_id device,               \
                                            const cl_properties *properties, size_t size,          \
                                            cl_uint alignment, cl_int *error)                      \
   {                                                                                               \
      __typeof__(function##_hook) *real =                                                          \
         by_name_for_device(&(function), first_device_of(context));                                \
      return hold(real(context, device, properties, size, alignment, error), context, device,      \
                  size);                                                                           \
   }

#define USM_FREE(function)                                                                         \
   static cl_int CL_API_CALL function##_hook(cl_context context, void *pointer)                    \
   {                                                                                               \
      __typeof__(function##_hook) *real =                                                          \
         by_name_for_device(&(function), first_device_of(context));                                \
      let_go(pointer);                                                                             \
      return real(context, pointer);                                                               \
   }

USM_ALLOC(usm_device)
USM_ALLOC(usm_shared)
USM_FREE(usm_free)
USM_FREE(usm_blocking_free)

static struct named_function usm_device = {"clDeviceMemAllocINTEL", usm_device_hook};
static struct named_function usm_shared = {"clSharedMemAllocINTEL", usm_shared_hook};
static struct named_function usm_free = {"clMemFreeINTEL", usm_free_hook};
static struct named_function usm_blocking_free = {"clMemBlockingFreeINTEL", usm_blocking_free_hook};

struct named_function *const memory_functions[] = {&usm_device, &usm_shared, &usm_free,
                                                   &usm_blocking_free, NULL};

void
memory_install(cl_icd_dispatch *hooks)
{
   hooks->clCreateBuffer = create_buffer;
   hooks->clCreateBufferWithProperties = create_buffer_with_properties;
   hooks->clCreateImage = create_image;
   hooks->clCreateImageWithProperties = create_image_with_properties;
   hooks->clCreateImage2D = create_image_2d;
   hooks->clCreateImage3D = create_image_3d;
   hooks->clRetainMemObject = retain_object;
   hooks->clReleaseMemObject = release_object;
   hooks->clSVMAlloc = svm_alloc;
   hooks->clSVMFree = svm_free;
}
