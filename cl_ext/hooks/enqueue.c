/* SPDX-License-Identifier: MIT */

/* A hook for each clEnqueue function of the dispatch table. */
#include "hooks/enqueue.h"

#include <string.h>

#include "hooks/hooks.h"

typedef void(CL_CALLBACK *native_function)(void *arguments);
typedef void(CL_CALLBACK *svm_free_function)(cl_command_queue queue, cl_uint count, void **pointers,
                                             void *data);

#define FORWARD(function, stage, blocking, size, ...)                                              \
   BEGIN(function, stage);                                                                         \
   const cl_int error = below.function(__VA_ARGS__, wait_count, waits, enqueue.event);             \
   return END(error, blocking, size)

static uint64_t
volume(const size_t *region)
{
   return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t
image_bytes(cl_mem image, const size_t *region)
{
   size_t element = 0;
   below.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof(element), &element, NULL);
   return volume(region) * element;
}

static cl_int CL_API_CALL
task(cl_command_queue queue, cl_kernel kernel, EVENTS)
{
   static const size_t one = 1;

   BEGIN(clEnqueueTask, GT_STAGE_KERNEL);
   const cl_int error = below.clEnqueueTask(queue, kernel, wait_count, waits, enqueue.event);
   command_describe_kernel(&enqueue.command, kernel, 1, &one, &one);
   return END(error, false, 0);
}

static void *CL_API_CALL
map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
           size_t offset, size_t size, EVENTS, cl_int *error_out)
{
   cl_int own_error, *error = error_out ? error_out : &own_error;

   BEGIN(clEnqueueMapBuffer, GT_STAGE_TRANSFER);
   void *pointer = below.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                            wait_count, waits, enqueue.event, error);
   END(*error, blocking, size);
   return pointer;
}

static void *CL_API_CALL
map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
          const size_t *origin, const size_t *region, size_t *row, size_t *slice, EVENTS,
          cl_int *error_out)
{
   cl_int own_error, *error = error_out ? error_out : &own_error;

   BEGIN(clEnqueueMapImage, GT_STAGE_TRANSFER);
   void *pointer = below.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row,
                                           slice, wait_count, waits, enqueue.event, error);
   END(*error, blocking, image_bytes(image, region));
   return pointer;
}

static cl_int CL_API_CALL
read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
            void *data, EVENTS)
{
   FORWARD(clEnqueueReadBuffer, GT_STAGE_TRANSFER, blocking, size, queue, buffer, blocking, offset,
           size, data);
}

static cl_int CL_API_CALL
write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
             const void *data, EVENTS)
{
   FORWARD(clEnqueueWriteBuffer, GT_STAGE_TRANSFER, blocking, size, queue, buffer, blocking, offset,
           size, data);
}

static cl_int CL_API_CALL
copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
            size_t size, EVENTS)
{
   FORWARD(clEnqueueCopyBuffer, GT_STAGE_TRANSFER, false, size, queue, from, to, from_offset,
           to_offset, size);
}

static cl_int CL_API_CALL
fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
            size_t offset, size_t size, EVENTS)
{
   FORWARD(clEnqueueFillBuffer, GT_STAGE_TRANSFER, false, size, queue, buffer, pattern,
           pattern_size, offset, size);
}

static cl_int CL_API_CALL
read_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                 const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                 size_t host_row, size_t host_slice, void *data, EVENTS)
{
   FORWARD(clEnqueueReadBufferRect, GT_STAGE_TRANSFER, blocking, volume(region), queue, buffer,
           blocking, origin, host_origin, region, row, slice, host_row, host_slice, data);
}

static cl_int CL_API_CALL
write_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *origin,
                  const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                  size_t host_row, size_t host_slice, const void *data, EVENTS)
{
   FORWARD(clEnqueueWriteBufferRect, GT_STAGE_TRANSFER, blocking, volume(region), queue, buffer,
           blocking, origin, host_origin, region, row, slice, host_row, host_slice, data);
}

static cl_int CL_API_CALL
copy_buffer_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                 const size_t *to_origin, const size_t *region, size_t from_row, size_t from_slice,
                 size_t to_row, size_t to_slice, EVENTS)
{
   FORWARD(clEnqueueCopyBufferRect, GT_STAGE_TRANSFER, false, volume(region), queue, from, to,
           from_origin, to_origin, region, from_row, from_slice, to_row, to_slice);
}

static cl_int CL_API_CALL
read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
           const size_t *region, size_t row, size_t slice, void *data, EVENTS)
{
   FORWARD(clEnqueueReadImage, GT_STAGE_TRANSFER, blocking, image_bytes(image, region), queue,
           image, blocking, origin, region, row, slice, data);
}

