/* SPDX-License-Identifier: MIT */
#include "trace/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/compressor.h"
#include "trace/recorder.h"
#include "trace/trace.h"
#include "util/options.h"
#include "util/text.h"

#define LAST_WORD_SIZE 256
#define IDLE_PERIOD (50 * GT_MS)

static _Thread_local bool is_file_thread;

static int GT_PRINTF(2, 3) create(char path[PATH_MAX], const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   const int length = vsnprintf(path, PATH_MAX, format, arguments);
   va_end(arguments);

   errno = ENAMETOOLONG;
   return length < PATH_MAX ? gt_copy_create(path) : -1;
}

/* Creates `output` with its extension replaced by `suffix`; if that exists, with the pid too. */
static int
create_beside(const char *output, const char *suffix, char path[PATH_MAX])
{
   const int stem = gt_path_stem(output);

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
   const int given = gt_descriptor_hide(gt_recorder_enrol(&file->part));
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
gt_file_init(struct gt_file *file, const char *output, bool compresses)
{
   const char *parts = secure_getenv(GT_PARTS_VARIABLE);

   *file = (struct gt_file){.copy_count = 1};
   gt_recorder.pid = getpid();

   const int fd = parts && gt_path_absolute(file->parts, parts)
                     ? create_part(file)
                     : create_beside(output, output + gt_path_stem(output), file->path);
   if (!gt_copy_init(&file->copies[0], file->path, fd)) {
      gt_message("cannot create %s: %m; this process is not traced", file->path);
      mark_incomplete(file);
      return false;
   }

   file->compresses = compresses && !*file->parts && gt_compressor_init();
   sem_init(&file->given, 0, 0);
   sem_init(&file->done, 0, 0);
   gt_debug("writing %s%s", file->path,
            gt_recorder.buffers ? ", through memory that record shares" : "");
   if (!parts)
      gt_message("recording to %s", file->path);
   return true;
}

static unsigned
slot_of(const struct gt_file *file, unsigned age)
{
   return (file->oldest + age) % GT_COPIES;
}

void
gt_file_finish(struct gt_file *file)
{
   for (unsigned i = 0; i < file->copy_count; i++)
      gt_copy_finish(&file->copies[slot_of(file, i)]);
}

void
gt_file_remove_copies(struct gt_file *file)
{
   while (file->copy_count > 1) {
      struct gt_copy *copy = &file->copies[slot_of(file, --file->copy_count)];

      if (!gt_copy_is_displaced(copy))
         unlink(copy->path);
      gt_copy_finish(copy);
   }
}

/* The file's thread */

static bool
drop_oldest_segment(struct gt_file *file)
{
   struct gt_copy *oldest = &file->copies[file->oldest], *next = &file->copies[slot_of(file, 1)];

   errno = EEXIST;
   if (gt_copy_is_displaced(oldest) ||
       (rename(next->path, file->path) != 0 &&
        !gt_recorder_ask(GT_ROLL_PROMOTE_COPY, file->part, slot_of(file, 1), &(int){0})))
      return false;

   gt_copy_finish(oldest);
   memcpy(next->path, file->path, sizeof(next->path));
   file->oldest = slot_of(file, 1);
   file->copy_count--;
   return true;
}

static bool
add_copy(struct gt_file *file)
{
   const unsigned slot = slot_of(file, file->copy_count);
   struct gt_copy *copy = &file->copies[slot];
   char path[PATH_MAX];

   gt_copy_path(path, file->path, slot, *file->parts ? 0 : getpid());
   int fd = gt_copy_create(path);
   if (fd < 0 && gt_recorder_ask(GT_ROLL_CREATE_COPY, file->part, slot, &fd))
      fd = gt_descriptor_hide(fd);
   if (!gt_copy_init(copy, path, fd))
      return false;

   /* The user may have made the trace private. */
   struct stat status;
   if (stat(file->path, &status) == 0)
      fchmod(fd, status.st_mode & ACCESSPERMS);

   gt_recorder.mailbox->copies[slot].offset = file->size;
   gt_recorder.mailbox->copies[slot].inode = copy->identity.st_ino;
   file->copy_count++;
   return true;
}

static void
begin_segment(struct gt_file *file)
{
   if (!(file->copy_count < GT_COPIES || drop_oldest_segment(file)) || !add_copy(file))
      GT_ONCE(gt_message("cannot drop what is old from %s: %m; it keeps growing", file->path));
}

/* The oldest copy last, so that after a failure it ends where the last word goes. */
static bool
write_to_all_copies(struct gt_file *file)
{
   for (unsigned age = file->copy_count; age-- > 0;) {
      struct gt_copy *copy = &file->copies[slot_of(file, age)];

      if (!gt_copy_write(copy, file->block, file->block_size, LAST_WORD_SIZE))
         return false;
      copy->size += file->block_size;
   }
   file->size += file->block_size;
   return true;
}

static void
take_block(struct gt_file *file)
{
   if (file->has_ended) {
      /* Without the start of the sequence, nobody could read the last word. */
      if (file->size &&
          gt_copy_write(&file->copies[file->oldest], file->block, file->block_size, 0))
         gt_recorder.mailbox->has_last_word = true;
      return;
   }

   if (file->compresses && is_file_thread)
      file->block =
         gt_compress_block(file->block, &file->block_size, file->begins_segment || !file->size);
   if (file->begins_segment)
      begin_segment(file);
   if (!write_to_all_copies(file)) {
      gt_message("cannot write %s: %m; the trace ends here", file->path);
      mark_incomplete(file);
      gt_file_remove_copies(file);
      file->has_ended = true;
   }
}

static bool
await_block(struct gt_file *file)
{
   const struct timespec deadline = gt_timespec(gt_host_clock(CLOCK_REALTIME) + IDLE_PERIOD);
   return sem_timedwait(&file->given, &deadline) == 0;
}

static void
run(struct gt_helper *helper)
{
   struct gt_file *file = container_of(helper, struct gt_file, helper);

   is_file_thread = true;
   for (bool goes_on = true; goes_on; sem_post(&file->done)) {
      while (!await_block(file))
         file->when_idle();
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
gt_file_wake(struct gt_file *file)
{
   if (!file->has_thread) {
      file->helper.name = "gputap-file";
      file->helper.run = run;
      file->has_thread = gt_helper_start(&file->helper);
   }
}

void
gt_file_give(struct gt_file *file, const void *data, size_t size, bool begins_segment)
{
   assert(!file->is_busy);
   file->begins_segment = begins_segment;
   file->block = data;
   file->block_size = size;

   gt_file_wake(file);
   if (!file->has_thread || is_file_thread) {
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
