/* SPDX-License-Identifier: MIT */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool.h"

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

int
child_run(char **argv, int *wait_status)
{
   static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
   sigset_t awaited, original;

   sigemptyset(&awaited);
   for (unsigned i = 0; i < ARRAY_SIZE(signals); i++)
      sigaddset(&awaited, signals[i]);

   /* They stay blocked, so that a second Ctrl-C cannot cut the joining short. */
   sigprocmask(SIG_BLOCK, &awaited, &original);

   const pid_t child = start(argv, &original, signal(SIGCHLD, SIG_DFL));
   if (child < 0) {
      const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
      gt_message("cannot run %s: %m", argv[0]);
      return status;
   }

   /* A file-size limit or a closed stderr must not end us before the trace is safe. */
   signal(SIGXFSZ, SIG_IGN);
   signal(SIGPIPE, SIG_IGN);

   /* The terminal signals the child itself. Anything that a process sends is for it, too. */
   while (waitpid(child, wait_status, WNOHANG) == 0) {
      siginfo_t info;
      if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD && info.si_code <= 0)
         kill(child, info.si_signo);
   }
   return 0;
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
