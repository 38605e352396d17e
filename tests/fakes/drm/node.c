/* SPDX-License-Identifier: MIT */

/* Makes the device appear: libdrm's discovery, and the system calls on its node. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include "node.h"

#define DRM_MAJOR 226

static char render_node[] = "/dev/dri/renderD128", primary_node[] = "/dev/dri/card0";

static const struct card *card;
static struct stat memory_file;

void
node_plug_in(const struct card *plugged)
{
   fstat(kernel_memory_fd(), &memory_file);
   card = plugged;
}

void
fail(const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   dprintf(STDERR_FILENO, "fake %s: ", card ? card->driver : "device");
   vdprintf(STDERR_FILENO, format, arguments);
   dprintf(STDERR_FILENO, "\n");
   va_end(arguments);
   _exit(99);
}

static bool
is_node(const char *path)
{
   return card && (strcmp(path, render_node) == 0 || strcmp(path, primary_node) == 0);
}

bool
node_is_open_as(int fd)
{
   struct stat file;
   return card && fstat(fd, &file) == 0 && file.st_dev == memory_file.st_dev &&
          file.st_ino == memory_file.st_ino;
}

/* The node is the file that holds all buffers, so that mmap() needs no help. */
EXPORT int
open(const char *path, int flags, ...)
{
   char memory[64];
   va_list arguments;

   va_start(arguments, flags);
   const int mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(arguments, int) : 0;
   va_end(arguments);

   snprintf(memory, sizeof(memory), "/proc/self/fd/%d", is_node(path) ? kernel_memory_fd() : -1);
   return (int)syscall(SYS_openat, AT_FDCWD, is_node(path) ? memory : path, flags, mode);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int
stat64(const char *path, struct stat64 *file)
{
   if (!is_node(path))
      return fstatat64(AT_FDCWD, path, file, 0);

   *file = (struct stat64){
      .st_mode = S_IFCHR | 0666,
      .st_rdev = makedev(DRM_MAJOR, strcmp(path, render_node) == 0 ? RENDER_MINOR : 0),
   };
   return 0;
}

EXPORT int
ioctl(int fd, unsigned long request, ...)
{
   va_list arguments;

   va_start(arguments, request);
   void *argument = va_arg(arguments, void *);
   va_end(arguments);

   if (!node_is_open_as(fd))
      return (int)syscall(SYS_ioctl, fd, request, argument);

   sync_lock();
   const int error = kernel_ioctl((uint32_t)request, argument);
   sync_unlock();

   errno = -error;
   return error ? -1 : 0;
}

static drmDevicePtr
describe(void)
{
   static char *nodes[DRM_NODE_MAX] = {
      [DRM_NODE_PRIMARY] = primary_node,
      [DRM_NODE_RENDER] = render_node,
   };
   static drmPciBusInfo bus = {.domain = 0xfa4e};
   static drmPciDeviceInfo pci;
   static drmDevice device = {
      .nodes = nodes,
      .available_nodes = 1 << DRM_NODE_PRIMARY | 1 << DRM_NODE_RENDER,
      .bustype = DRM_BUS_PCI,
      .businfo.pci = &bus,
      .deviceinfo.pci = &pci,
   };

   pci.vendor_id = card->vendor;
   pci.device_id = card->id;
   pci.revision_id = card->revision;
   return &device;
}

EXPORT int
drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices)
{
   if (card && devices && max_devices)
      devices[0] = describe();
   return card != NULL;
}

EXPORT int
drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device)
{
   *device = node_is_open_as(fd) ? describe() : NULL;
   return *device ? 0 : -ENODEV;
}

EXPORT int
drmGetDeviceFromDevId(dev_t dev_id, uint32_t flags, drmDevicePtr *device)
{
   *device = card && major(dev_id) == DRM_MAJOR ? describe() : NULL;
   return *device ? 0 : -ENODEV;
}

EXPORT void
drmFreeDevice(drmDevicePtr *device)
{
}

EXPORT void
drmFreeDevices(drmDevicePtr devices[], int count)
{
}

EXPORT int
drmGetNodeTypeFromFd(int fd)
{
   return node_is_open_as(fd) ? DRM_NODE_RENDER : -1;
}

EXPORT char *
drmGetPrimaryDeviceNameFromFd(int fd)
{
   return node_is_open_as(fd) ? strdup(primary_node) : NULL;
}
