/* SPDX-License-Identifier: MIT */
#include "trace/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/text.h"

#define HIGH_DESCRIPTOR 512

/*
 * Programs close descriptors that are not theirs and then reuse the numbers, lowest first.
 * One that has closed stdout must not print into our file.
 */
int
gt_descriptor_hide(int fd)
{
   if (fd < 0)
      return fd;

   int moved = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
   if (moved < 0 && fd > STDERR_FILENO)
      return fd;
   if (moved < 0)
      moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
   close(fd);
   return moved;
}

int
gt_copy_create(const char *path)
{
   return gt_descriptor_hide(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

bool
gt_copy_init(struct gt_copy *copy, const char *path, int fd)
{
   const int error = errno;

   snprintf(copy->path, sizeof(copy->path), "%s", path);
   copy->fd = fd;
   copy->size = 0;
   errno = error;
   return fd >= 0 && fstat(fd, &copy->identity) == 0;
}

static bool
is_same_file(const struct stat *a, const struct stat *b)
{
   return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool
is_ours(const struct gt_copy *copy, int fd)
{
   struct stat now;
   return fstat(fd, &now) == 0 && is_same_file(&now, &copy->identity) &&
          (uint64_t)now.st_size >= copy->size;
}

bool
gt_copy_is_displaced(const struct gt_copy *copy)
{
   struct stat now;
   return lstat(copy->path, &now) == 0 && !is_same_file(&now, &copy->identity);
}

void
gt_copy_finish(struct gt_copy *copy)
{
   if (is_ours(copy, copy->fd))
      close(copy->fd);
   copy->fd = -1;
}

/* Opens the file again if the program has closed it. Its name may be somebody else's by now. */
static bool
keep_open(struct gt_copy *copy)
{
   if (is_ours(copy, copy->fd))
      return true;

   const int fd =
      gt_descriptor_hide(open(copy->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
   struct stat now;
   if (fd >= 0 && is_ours(copy, fd) && fstat(fd, &now) == 0 &&
       now.st_uid == copy->identity.st_uid) {
      gt_debug("the program has closed %s; it is open again", copy->path);
      copy->fd = fd;
      return true;
   }

   if (fd >= 0) {
      close(fd);
      errno = ESTALE;
   }
   return false;
}

static bool
has_room(const struct gt_copy *copy, size_t size, size_t spare)
{
   struct rlimit limit;
   if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && copy->size + size + spare > limit.rlim_cur) {
      errno = EFBIG;
      return false;
   }

   /* Where the file system cannot reserve, the spare bytes take their chance. */
   return !spare ||
          fallocate(copy->fd, FALLOC_FL_KEEP_SIZE, (off_t)copy->size, (off_t)(size + spare)) == 0 ||
          (errno != ENOSPC && errno != EDQUOT);
}

bool
gt_copy_write(struct gt_copy *copy, const char *data, size_t size, size_t spare)
{
   if (!keep_open(copy) || !has_room(copy, size, spare))
      return false;

   size_t done = 0;
   while (done < size) {
      const ssize_t written =
         pwrite(copy->fd, data + done, size - done, (off_t)(copy->size + done));

      if (written > 0)
         done += written;
      else if (written == 0 || !(errno == EINTR || (errno == EBADF && keep_open(copy))))
         break;
   }
   if (done == size)
      return true;

   const int error = errno;
   if (done && keep_open(copy) && ftruncate(copy->fd, (off_t)copy->size) != 0)
      gt_message("the last packet of %s is cut: %m", copy->path);
   errno = error;
   return false;
}
