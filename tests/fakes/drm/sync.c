/* SPDX-License-Identifier: MIT */

/* Sync objects, whose fences are the numbers of jobs. */
#include <drm.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "node.h"

#define MAX_OBJECTS 16384
#define MAX_POINTS 64
#define ARRAY_OF(type, address) ((type *)(uintptr_t)(address))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct object {
   bool exists;
   unsigned count; /* the first is the last that is known to be done, or the only one */
   struct point {
      uint64_t value, job;
   } points[MAX_POINTS];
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

bool
sync_wait(int64_t deadline)
{
   const struct timespec until = {deadline / 1000000000, deadline % 1000000000};
   return pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until) == 0;
}

void
sync_wake(void)
{
   pthread_cond_broadcast(&changed);
}

static struct object *
object_of(uint32_t handle)
{
   if (handle >= MAX_OBJECTS || !objects[handle].exists)
      fail("no sync object %u", handle);

   struct object *object = &objects[handle];
   while (object->count > 1 && job_is_done(object->points[0].job) &&
          job_is_done(object->points[1].job))
      memmove(object->points, object->points + 1, --object->count * sizeof(*object->points));
   return object;
}

/* Point 0 means the latest fence. */
static const struct point *
find_point(uint32_t handle, uint64_t value)
{
   const struct object *object = object_of(handle);

   for (unsigned i = value || !object->count ? 0 : object->count - 1; i < object->count; i++) {
      if (object->points[i].value >= value)
         return &object->points[i];
   }
   return NULL;
}

void
sync_attach(uint32_t handle, uint64_t point, uint64_t job)
{
   struct object *object = object_of(handle);

   object->count = point ? object->count : 0;
   if (object->count == MAX_POINTS)
      fail("a timeline has too many points in flight");
   object->points[object->count++] = (struct point){point, job};
   sync_wake();
}

uint64_t
sync_fence(uint32_t handle, uint64_t point)
{
   const struct point *found = find_point(handle, point);
   if (!found)
      fail("a job depends on a fence that does not exist yet");
   return found->job;
}

static int
create(struct drm_syncobj_create *request)
{
   for (request->handle = 1; request->handle < MAX_OBJECTS; request->handle++) {
      struct object *object = &objects[request->handle];

      if (!object->exists) {
         object->exists = true;
         object->count = !!(request->flags & DRM_SYNCOBJ_CREATE_SIGNALED);
         object->points[0] = (struct point){0};
         return 0;
      }
   }
   return -ENOMEM;
}

static int
wait_for(const uint32_t *handles, const uint64_t *points, uint32_t count, uint32_t flags,
         int64_t deadline)
{
   do {
      uint32_t reached = 0;
      for (uint32_t i = 0; i < count; i++) {
         const struct point *found = find_point(handles[i], points ? points[i] : 0);
         reached +=
            found && ((flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE) || job_is_done(found->job));
      }
      if (reached >= (flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? count : 1))
         return 0;
   } while (sync_wait(deadline));
   return -ETIME;
}

static int
change_all(unsigned long request, uint64_t handles, uint64_t points, uint32_t count)
{
   for (uint32_t i = 0; i < count; i++) {
      const uint32_t handle = ARRAY_OF(uint32_t, handles)[i];
      struct object *object = object_of(handle);

      if (request == DRM_IOCTL_SYNCOBJ_RESET)
         object->count = 0;
      else if (request == DRM_IOCTL_SYNCOBJ_QUERY)
         ARRAY_OF(uint64_t, points)
      [i] = object->count && job_is_done(object->points[0].job) ? object->points[0].value : 0;
      else sync_attach(handle, points ? ARRAY_OF(uint64_t, points)[i] : 0, 0);
   }
   return 0;
}

/* RADV moves one object's fence to another through a file. Here that counts up to the job. */
static int
pass_through_file(unsigned long request, struct drm_syncobj_handle *file)
{
   eventfd_t value;

   if (request == DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD) {
      file->fd = eventfd(1 + sync_fence(file->handle, 0), EFD_CLOEXEC);
      return 0;
   }
   if (eventfd_read(file->fd, &value) != 0 || eventfd_write(file->fd, value) != 0)
      return -EINVAL;
   sync_attach(file->handle, 0, value - 1);
   return 0;
}

/* These have grown a member at the end since Debian 12's header. */
static unsigned long
as_in_our_header(unsigned long request)
{
   static const unsigned long grown[] = {
      DRM_IOCTL_SYNCOBJ_WAIT,
      DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT,
      DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD,
      DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE,
   };

   for (unsigned i = 0; i < sizeof(grown) / sizeof(*grown); i++) {
      if (_IOC_NR(request) == _IOC_NR(grown[i]))
         return grown[i];
   }
   return request;
}

int
sync_ioctl(unsigned long request, void *argument)
{
   const struct drm_syncobj_wait *wait = argument;
   const struct drm_syncobj_timeline_wait *timeline_wait = argument;
   const struct drm_syncobj_array *array = argument;
   const struct drm_syncobj_timeline_array *timeline = argument;
   const struct drm_syncobj_transfer *transfer = argument;

   request = as_in_our_header(request);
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
      sync_attach(transfer->dst_handle, transfer->dst_point,
                  sync_fence(transfer->src_handle, transfer->src_point));
      return 0;
   case DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD:
   case DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE:
      return pass_through_file(request, argument);
   default:
      fail("unknown ioctl 0x%lx", request);
   }
}
