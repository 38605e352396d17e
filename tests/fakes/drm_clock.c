/* SPDX-License-Identifier: MIT */

/*
 * A preloaded render node that can only be asked for the time.
 *
 * FAKE_DRM is the driver's name, and for i915 a PCI id in hex, followed by any of:
 *   old      the kernel knows neither the flagged read nor the rate query
 *   shifted  an unflagged read has the low half on top (a 64-bit kernel on some chips)
 *   junk     bits 32-35 are noise (Bay Trail)
 *   wide     xe has 64 bits, not 36
 *   stuck    the counter does not move
 *
 * The drivers' ioctl numbers overlap, so another driver's request ends the process with 99.
 */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <msm_drm.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counter.h"

#define EXPORT __attribute__((visibility("default")))
#define BITS(count) (UINT64_MAX >> (64 - (count)))
#define XE_DEVICE_QUERY 0xc0286440

/* Not the first node, so that whoever looks for it has to search. */
#define NODE "/dev/dri/renderD129"

static int node = -1;

static bool
has(const char *word)
{
   const char *setting = getenv("FAKE_DRM");
   return setting && strstr(setting, word);
}

static uint64_t
ticks(void)
{
   /* A real read takes about this long, and so never gives the same value twice. */
   const uint64_t began = clock_ns(CLOCK_MONOTONIC);
   while (clock_ns(CLOCK_MONOTONIC) < began + 1000)
      continue;
   return has("stuck") ? 1234 : counter_at(began + 500);
}

static int
i915_parameter(drm_i915_getparam_t *request)
{
   const char *setting = getenv("FAKE_DRM");

   if (request->param == I915_PARAM_CHIPSET_ID && setting)
      *request->value = (int)strtol(setting + strlen("i915"), NULL, 16);
   else if (request->param == I915_PARAM_CS_TIMESTAMP_FREQUENCY && !has("old"))
      *request->value = (int)counter_setting(0);
   else
      return EINVAL;
   return 0;
}

static int
i915_register(struct drm_i915_reg_read *request)
{
   const bool flagged = request->offset == 0x2359;
   if (request->offset != 0x2358 && (!flagged || has("old")))
      return EINVAL;

   request->val = has("junk") ? (ticks() & BITS(32)) | 0xbull << 32 : ticks() & BITS(36);
   if (!flagged && has("shifted"))
      request->val <<= 32;
   return 0;
}

/* By byte offset, so as to share no declaration with the product. */
static int
xe_query(uint32_t *request)
{
   enum {
      GT_LIST = 3,
      ENGINE_CYCLES = 6,
      GT_SIZE = 96
   };
   const uint32_t query = request[2], size = query == GT_LIST ? 8 + 2 * GT_SIZE : 40;
   char *data;

   memcpy(&data, &request[4], sizeof(data));
   if (!request[3]) {
      request[3] = size;
      return 0;
   }
   if (request[3] != size || (query != GT_LIST && query != ENGINE_CYCLES))
      return EINVAL;

   if (query == GT_LIST) {
      memset(data, 0, size);
      *(uint32_t *)data = 2;
      *(uint32_t *)(data + 8 + 12) = counter_setting(0);
   } else {
      const uint32_t width = has("wide") ? 64 : 36;
      *(uint32_t *)(data + 12) = width;
      *(uint64_t *)(data + 16) = ticks() & BITS(width);
   }
   return 0;
}

static int
amdgpu_info(const struct drm_amdgpu_info *request)
{
   char *reply = (char *)(uintptr_t)request->return_pointer;

   if (request->query == AMDGPU_INFO_TIMESTAMP && request->return_size == 8)
      *(uint64_t *)reply = ticks();
   else if (request->query == AMDGPU_INFO_DEV_INFO && request->return_size >= 32)
      *(uint32_t *)(reply + 28) = counter_setting(0) / 1000;
   else
      return EINVAL;
   return 0;
}

static int
msm_parameter(struct drm_msm_param *request)
{
   if (request->pipe != 0x10 || request->param != 5)
      return EINVAL;
   request->value = ticks() | 0xabcdull << 48;
   return 0;
}

static int
answer(uint32_t request, void *argument)
{
   const char *setting = getenv("FAKE_DRM");

   if (request == DRM_IOCTL_VERSION && setting) {
      struct drm_version *version = argument;
      const size_t length = strcspn(setting, " ");

      memcpy(version->name, setting, length < version->name_len ? length : version->name_len);
      version->name_len = length;
      return 0;
   }

   if (has("i915") && request == DRM_IOCTL_I915_GETPARAM)
      return i915_parameter(argument);
   if (has("i915") && request == DRM_IOCTL_I915_REG_READ)
      return i915_register(argument);
   if (has("xe") && request == XE_DEVICE_QUERY)
      return xe_query(argument);
   if (has("amdgpu") && request == DRM_IOCTL_AMDGPU_INFO)
      return amdgpu_info(argument);
   if (has("msm") && request == DRM_IOCTL_MSM_GET_PARAM)
      return msm_parameter(argument);

   fprintf(stderr, "fake drm: ioctl 0x%x means something else to %s\n", request, setting);
   _exit(99);
}

EXPORT int
open64(const char *path, int flags, ...)
{
   va_list arguments;

   if (strcmp(path, NODE) == 0 && getenv("FAKE_DRM"))
      return node = memfd_create("fake drm", MFD_CLOEXEC);

   va_start(arguments, flags);
   const int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
   va_end(arguments);
   return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

EXPORT int
ioctl(int fd, unsigned long request, ...)
{
   va_list arguments;

   va_start(arguments, request);
   void *argument = va_arg(arguments, void *);
   va_end(arguments);

   if (fd != node)
      return (int)syscall(SYS_ioctl, fd, request, argument);

   errno = answer(request, argument);
   return errno ? -1 : 0;
}
