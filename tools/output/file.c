/* SPDX-License-Identifier: MIT */
#include "output/file.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool.h"

#define MAX_LINKS 40

static char *volatile temporary;
static char *destination;

static void
remove_temporary(void)
{
   if (temporary)
      unlink(temporary);
}

static void
remove_and_die(int number)
{
   remove_temporary();
   raise(number);
}

static void
clean_up_at_any_end(void)
{
   static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
   const struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND};

   for (unsigned i = 0; i < ARRAY_SIZE(numbers); i++) {
      struct sigaction inherited;
      if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
         sigaction(numbers[i], &action, NULL);
   }
   signal(SIGXFSZ, SIG_IGN);
   atexit(remove_temporary);
}

static bool
find_file(const char *path, struct stat *status)
{
   return (strcmp(path, "-") != 0 ? stat(path, status) : fstat(STDIN_FILENO, status)) == 0;
}

bool
path_is_among(const char *path, char *const *paths, int count)
{
   struct stat wanted, other;
   if (!find_file(path, &wanted))
      return false;

   for (int i = 0; i < count; i++) {
      if (find_file(paths[i], &other) && other.st_dev == wanted.st_dev &&
          other.st_ino == wanted.st_ino)
         return true;
   }
   return false;
}

bool
output_follow_links(char output[PATH_MAX])
{
   struct stat link;

   /* That of a pipe or a terminal, as in /dev/stdout, names no path. */
   if (stat(output, &link) == 0 && !S_ISREG(link.st_mode))
      return true;

   for (unsigned i = 0; lstat(output, &link) == 0 && S_ISLNK(link.st_mode); i++) {
      char target[PATH_MAX] = "";

      if (link.st_uid && link.st_uid != geteuid()) {
         gt_message("cannot write %s: it is another user's link", output);
         return false;
      }

      const ssize_t length = readlink(output, target, sizeof(target) - 1);
      char *name = *target == '/' ? output : basename(output);
      if (length < 0 || i == MAX_LINKS || name + length >= output + PATH_MAX) {
         gt_message("cannot write %s: its link cannot be followed", output);
         return false;
      }
      memcpy(name, target, length + 1);
   }
   return true;
}

/* `existing` is the file that it will replace, or NULL. */
static FILE *
open_temporary(const char *path, const struct stat *existing)
{
   const mode_t mask = umask(0);
   umask(mask);

   destination = existing ? realpath(path, NULL) : format("%s", path);
   if (!destination || (existing && access(path, W_OK) != 0))
      return NULL;

   clean_up_at_any_end();
   char *name = format("%s.XXXXXX", destination);
   const int fd = mkostemp(name, O_CLOEXEC);
   if (fd < 0) {
      free(name);
      return NULL;
   }

   temporary = name;
   fchmod(fd, existing ? existing->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
   return fdopen(fd, "w");
}

FILE *
output_open(const char *path, char *const *inputs, int input_count)
{
   assert(!temporary);

   if (strcmp(path, "-") == 0)
      return stdout;

   struct stat status;
   const bool exists = stat(path, &status) == 0;
   if (path_is_among(path, inputs, input_count)) {
      gt_message("%s is also an input; choose another name for the output", path);
      return NULL;
   }

   char target[PATH_MAX];
   const bool fits = snprintf(target, sizeof(target), "%s", path) < PATH_MAX;
   if (!exists && fits && !output_follow_links(target))
      return NULL;

   FILE *file = exists && !S_ISREG(status.st_mode)
                   ? fopen(path, "we")
                   : open_temporary(fits ? target : path, exists ? &status : NULL);
   if (!file)
      gt_message("cannot write %s: %m", path);
   return file;
}

bool
output_close(FILE *file, const char *path, bool keep)
{
   /* main() checks that one. */
   if (file == stdout)
      return keep;

   bool written = !ferror(file);
   written &= fclose(file) == 0;
   written = written && keep && (!temporary || rename(temporary, destination) == 0);
   if (keep && !written)
      gt_message("cannot write %s: %m", path);
   if (!written)
      remove_temporary();

   char *name = temporary;
   temporary = NULL;
   free(name);
   free(destination);
   destination = NULL;
   return written;
}
