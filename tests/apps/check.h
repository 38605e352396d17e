/* SPDX-License-Identifier: MIT */

/* Shared by the test programs, which are ordinary users of an API and know nothing of gputap. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

#define EXPECT(condition)                                                                          \
   ((condition) ? (void)0                                                                          \
                : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(70)))

/* Success is 0 in both APIs. */
#define OK(call) EXPECT((call) == 0)

struct test_case {
   const char *name;
   void (*run)(void);
};

#define CASE(name)                                                                                 \
   {                                                                                               \
#name, name                                                                                  \
   }

/* Runs the case of this name, if the list has it. Lists end with an empty case. */
static inline int
run_case(const struct test_case *cases, const char *name)
{
   for (; cases->name; cases++) {
      if (strcmp(cases->name, name) == 0) {
         cases->run();
         return 1;
      }
   }
   return 0;
}
