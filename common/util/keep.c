/* SPDX-License-Identifier: MIT */
#include "util/keep.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_STEM (PATH_MAX - 32)

void
gt_copy_path(char out[PATH_MAX], const char *path, unsigned slot, pid_t pid)
{
   snprintf(out, PATH_MAX, pid ? "%.*s.next%u-%d" : "%.*s.next%u", MAX_STEM, path, slot, pid);
}

void
gt_snapshot_path(char out[PATH_MAX], const char *path)
{
   unsigned number = 0;

   do
      snprintf(out, PATH_MAX, "%.*s-%u.pftrace", MIN2(gt_path_stem(path), MAX_STEM), path,
               ++number);
   while (lstat(out, &(struct stat){0}) == 0);
}

int
gt_path_stem(const char *path)
{
   const char *name = basename(path), *dot = strrchr(name, '.');
   return (int)(dot && dot != name ? (size_t)(dot - path) : strlen(path));
}
