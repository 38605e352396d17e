/* SPDX-License-Identifier: MIT */

/*
 * Uses libgputap as a layer does, with no loader in between that might turn it away first.
 * `write_sibling BYTES` starts a trace, and writes a capture of that size.
 */
#include <signal.h>
#include <sys/auxv.h>

#include "check.h"
#include "trace/trace.h"

int
main(int argc, char **argv)
{
   char path[PATH_MAX];

   EXPECT(argc == 2);
   if (!gt_trace_start()) {
      printf("not traced, secure %lu\n", getauxval(AT_SECURE));
      return 0;
   }

   const size_t size = strtoul(argv[1], NULL, 10);
   char *bytes = malloc(size);

   EXPECT(bytes && gt_trace_write_sibling(".rgp", path, memset(bytes, '.', size), size));
   puts("written");

   sigset_t blocked;
   OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
   EXPECT(!sigismember(&blocked, SIGXFSZ));
   return 0;
}