static cl_int CL_API_CALL
write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
            const size_t *region, size_t row, size_t slice, const void *data, EVENTS)
{
   FORWARD(clEnqueueWriteImage, GT_STAGE_TRANSFER, blocking, image_bytes(image, region), queue,
           image, blocking, origin, region, row, slice, data);
}

static cl_int CL_API_CALL
fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t origin[3],
           const size_t region[3], EVENTS)
{
   FORWARD(clEnqueueFillImage, GT_STAGE_TRANSFER, false, image_bytes(image, region), queue, image,
           colour, origin, region);
}

static cl_int CL_API_CALL
copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
           const size_t *to_origin, const size_t *region, EVENTS)
{
   FORWARD(clEnqueueCopyImage, GT_STAGE_TRANSFER, false, image_bytes(from, region), queue, from, to,
           from_origin, to_origin, region);
}

static cl_int CL_API_CALL
copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                     const size_t *region, size_t offset, EVENTS)
{
   FORWARD(clEnqueueCopyImageToBuffer, GT_STAGE_TRANSFER, false, image_bytes(image, region), queue,
           image, buffer, origin, region, offset);
}

static cl_int CL_API_CALL
copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                     const size_t *origin, const size_t *region, EVENTS)
{
   FORWARD(clEnqueueCopyBufferToImage, GT_STAGE_TRANSFER, false, image_bytes(image, region), queue,
           buffer, image, offset, origin, region);
}

static cl_int CL_API_CALL
unmap_mem_object(cl_command_queue queue, cl_mem object, void *pointer, EVENTS)
{
   FORWARD(clEnqueueUnmapMemObject, GT_STAGE_TRANSFER, false, 0, queue, object, pointer);
}

static cl_int CL_API_CALL
migrate_mem_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                    cl_mem_migration_flags flags, EVENTS)
{
   FORWARD(clEnqueueMigrateMemObjects, GT_STAGE_TRANSFER, false, 0, queue, count, objects, flags);
}

static cl_int CL_API_CALL
svm_memcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
           EVENTS)
{
   FORWARD(clEnqueueSVMMemcpy, GT_STAGE_TRANSFER, blocking, size, queue, blocking, to, from, size);
}

static cl_int CL_API_CALL
svm_mem_fill(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_size,
             size_t size, EVENTS)
{
   FORWARD(clEnqueueSVMMemFill, GT_STAGE_TRANSFER, false, size, queue, pointer, pattern,
           pattern_size, size);
}

static cl_int CL_API_CALL
svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer, size_t size,
        EVENTS)
{
   FORWARD(clEnqueueSVMMap, GT_STAGE_TRANSFER, blocking, size, queue, blocking, flags, pointer,
           size);
}

static cl_int CL_API_CALL
svm_unmap(cl_command_queue queue, void *pointer, EVENTS)
{
   FORWARD(clEnqueueSVMUnmap, GT_STAGE_TRANSFER, false, 0, queue, pointer);
}

static cl_int CL_API_CALL
svm_migrate_mem(cl_command_queue queue, cl_uint count, const void **pointers, const size_t *sizes,
                cl_mem_migration_flags flags, EVENTS)
{
   FORWARD(clEnqueueSVMMigrateMem, GT_STAGE_TRANSFER, false, 0, queue, count, pointers, sizes,
           flags);
}

static cl_int CL_API_CALL
svm_free(cl_command_queue queue, cl_uint count, void **pointers, svm_free_function function,
         void *data, EVENTS)
{
   /* With a function of its own, the program calls clSVMFree itself. */
   if (!function)
      memory_let_go_of_pointers(count, pointers);
   FORWARD(clEnqueueSVMFree, GT_STAGE_OTHER, false, 0, queue, count, pointers, function, data);
}

static cl_int CL_API_CALL
native_kernel(cl_command_queue queue, native_function function, void *arguments, size_t size,
              cl_uint count, const cl_mem *objects, const void **places, EVENTS)
{
   FORWARD(clEnqueueNativeKernel, GT_STAGE_KERNEL, false, 0, queue, function, arguments, size,
           count, objects, places);
}

static cl_int CL_API_CALL
acquire_gl_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
   FORWARD(clEnqueueAcquireGLObjects, GT_STAGE_OTHER, false, 0, queue, count, objects);
}

static cl_int CL_API_CALL
release_gl_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
   FORWARD(clEnqueueReleaseGLObjects, GT_STAGE_OTHER, false, 0, queue, count, objects);
}

static cl_int CL_API_CALL
acquire_egl_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
   FORWARD(clEnqueueAcquireEGLObjectsKHR, GT_STAGE_OTHER, false, 0, queue, count, objects);
}

static cl_int CL_API_CALL
release_egl_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects, EVENTS)
{
   FORWARD(clEnqueueReleaseEGLObjectsKHR, GT_STAGE_OTHER, false, 0, queue, count, objects);
}

