/* SPDX-License-Identifier: MIT */
#include "record/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/trace/packets.h"
#include "tool.h"
#include "trace/schema.h"
#include "util/keep.h"

char *
parts_create(const char *output)
{
   struct stat existing;
   const bool exists = stat(output, &existing) == 0;
   if (exists && !S_ISREG(existing.st_mode)) {
      gt_message("cannot write %s: it is not a regular file", output);
      return NULL;
   }

   /* Private, and never taken over: what an earlier run left there is somebody's only trace. */
   char *folder = format("%s.parts", output);
   if ((!exists || access(output, W_OK) == 0) && mkdir(folder, 0700) == 0)
      return folder;

   if (errno == EEXIST)
      gt_message("%s exists: another run is using it, or was killed; 'gputap report' reads it, and "
                 "then you can remove it",
                 folder);
   else
      gt_message("cannot write %s: %m", output);
   free(folder);
   return NULL;
}

char *
parts_path(const char *folder, uint32_t number)
{
   return format("%s/" GT_PART_PREFIX "%u", folder, number);
}

int
parts_add(const char *folder, uint32_t *number)
{
   for (;; ++*number) {
      char *path = parts_path(folder, *number);
      const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

      free(path);
      if (fd >= 0 || errno != EEXIST)
         return fd;
   }
}

bool
parts_add_gaps(const char *folder, const struct gaps *gaps)
{
   if (!gaps->list.count && !gaps->note)
      return true;

   uint32_t number = 0;
   const int fd = parts_add(folder, &number);
   FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;

   if (file)
      gaps_write(gaps, file, number);
   if (file && fclose(file) == 0)
      return true;

   gt_message("cannot write into %s what the trace lacks: %m", folder);
   return false;
}

bool
parts_exist(const char *folder)
{
   struct dirent **parts = NULL;
   const int count = gt_packets_list_parts(folder, &parts);

   for (int i = 0; i < count; i++)
      free(parts[i]);
   free(parts);
   return count > 0;
}

bool
parts_are_incomplete(const char *folder)
{
   char *path = format("%s/" GT_INCOMPLETE_MARK, folder);
   const bool exists = lstat(path, &(struct stat){0}) == 0;

   free(path);
   return exists;
}

int
parts_create_copy(const char *folder, uint32_t number, unsigned slot)
{
   char *part = parts_path(folder, number), copy[PATH_MAX];

   gt_copy_path(copy, part, slot, 0);
   free(part);
   return open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

bool
parts_promote_copy(const char *folder, uint32_t number, unsigned slot)
{
   char *part = parts_path(folder, number), copy[PATH_MAX];

   gt_copy_path(copy, part, slot, 0);
   const bool done = rename(copy, part) == 0;
   free(part);
   return done;
}

void
parts_drop(const char *folder, uint32_t number, bool only_copies)
{
   char *part = parts_path(folder, number), copy[PATH_MAX];

   for (unsigned slot = 0; slot < GT_COPIES; slot++) {
      gt_copy_path(copy, part, slot, 0);
      unlink(copy);
   }
   if (!only_copies)
      unlink(part);
   free(part);
}

static bool
is_capture(const char *name)
{
   const char *extension = strrchr(name, '.');
   return extension && strcmp(extension, ".rgp") == 0;
}

void
parts_remove(const char *folder, const char *destination)
{
   DIR *listing = opendir(folder);

   for (const struct dirent *entry; listing && (entry = readdir(listing));) {
      if (!is_capture(entry->d_name)) {
         unlinkat(dirfd(listing), entry->d_name, 0);
      } else if (destination) {
         char *path = format("%s/%s", destination, entry->d_name);
         if (renameat(dirfd(listing), entry->d_name, AT_FDCWD, path) != 0)
            gt_message("cannot write %s: %m; the capture stays in %s", path, folder);
         free(path);
      }
   }
   if (listing)
      closedir(listing);
   rmdir(folder);
}
