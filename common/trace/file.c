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

#include "clock/host.h"
#include "trace/recorder.h"
#include "trace/schema.h"
#include "util/options.h"
#include "util/text.h"

#define LAST_WORD_SIZE 256
#define HIGH_DESCRIPTOR 512

/*
 * Programs close descriptors that are not theirs and then reuse the numbers, lowest first.
 * One that has closed stdout must not print into our file.
 */
static int
move_out_of_the_way(int fd)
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

static int GT_PRINTF(2, 3) create(char path[PATH_MAX], const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   const int length = vsnprintf(path, PATH_MAX, format, arguments);
   va_end(arguments);

   errno = ENAMETOOLONG;
   return length < PATH_MAX
             ? move_out_of_the_way(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))
             : -1;
}

static const char *
extension_of(const char *path)
{
   const char *name = basename(path), *dot = strrchr(name, '.');
   return dot && dot != name ? dot : name + strlen(name);
}

/* Creates `output` with its extension replaced by `suffix`; if that exists, with the pid too. */
static int
create_beside(const char *output, const char *suffix, char path[PATH_MAX])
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

/* A process that cannot reach `record`, but can write among the parts, takes the first free one. */
static int
create_part(struct gt_file *file)
{
   const int given = move_out_of_the_way(gt_recorder_enrol(&file->part));
   if (given >= 0) {
      snprintf(file->path, PATH_MAX, "%.*s/" GT_PART_PREFIX "%u", PATH_MAX - 32, file->parts,
               file->part);
      return given;
   }

   for (;; file->part++) {
      const int fd = create(file->path, "%s/" GT_PART_PREFIX "%u", file->parts, file->part);
      if (fd >= 0 || errno != EEXIST)
         return fd;
   }
}

/* A short symbolic link needs no room on the disk. */
static void
mark_incomplete(const struct gt_file *file)
{
   char path[PATH_MAX + sizeof(GT_INCOMPLETE_MARK)];
   snprintf(path, sizeof(path), "%s/" GT_INCOMPLETE_MARK, file->parts);

   gt_recorder.mailbox->is_incomplete = true;
   if (*file->parts && !gt_recorder.mapped_size && symlink(basename(file->path), path) != 0 &&
       errno != EEXIST && errno != ENOENT && errno != EACCES && errno != EROFS)
      gt_message("cannot mark the trace as incomplete: %m");
}

bool
gt_file_init(struct gt_file *file, const char *output)
{
   const char *parts = secure_getenv(GT_PARTS_VARIABLE);

   *file = (struct gt_file){0};
   gt_recorder.pid = getpid();
   if (parts && gt_path_absolute(file->parts, parts)) {
      file->fd = create_part(file);
   } else {
      file->fd = create_beside(output, extension_of(output), file->path);
   }

   if (file->fd < 0 || fstat(file->fd, &file->identity) != 0) {
      gt_message("cannot create %s: %m; this process is not traced", file->path);
      mark_incomplete(file);
      return false;
   }

   sem_init(&file->given, 0, 0);
   sem_init(&file->done, 0, 0);
   gt_debug("writing %s%s", file->path,
            gt_recorder.buffers ? ", through memory that record shares" : "");
   if (!parts)
      gt_message("recording to %s", file->path);
   return true;
}

static bool
is_ours(const struct gt_file *file, int fd)
{
   struct stat now;
   return fstat(fd, &now) == 0 && now.st_dev == file->identity.st_dev &&
          now.st_ino == file->identity.st_ino && (uint64_t)now.st_size >= file->size;
}

void
gt_file_finish(struct gt_file *file)
{
   if (is_ours(file, file->fd))
      close(file->fd);
   file->fd = -1;
}

/* The file's thread */

/* Opens the file again if the program has closed it. Its name may be somebody else's by now. */
static bool
keep_open(struct gt_file *file)
{
   if (is_ours(file, file->fd))
      return true;

   const int fd =
      move_out_of_the_way(open(file->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
   struct stat now;
   if (fd >= 0 && is_ours(file, fd) && fstat(fd, &now) == 0 &&
       now.st_uid == file->identity.st_uid) {
      file->fd = fd;
      return true;
   }

   if (fd >= 0) {
      close(fd);
      errno = ESTALE;
   }
   return false;
}

static bool
reserve(const struct gt_file *file, size_t size)
{
   struct rlimit limit;
   if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + size > limit.rlim_cur) {
      errno = EFBIG;
      return false;
   }

   /* Where the file system cannot reserve, the last word takes its chance. */
   return file->has_ended ||
          fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)file->size, (off_t)size) == 0 ||
          (errno != ENOSPC && errno != EDQUOT);
}

