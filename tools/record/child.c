/* SPDX-License-Identifier: MIT */
#include "record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/descendants.h"
#include "record/witness.h"
#include "tool.h"
#include "util/patience.h"

/* Between asking a hung program to end and killing it, and then for the kernel to let it go. */
#define TERM_PATIENCE GT_SECOND
#define KILL_PATIENCE (15 * GT_SECOND)

static atomic_bool is_doomed;

/* Not posix_spawnp(), which refuses a script that has no #! line. */
static pid_t
start(char **argv, const sigset_t *mask, sighandler_t on_child)
{
   int report[2], error = 0;
   if (pipe2(report, O_CLOEXEC) != 0)
      return -1;

   const pid_t child = fork();
   if (child == 0) {
      signal(SIGCHLD, on_child);
      sigprocmask(SIG_SETMASK, mask, NULL);
      execvp(argv[0], argv);
      error = errno;
      _exit(write(report[1], &error, sizeof(error)) > 0 ? EXIT_CANNOT_RUN : EXIT_OWN_FAILURE);
   }

   error = child < 0 ? errno : 0;
   close(report[1]);
   if (child > 0 && read(report[0], &error, sizeof(error)) > 0)
      waitpid(child, NULL, 0);
   close(report[0]);

   errno = error;
   return error ? -1 : child;
}

/* Collects those that have ended, and sets *child to 0 if it is one. False if none is left. */
static bool
reap(pid_t *child, int *wait_status)
{
   for (;;) {
      int status;
      const pid_t ended = waitpid(-1, &status, WNOHANG);

      if (ended <= 0)
         return ended == 0;
      if (ended == *child) {
         *child = 0;
         *wait_status = status;
      }
   }
}

/* The terminal signals the child itself, and so does whoever signals a group that it is in. */
static void
pass_signals_until_end(pid_t child, const sigset_t *awaited, const struct witness *witness,
                       int *wait_status)
{
   for (siginfo_t info; reap(&child, wait_status) && child && !is_doomed;) {
      if (sigwaitinfo(awaited, &info) <= 0 || info.si_signo == SIGCHLD)
         continue;

      const bool is_for_group = witness_has_received(witness, info.si_signo);
      if (info.si_code <= 0 && (!is_for_group || getpgid(child) != getpgrp()))
         kill(child, info.si_signo);

      /* Sent to us and then to the group, it would have been one signal to the program. */
      if (is_for_group) {
         sigset_t only;
         sigemptyset(&only);
         sigaddset(&only, info.si_signo);
         if (sigtimedwait(&only, NULL, &(struct timespec){0}) > 0)
            witness_has_received(witness, info.si_signo);
      }
   }
}

static void
send_signal(void *number, pid_t pid)
{
   kill(pid, *(int *)number);
}

/* Returns whether all have ended. Each call finds those that were forked since the last. */
static bool
kill_all(void)
{
   descendants_visit(getpid(), send_signal, &(int){SIGKILL});
   usleep(10 * 1000);
   return !reap(&(pid_t){0}, &(int){0});
}

static bool
end_all(void)
{
   descendants_visit(getpid(), send_signal, &(int){SIGTERM});
   return GT_AWAIT(!reap(&(pid_t){0}, &(int){0}), TERM_PATIENCE) ||
          GT_AWAIT(kill_all(), KILL_PATIENCE);
}

int
child_run(char **argv, bool waits_for_all, struct child_ending *ending)
{
   static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
   sigset_t awaited, original;

   sigemptyset(&awaited);
   for (unsigned i = 0; i < ARRAY_SIZE(signals); i++)
      sigaddset(&awaited, signals[i]);

   /* They stay blocked, so that a second Ctrl-C cannot cut the joining short. */
   sigprocmask(SIG_BLOCK, &awaited, &original);

   /* Orphans become our children, so that we know of a daemon. */
   prctl(PR_SET_CHILD_SUBREAPER, 1);

   struct witness witness;
   const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
   witness_init(&witness, argv);

   const pid_t child = start(argv, &original, on_child);
   if (child < 0) {
      const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
      gt_message("cannot run %s: %m", argv[0]);
      witness_finish(&witness);
      return status;
   }

   /* A file-size limit or a closed stderr must not end us before the trace is safe. */
   signal(SIGXFSZ, SIG_IGN);
   signal(SIGPIPE, SIG_IGN);

   /* We keep a descriptor for each of its processes. */
   struct rlimit files;
   if (getrlimit(RLIMIT_NOFILE, &files) == 0)
      setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

   pass_signals_until_end(child, &awaited, &witness, &ending->wait_status);
   witness_finish(&witness);

   for (int number = SIGCHLD; (ending->has_left_processes = reap(&(pid_t){0}, &(int){0})) &&
                              waits_for_all && !is_doomed && (number == SIGCHLD || number < 0);)
      number = sigwaitinfo(&awaited, NULL);
   if (is_doomed)
      ending->has_left_processes = !end_all();
   return 0;
}

void
child_doom(void)
{
   is_doomed = true;
   kill(getpid(), SIGCHLD);
}

int
start_deaf_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
   sigset_t all, before;

   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &before);
   const int error = pthread_create(thread, NULL, run, data);
   pthread_sigmask(SIG_SETMASK, &before, NULL);
   return error;
}

int
child_pass_on(int wait_status)
{
   if (WIFEXITED(wait_status))
      return WEXITSTATUS(wait_status);

   const int number = WTERMSIG(wait_status);
   sigset_t only;

   /* Our core dump would overwrite the program's. */
   prctl(PR_SET_DUMPABLE, 0);
   signal(number, SIG_DFL);
   sigemptyset(&only);
   sigaddset(&only, number);
   sigprocmask(SIG_UNBLOCK, &only, NULL);
   raise(number);
   return 128 + number;
}
