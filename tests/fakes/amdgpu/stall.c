/* SPDX-License-Identifier: MIT */

/* A real submit blocks while the ring is full, and a real wait for as long as the work takes. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "fake.h"

static char
letter_for(unsigned long request, const void *argument)
{
   switch (_IOC_NR(request)) {
   case _IOC_NR(DRM_IOCTL_AMDGPU_CS):
      return 's';
   case _IOC_NR(DRM_IOCTL_AMDGPU_WAIT_CS):
      return ((const union drm_amdgpu_wait_cs *)argument)->in.timeout ? 'w' : 0;
   case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
      return ((const struct drm_syncobj_wait *)argument)->timeout_nsec ? 'w' : 0;
   case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT):
      return ((const struct drm_syncobj_timeline_wait *)argument)->timeout_nsec ? 'w' : 0;
   default:
      return 0;
   }
}

void
stall_if_asked(unsigned long request, const void *argument)
{
   const char *setting = getenv("FAKE_AMDGPU_STALL");
   char letter = letter_for(request, argument), thread[16];

   if (!setting || !letter || prctl(PR_GET_NAME, thread) != 0 || strcmp(thread, "stalled") != 0)
      return;

   const int socket = (int)strtol(setting, NULL, 10);
   sync_unlock();
   if (write(socket, &letter, 1) != 1 || read(socket, &letter, 1) != 1)
      fail("nobody is there to end a stall");
   sync_lock();
}
