/* SPDX-License-Identifier: MIT */
#include "trace/helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "util/macros.h"
#include "util/patience.h"

static atomic_uint running;

static void *
run(void *data)
{
   struct gt_helper *helper = data;

   prctl(PR_SET_NAME, helper->name);
   helper->tid = gettid();
   helper->run(helper);
   running--;
   return NULL;
}

bool
gt_helper_start(struct gt_helper *helper)
{
   /* A fault that is blocked kills the process. Other tools handle these, to watch memory. */
   static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
   sigset_t blocked, program_mask;
   pthread_t thread;

   sigfillset(&blocked);
   for (unsigned i = 0; i < ARRAY_SIZE(faults); i++)
      sigdelset(&blocked, faults[i]);

   running++;
   pthread_sigmask(SIG_SETMASK, &blocked, &program_mask);
   const int error = pthread_create(&thread, NULL, run, helper);
   pthread_sigmask(SIG_SETMASK, &program_mask, NULL);

   if (error)
      running--;
   else
      pthread_detach(thread);
   errno = error;
   return !error;
}

/* pthread_join() returns a moment too early for unshare() and setns(). */
void
gt_helper_await_end(const struct gt_helper *helper)
{
   const pid_t tid = helper->tid;
   GT_AWAIT(tgkill(getpid(), tid, 0) != 0, GT_LOCK_PATIENCE);
}

/* A main thread that has ended stays listed, but takes the process's link to its program along. */
bool
gt_helpers_are_alone(void)
{
   const unsigned ours = running, dots = 2;
   struct stat tasks;
   char letter;

   return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == dots + ours + 1 &&
          readlink("/proc/self/exe", &letter, 1) < 0 && errno == ENOENT;
}

void
gt_helpers_forget(void)
{
   running = 0;
}
