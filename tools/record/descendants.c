/* SPDX-License-Identifier: MIT */
#include "record/descendants.h"

#include <glob.h>

#include "tool.h"

void
descendants_visit(pid_t parent, void (*visit)(void *data, pid_t pid), void *data)
{
   char *pattern = format("/proc/%d/task/*/children", parent);
   glob_t lists = {0};

   glob(pattern, GLOB_NOSORT, NULL, &lists);
   for (size_t i = 0; i < lists.gl_pathc; i++) {
      FILE *list = fopen(lists.gl_pathv[i], "re");

      for (char word[16]; list && fscanf(list, "%15s", word) == 1;) {
         const pid_t child = (pid_t)strtol(word, NULL, 10);

         visit(data, child);
         descendants_visit(child, visit, data);
      }
      if (list)
         fclose(list);
   }
   globfree(&lists);
   free(pattern);
}
