/* SPDX-License-Identifier: MIT */

/* Sync objects. A job is done when it is submitted, so a fence that exists has signalled. */
#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <time.h>

#include "fake.h"

#define MAX_OBJECTS 65536
#define ARRAY_OF(type, address) ((type *)(uintptr_t)(address))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct object {
   bool exists, signalled;
   uint64_t point;
} objects[MAX_OBJECTS];

void
sync_lock(void)
{
   pthread_mutex_lock(&lock);
}

void
sync_unlock(void)
{
   pthread_mutex_unlock(&lock);
}

static struct object *
object_of(uint32_t handle)
{
   if (handle >= MAX_OBJECTS || !objects[handle].exists)
      fail("no sync object %u", handle);
   return &objects[handle];
}

static bool
has_reached(uint32_t handle, uint64_t point)
{
   return object_of(handle)->signalled && object_of(handle)->point >= point;
}

void
sync_signal(uint32_t handle, uint64_t point)
{
   struct object *object = object_of(handle);

   object->signalled = true;
   object->point = point > object->point ? point : object->point;
   pthread_cond_broadcast(&changed);
}

void
sync_require(uint32_t handle, uint64_t point)
{
   if (!has_reached(handle, point))
      fail("a job depends on a fence that does not exist yet");
}

static int
create(struct drm_syncobj_create *request)
{
   for (request->handle = 1; request->handle < MAX_OBJECTS; request->handle++) {
      if (!objects[request->handle].exists) {
         objects[request->handle] =
            (struct object){true, request->flags & DRM_SYNCOBJ_CREATE_SIGNALED};
         return 0;
      }
   }
   return -ENOMEM;
}

static int
wait_for(const uint32_t *handles, const uint64_t *points, uint32_t count, uint32_t flags,
         int64_t deadline)
{
   const struct timespec until = {deadline / 1000000000, deadline % 1000000000};

   do {
      uint32_t reached = 0;
      for (uint32_t i = 0; i < count; i++)
         reached += has_reached(handles[i], points ? points[i] : 0);
      if (reached >= (flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? count : 1))
         return 0;
   } while (pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until) == 0);
   return -ETIME;
}

static int
change_all(unsigned long request, uint64_t handles, uint64_t points, uint32_t count)
{
   for (uint32_t i = 0; i < count; i++) {
      const uint32_t handle = ARRAY_OF(uint32_t, handles)[i];

      if (request == DRM_IOCTL_SYNCOBJ_RESET)
         *object_of(handle) = (struct object){.exists = true};
      else if (request == DRM_IOCTL_SYNCOBJ_QUERY)
         ARRAY_OF(uint64_t, points)[i] = object_of(handle)->point;
      else
         sync_signal(handle, points ? ARRAY_OF(uint64_t, points)[i] : 0);
   }
   return 0;
}

int
sync_ioctl(unsigned long request, void *argument)
{
   const struct drm_syncobj_wait *wait = argument;
   const struct drm_syncobj_timeline_wait *timeline_wait = argument;
   const struct drm_syncobj_array *array = argument;
   const struct drm_syncobj_timeline_array *timeline = argument;
   const struct drm_syncobj_transfer *transfer = argument;

   switch (request) {
   case DRM_IOCTL_SYNCOBJ_CREATE:
      return create(argument);
   case DRM_IOCTL_SYNCOBJ_DESTROY:
      object_of(((struct drm_syncobj_destroy *)argument)->handle)->exists = false;
      return 0;
   case DRM_IOCTL_SYNCOBJ_WAIT:
      return wait_for(ARRAY_OF(uint32_t, wait->handles), NULL, wait->count_handles, wait->flags,
                      wait->timeout_nsec);
   case DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT:
      return wait_for(ARRAY_OF(uint32_t, timeline_wait->handles),
                      ARRAY_OF(uint64_t, timeline_wait->points), timeline_wait->count_handles,
                      timeline_wait->flags, timeline_wait->timeout_nsec);
   case DRM_IOCTL_SYNCOBJ_RESET:
   case DRM_IOCTL_SYNCOBJ_SIGNAL:
      return change_all(request, array->handles, 0, array->count_handles);
   case DRM_IOCTL_SYNCOBJ_QUERY:
   case DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL:
      return change_all(request, timeline->handles, timeline->points, timeline->count_handles);
   case DRM_IOCTL_SYNCOBJ_TRANSFER:
      sync_require(transfer->src_handle, transfer->src_point);
      sync_signal(transfer->dst_handle, transfer->dst_point);
      return 0;
   case DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD: {
      /* RADV moves one object's fence to another through a file, which can only be signalled. */
      struct drm_syncobj_handle *file = argument;
      sync_require(file->handle, 0);
      file->fd = eventfd(1, EFD_CLOEXEC);
      return 0;
   }
   case DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE:
      sync_signal(((struct drm_syncobj_handle *)argument)->handle, 0);
      return 0;
   default:
      fail("unknown ioctl 0x%lx", request);
   }
}
