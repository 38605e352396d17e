/* SPDX-License-Identifier: MIT */

/*
 * A machine that runs out of memory, or whose disk misbehaves. Preloaded.
 * Only calls from libraries with "gputap" in their file name are affected.
 *
 *   FAULT_ALLOCATION=N   Allocation N fails, counted from 1. With "N+", so do all later ones.
 *                        Each failure is announced on stdout.
 *   FAULT_STALL=PATH     Writes hang while this file exists.
 *   FAULT_DISK=BYTES     No file grows beyond this, and room cannot be reserved ahead.
 *   FAULT_KILL=BYTES     The process is killed in the write that passes this offset.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

#define REAL(function)                                                                             \
   __extension__({                                                                                 \
      static _Atomic(void *) real;                                                                 \
      if (!real)                                                                                   \
         real = dlsym(RTLD_NEXT, #function);                                                       \
      (__typeof__(&(function)))real;                                                               \
   })

static const char *
setting(const char *name, void *caller)
{
   const char *value = getenv(name);
   struct dl_find_object found;

   /* Not dladdr(), which takes the loader's lock and searches the symbols. */
   return value && _dl_find_object(caller, &found) == 0 &&
                strstr(basename(found.dlfo_link_map->l_name), "gputap")
             ? value
             : NULL;
}

static bool
allocation_fails(void *caller)
{
   static const char announcement[] = "allocation failed\n";
   static atomic_ulong count;

   const char *value = setting("FAULT_ALLOCATION", caller);
   if (!value)
      return false;

   char *rest;
   const unsigned long first = strtoul(value, &rest, 10), number = ++count;
   if (number < first || (number > first && *rest != '+'))
      return false;

   if (write(STDOUT_FILENO, announcement, strlen(announcement)) < 0)
      _exit(99);
   errno = ENOMEM;
   return true;
}

EXPORT void *
malloc(size_t size)
{
   return allocation_fails(CALLER) ? NULL : REAL(malloc)(size);
}

EXPORT void *
calloc(size_t count, size_t size)
{
   return allocation_fails(CALLER) ? NULL : REAL(calloc)(count, size);
}

EXPORT void *
realloc(void *old, size_t size)
{
   return allocation_fails(CALLER) ? NULL : REAL(realloc)(old, size);
}

EXPORT void *
reallocarray(void *old, size_t count, size_t size)
{
   return allocation_fails(CALLER) ? NULL : REAL(reallocarray)(old, count, size);
}

EXPORT void *
aligned_alloc(size_t alignment, size_t size)
{
   return allocation_fails(CALLER) ? NULL : REAL(aligned_alloc)(alignment, size);
}

EXPORT char *
strdup(const char *text)
{
   return allocation_fails(CALLER) ? NULL : REAL(strdup)(text);
}

/* Meson builds with 64-bit offsets, so the next two define fallocate64() and pwrite64(). */

EXPORT int
fallocate(int fd, int mode, off_t offset, off_t size)
{
   if (!setting("FAULT_DISK", CALLER))
      return REAL(fallocate64)(fd, mode, offset, size);

   errno = EOPNOTSUPP;
   return -1;
}

EXPORT ssize_t
pwrite(int fd, const void *data, size_t size, off_t offset)
{
   const char *stall = setting("FAULT_STALL", CALLER), *disk = setting("FAULT_DISK", CALLER);
   const char *fatal = setting("FAULT_KILL", CALLER), *limit = disk ? disk : fatal;

   while (stall && access(stall, F_OK) == 0)
      usleep(5000);

   const off_t room = limit ? strtol(limit, NULL, 10) - offset : (off_t)size;
   if (room >= (off_t)size)
      return REAL(pwrite64)(fd, data, size, offset);

   errno = ENOSPC;
   const ssize_t written = room > 0 ? REAL(pwrite64)(fd, data, room, offset) : -1;
   if (fatal)
      kill(getpid(), SIGKILL);
   return written;
}