static bool
write_block(struct gt_file *file)
{
   if (!keep_open(file) ||
       !reserve(file, file->block_size + (file->has_ended ? 0 : LAST_WORD_SIZE)))
      return false;

   size_t done = 0;
   while (done < file->block_size) {
      const ssize_t written =
         pwrite(file->fd, file->block + done, file->block_size - done, (off_t)(file->size + done));

      if (written > 0)
         done += written;
      else if (written == 0 || !(errno == EINTR || (errno == EBADF && keep_open(file))))
         break;
   }
   if (done == file->block_size)
      return true;

   const int error = errno;
   if (done && keep_open(file) && ftruncate(file->fd, (off_t)file->size) != 0)
      gt_message("the last packet of %s is cut: %m", file->path);
   errno = error;
   return false;
}

static void
take_block(struct gt_file *file)
{
   if (file->has_ended) {
      /* Without the start of the sequence, nobody could read the last word. */
      if (file->size && write_block(file))
         gt_recorder.mailbox->has_last_word = true;
   } else if (write_block(file)) {
      file->size += file->block_size;
   } else {
      gt_message("cannot write %s: %m; the trace ends here", file->path);
      mark_incomplete(file);
      file->has_ended = true;
   }
}

static void
run(struct gt_helper *helper)
{
   struct gt_file *file = container_of(helper, struct gt_file, helper);

   for (bool goes_on = true; goes_on; sem_post(&file->done)) {
      TEMP_FAILURE_RETRY(sem_wait(&file->given));
      goes_on = file->block != NULL;
      if (goes_on)
         take_block(file);
   }
}

/* The collector's side */

bool
gt_file_wait(struct gt_file *file, uint64_t patience)
{
   if (file->is_busy && sem_trywait(&file->done) != 0) {
      const uint64_t waited = gt_now() - file->busy_since;
      if (waited >= patience)
         return false;

      const struct timespec deadline =
         gt_timespec(gt_host_clock(CLOCK_REALTIME) + patience - waited);
      if (TEMP_FAILURE_RETRY(sem_timedwait(&file->done, &deadline)) != 0)
         return false;
   }
   file->is_busy = false;
   return true;
}

bool
gt_file_rest(struct gt_file *file)
{
   if (!gt_file_wait(file, 0))
      return false;

   if (file->has_thread) {
      file->block = NULL;
      sem_post(&file->given);
      TEMP_FAILURE_RETRY(sem_wait(&file->done));
      gt_helper_await_end(&file->helper);
   }
   file->has_thread = false;
   return true;
}

void
gt_file_give(struct gt_file *file, const void *data, size_t size, bool begins_segment)
{
   assert(!file->is_busy);
   file->begins_segment = begins_segment;
   file->block = data;
   file->block_size = size;

   if (!file->has_thread) {
      file->helper.name = "gputap-file";
      file->helper.run = run;
      file->has_thread = gt_helper_start(&file->helper);
   }
   if (!file->has_thread) {
      take_block(file);
      return;
   }

   file->is_busy = true;
   file->busy_since = gt_now();
   sem_post(&file->given);
}

/* What the processes of a trace share */

int
gt_file_create_sibling(const struct gt_file *file, const char *output, const char *suffix,
                       char path[PATH_MAX])
{
   /* Under `record` it goes among the parts, and is moved out when they are joined. */
   char among_parts[2 * PATH_MAX];
   snprintf(among_parts, sizeof(among_parts), "%s/%s", file->parts, basename(output));

   return create_beside(*file->parts ? among_parts : file->path, suffix, path);
}

void
gt_file_claim_gpu(const struct gt_file *file, unsigned id, char key[GT_GPU_KEY_SIZE])
{
   char path[PATH_MAX + 16];
   snprintf(path, sizeof(path), "%s/gpu-%u", file->parts, id);

   if (gt_recorder.gpus)
      gt_recorder_claim_gpu(id, key);

   /* A symbolic link is created together with its content, in one step. */
   if (!*file->parts || symlink(key, path) == 0 || gt_recorder.gpus)
      return;

   const ssize_t length = readlink(path, key, GT_GPU_KEY_SIZE - 1);
   if (length > 0)
      key[length] = '\0';
}
