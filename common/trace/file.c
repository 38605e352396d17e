/* SPDX-License-Identifier: MIT */
#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/schema.h"
#include "util/options.h"
#include "util/text.h"

static int GT_PRINTF(2, 3) create(char path[PATH_MAX], const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   const int length = vsnprintf(path, PATH_MAX, format, arguments);
   va_end(arguments);

   errno = ENAMETOOLONG;
   return length < PATH_MAX ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666)
                            : -1;
}

static const char *
extension_of(const char *path)
{
   const char *name = basename(path), *dot = strrchr(name, '.');
   return dot && dot != name ? dot : name + strlen(name);
}

int
gt_file_create_beside(const char *output, const char *suffix, char path[PATH_MAX])
{
   const int stem = (int)(extension_of(output) - output);

   int fd = create(path, "%.*s%s", stem, output, suffix);
   if (fd < 0 && errno == EEXIST)
      fd = create(path, "%.*s.%d%s", stem, output, getpid(), suffix);

   /* exec() keeps the pid, and containers repeat them. */
   for (unsigned again = 2; fd < 0 && errno == EEXIST; again++)
      fd = create(path, "%.*s.%d-%u%s", stem, output, getpid(), again, suffix);
   return fd;
}

/* Takes the first free number. */
static int
create_part(struct gt_file *file)
{
   for (;; file->part++) {
      const int fd = create(file->path, "%s/" GT_PART_PREFIX "%u", file->parts, file->part);
      if (fd >= 0 || errno != EEXIST)
         return fd;
   }
}

bool
gt_file_init(struct gt_file *file, const char *output)
{
   const char *parts = secure_getenv(GT_PARTS_VARIABLE);

   *file = (struct gt_file){0};
   if (parts && gt_path_absolute(file->parts, parts)) {
      file->fd = create_part(file);
   } else {
      file->fd = gt_file_create_beside(output, extension_of(output), file->path);
   }

   if (file->fd < 0 || fstat(file->fd, &file->identity) != 0) {
      gt_message("cannot create %s: %m; this process is not traced", file->path);
      return false;
   }

   if (!parts)
      gt_message("recording to %s", file->path);
   return true;
}

static bool
is_ours(const struct gt_file *file)
{
   struct stat now;
   return fstat(file->fd, &now) == 0 && now.st_dev == file->identity.st_dev &&
          now.st_ino == file->identity.st_ino;
}

void
gt_file_finish(struct gt_file *file)
{
   if (is_ours(file))
      close(file->fd);
   file->fd = -1;
}

static bool
write_all(struct gt_file *file, const char *data, size_t size)
{
   /* Programs close descriptors that are not theirs, and then reuse the numbers. */
   if (!is_ours(file)) {
      file->fd = open(file->path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
      if (file->fd < 0)
         return false;
   }

   /* Writing past the limit would raise SIGXFSZ, which kills the program. */
   struct rlimit limit;
   if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + size > limit.rlim_cur) {
      errno = EFBIG;
      return false;
   }

   for (size_t done = 0; done < size;) {
      const ssize_t written = write(file->fd, data + done, size - done);
      if (written < 0 && errno != EINTR)
         return false;
      done += MAX2(written, 0);
   }
   return true;
}

void
gt_file_append(struct gt_file *file, const void *data, size_t size)
{
   if (file->fd < 0 || !size)
      return;

   if (write_all(file, data, size)) {
      file->size += size;
      return;
   }

   gt_message("cannot write %s: %m; the trace ends here", file->path);
   if (file->fd >= 0 && ftruncate(file->fd, (off_t)file->size) != 0)
      gt_message("its last packet may be cut");
   gt_file_finish(file);
}

void
gt_file_claim_gpu(const struct gt_file *file, unsigned id, char *key, size_t size)
{
   char path[PATH_MAX + 16];
   snprintf(path, sizeof(path), "%s/gpu-%u", file->parts, id);

   /* A symbolic link is created together with its content, in one step. */
   if (!*file->parts || symlink(key, path) == 0)
      return;

   const ssize_t length = readlink(path, key, size - 1);
   if (length > 0)
      key[length] = '\0';
}