static cl_int CL_API_CALL
marker_with_wait_list(cl_command_queue queue, EVENTS)
{
   FORWARD(clEnqueueMarkerWithWaitList, GT_STAGE_OTHER, false, 0, queue);
}

static cl_int CL_API_CALL
barrier_with_wait_list(cl_command_queue queue, EVENTS)
{
   FORWARD(clEnqueueBarrierWithWaitList, GT_STAGE_OTHER, false, 0, queue);
}

/* OpenCL 1.1's. This one needs the program's event, and the other two have none to time. */

static cl_int CL_API_CALL
marker(cl_command_queue queue, cl_event *event)
{
   struct enqueue enqueue;
   enqueue_begin(&enqueue, queue, GT_STATIC_NAME("clEnqueueMarker"), GT_STAGE_OTHER, 0, NULL,
                 event);
   return enqueue_end(&enqueue, below.clEnqueueMarker(queue, event));
}

static cl_int CL_API_CALL
barrier(cl_command_queue queue)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clEnqueueBarrier"));
   const cl_int error = below.clEnqueueBarrier(queue);
   call_end(&call);
   return error;
}

static cl_int CL_API_CALL
wait_for_events(cl_command_queue queue, cl_uint wait_count, const cl_event *waits)
{
   struct gt_call call = call_begin(GT_STATIC_NAME("clEnqueueWaitForEvents"));
   const cl_int error = below.clEnqueueWaitForEvents(queue, wait_count, waits);
   call_end(&call);
   return error;
}

/* The conditional has the compiler compare the two types. */
#define HOOK(name, hook)                                                                           \
   {                                                                                               \
#name, offsetof(cl_icd_dispatch, name), true ? (hook) : (__typeof__(below.name))NULL         \
   }

static const struct {
   const char *name;
   size_t offset;
   void *hook;
} table[] = {
   HOOK(clEnqueueNDRangeKernel, enqueue_kernel),
   HOOK(clEnqueueTask, task),
   HOOK(clEnqueueMapBuffer, map_buffer),
   HOOK(clEnqueueMapImage, map_image),
   HOOK(clEnqueueReadBuffer, read_buffer),
   HOOK(clEnqueueWriteBuffer, write_buffer),
   HOOK(clEnqueueCopyBuffer, copy_buffer),
   HOOK(clEnqueueFillBuffer, fill_buffer),
   HOOK(clEnqueueReadBufferRect, read_buffer_rect),
   HOOK(clEnqueueWriteBufferRect, write_buffer_rect),
   HOOK(clEnqueueCopyBufferRect, copy_buffer_rect),
   HOOK(clEnqueueReadImage, read_image),
   HOOK(clEnqueueWriteImage, write_image),
   HOOK(clEnqueueFillImage, fill_image),
   HOOK(clEnqueueCopyImage, copy_image),
   HOOK(clEnqueueCopyImageToBuffer, copy_image_to_buffer),
   HOOK(clEnqueueCopyBufferToImage, copy_buffer_to_image),
   HOOK(clEnqueueUnmapMemObject, unmap_mem_object),
   HOOK(clEnqueueMigrateMemObjects, migrate_mem_objects),
   HOOK(clEnqueueSVMMemcpy, svm_memcpy),
   HOOK(clEnqueueSVMMemFill, svm_mem_fill),
   HOOK(clEnqueueSVMMap, svm_map),
   HOOK(clEnqueueSVMUnmap, svm_unmap),
   HOOK(clEnqueueSVMMigrateMem, svm_migrate_mem),
   HOOK(clEnqueueSVMFree, svm_free),
   HOOK(clEnqueueNativeKernel, native_kernel),
   HOOK(clEnqueueAcquireGLObjects, acquire_gl_objects),
   HOOK(clEnqueueReleaseGLObjects, release_gl_objects),
   HOOK(clEnqueueAcquireEGLObjectsKHR, acquire_egl_objects),
   HOOK(clEnqueueReleaseEGLObjectsKHR, release_egl_objects),
   HOOK(clEnqueueMarkerWithWaitList, marker_with_wait_list),
   HOOK(clEnqueueBarrierWithWaitList, barrier_with_wait_list),
   HOOK(clEnqueueMarker, marker),
   HOOK(clEnqueueBarrier, barrier),
   HOOK(clEnqueueWaitForEvents, wait_for_events),
};

void
enqueue_install(cl_icd_dispatch *hooks)
{
   for (unsigned i = 0; i < ARRAY_SIZE(table); i++)
      memcpy((char *)hooks + table[i].offset, &table[i].hook, sizeof(void *));
}

void *
enqueue_find_hook(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(table); i++) {
      if (strcmp(table[i].name, name) == 0)
         return table[i].hook;
   }
   return NULL;
}
