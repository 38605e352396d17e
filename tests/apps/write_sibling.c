/* SPDX-License-Identifier: MIT */

/*
 * Uses libgputap as a layer does, with no loader in between that might turn it away first.
 * `write_sibling BYTES` starts a trace, and writes a capture of that size on its own thread.
 */
#include <errno.h>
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

   FILE *file = gt_trace_create_sibling(".rgp", path);
   EXPECT(file);

   const long size = strtol(argv[1], NULL, 10);
   for (long i = 0; i < size; i++)
      fputc('.', file);

   const bool written = ftello(file) == size && fseeko(file, 1, SEEK_SET) == 0 &&
                        fputc('!', file) != EOF && fflush(file) == 0 && !ferror(file);
   puts(written ? "written" : strerror(errno));
   fclose(file);

   sigset_t blocked;
   OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
   EXPECT(!sigismember(&blocked, SIGXFSZ));
   return 0;
}
