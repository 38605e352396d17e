/* SPDX-License-Identifier: MIT */

/* Makes the device appear: libdrm's discovery, and the system calls on its node. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include "fake.h"

#define EXPORT __attribute__((visibility("default")))
#define DRM_MAJOR 226
#define STATE_SLOT_SIZE 4096l
#define STATE_SLOTS 2
#define MAX_DESCRIPTORS 1024

static char render_node[] = "/dev/dri/renderD128", primary_node[] = "/dev/dri/card0";

const struct chip *chip;
static struct stat memory_file;
static int state_fd;
static char *state;

void
fail(const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   dprintf(STDERR_FILENO, "fake amdgpu: ");
   vdprintf(STDERR_FILENO, format, arguments);
   dprintf(STDERR_FILENO, "\n");
   va_end(arguments);
   _exit(99);
}

bool
has_quirk(const char *name)
{
   const char *quirk = getenv("FAKE_AMDGPU_QUIRK");
   return quirk && strcmp(quirk, name) == 0;
}

void *
shared_state(unsigned slot)
{
   return state + slot * STATE_SLOT_SIZE;
}

static void
open_state(void)
{
   const char *path = getenv("FAKE_AMDGPU_STATE");

   state_fd =
      path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : memfd_create("state", MFD_CLOEXEC);
   if (ftruncate(state_fd, STATE_SLOTS * STATE_SLOT_SIZE) != 0)
      fail("no state");
   state =
      mmap(NULL, STATE_SLOTS * STATE_SLOT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, state_fd, 0);
}

struct owner
this_owner(void)
{
   return (struct owner){getpid(), memory_file.st_ino};
}

bool
owner_is_alive(struct owner owner)
{
   return kill(owner.pid, 0) == 0;
}

bool
owner_is_kept(struct owner owner)
{
   struct stat file;

   for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
      if (fstat(fd, &file) == 0 && file.st_dev == memory_file.st_dev && file.st_ino == owner.file)
         return true;
   }
   return false;
}

static void
check_at_exit(int status, void *data)
{
   jobs_finish();
   trace_check_exit();
}

static __attribute__((constructor)) void
plug_in(void)
{
   const char *name = getenv("FAKE_AMDGPU");
   if (!name)
      return;

   chip = chip_find(name);
   fstat(kernel_memory_fd(), &memory_file);
   open_state();

   /* Registered this early, and not with atexit(), it runs after every library's destructor. */
   on_exit(check_at_exit, NULL);
}

static bool
is_node(const char *path)
{
   return chip && (strcmp(path, render_node) == 0 || strcmp(path, primary_node) == 0);
}

static bool
is_device(int fd)
{
   struct stat file;
   return chip && fstat(fd, &file) == 0 && file.st_dev == memory_file.st_dev &&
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

/* Each process has a node of its own, and yet a lock on it must keep the others out. */
EXPORT int
flock(int fd, int operation)
{
   return (int)syscall(SYS_flock, is_device(fd) ? state_fd : fd, operation);
}

EXPORT int
ioctl(int fd, unsigned long request, ...)
{
   va_list arguments;

   va_start(arguments, request);
   void *argument = va_arg(arguments, void *);
   va_end(arguments);

   if (!is_device(fd))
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
   static drmPciDeviceInfo pci = {.vendor_id = 0x1002};
   static drmDevice device = {
      .nodes = nodes,
      .available_nodes = 1 << DRM_NODE_PRIMARY | 1 << DRM_NODE_RENDER,
      .bustype = DRM_BUS_PCI,
      .businfo.pci = &bus,
      .deviceinfo.pci = &pci,
   };

   pci.device_id = chip->pci_id;
   pci.revision_id = chip->pci_revision;
   return &device;
}

EXPORT int
drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices)
{
   if (chip && devices && max_devices)
      devices[0] = describe();
   return chip != NULL;
}

EXPORT int
drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device)
{
   *device = is_device(fd) ? describe() : NULL;
   return *device ? 0 : -ENODEV;
}

EXPORT int
drmGetDeviceFromDevId(dev_t dev_id, uint32_t flags, drmDevicePtr *device)
{
   *device = chip && major(dev_id) == DRM_MAJOR ? describe() : NULL;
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
   return is_device(fd) ? DRM_NODE_RENDER : -1;
}

EXPORT char *
drmGetPrimaryDeviceNameFromFd(int fd)
{
   return is_device(fd) ? strdup(primary_node) : NULL;
}
