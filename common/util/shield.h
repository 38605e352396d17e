/* SPDX-License-Identifier: MIT */

/*
 * A write raises SIGPIPE when nobody reads, and SIGXFSZ at the file-size limit. On a thread of the
 * traced program either would end it. Behind the shield the write only fails.
 */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static inline ssize_t
gt_write_shielded(int fd, const void *data, size_t size)
{
   sigset_t fatal, program_mask, program_pending;

   sigemptyset(&fatal);
   sigaddset(&fatal, SIGPIPE);
   sigaddset(&fatal, SIGXFSZ);
   pthread_sigmask(SIG_BLOCK, &fatal, &program_mask);
   sigpending(&program_pending);

   const ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));
   const int error = errno;
   const int raised = written >= 0 ? 0 : error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;

   if (raised && !sigismember(&program_pending, raised)) {
      sigemptyset(&fatal);
      sigaddset(&fatal, raised);
      sigtimedwait(&fatal, NULL, &(struct timespec){0});
   }
   pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
   errno = error;
   return written;
}
