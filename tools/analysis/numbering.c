/* SPDX-License-Identifier: MIT */
#include "analysis/numbering.h"

#include <ctype.h>
#include <string.h>

#include "tool.h"

#define DIGITS "0123456789"

/* Generated kernels are often numbered, and each may run once. They take more convincing. */
#define MIN_CONTAINER_NAMES 8
#define MIN_WORK_NAMES 32

/* Several frames can be in flight, and their queues are written in turn. */
#define NAMES_IN_FLIGHT 4

static bool
is_word_of_its_own(const char *name, const char *number, size_t length)
{
   return (number == name || !isalpha((unsigned char)number[-1])) &&
          !isalpha((unsigned char)number[length]);
}

/* The 2 in "conv2 step 17" is left alone. A number inside a word counts only if none is outside. */
char *
numbering_pattern(const char *name)
{
   const char *at = strpbrk(name, DIGITS), *last = at;
   if (!at)
      return NULL;

   char *pattern = allocate(strlen(name) + 1), *out = pattern;
   const char *copied = name;

   for (size_t length; at; at = strpbrk(at + length, DIGITS)) {
      length = strspn(at, DIGITS);
      last = at;
      if (is_word_of_its_own(name, at, length)) {
         out = stpcpy(mempcpy(out, copied, at - copied), "N");
         copied = at + length;
      }
   }
   if (copied == name) {
      out = stpcpy(mempcpy(out, name, last - name), "N");
      copied = last + strspn(last, DIGITS);
   }
   memcpy(out, copied, strlen(copied) + 1);
   return pattern;
}

void
numbering_add(struct numbering *numbering, struct numbering_mark *mark, uint32_t run,
              uint32_t process)
{
   numbering->names += !mark->place;
   numbering->executions++;

   if (!mark->place || mark->run != run || mark->process != process)
      *mark = (struct numbering_mark){run, process, ++numbering->firsts};
   else if (numbering->firsts - mark->place > NAMES_IN_FLIGHT)
      numbering->returns++;
}

void
numbering_end_run(struct numbering *numbering, bool is_container)
{
   /* A benchmark that times "size 1" to "size 10" at length never goes back either. */
   if (MIN2(numbering->names, numbering->firsts) >=
          (is_container ? MIN_CONTAINER_NAMES : MIN_WORK_NAMES) &&
       numbering->returns <= numbering->executions / 10 &&
       numbering->executions / numbering->firsts <= numbering->firsts)
      numbering->is_running = true;
   numbering->firsts = numbering->returns = numbering->executions = 0;
}
