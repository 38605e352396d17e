/* SPDX-License-Identifier: MIT */
#include "record/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel signals a group's members one by one, and timeout(1) its child ahead of the group. */
#define GRACE_NS 20000000
#define ANSWER_PATIENCE_MS 1000

static _Noreturn void
testify(int channel, char **argv)
{
   /* Under our name, pkill would hit it along with us, which looks like a signal to the group. */
   while (argv[1])
      argv++;
   memset(program_invocation_name, 0, *argv + strlen(*argv) - program_invocation_name);
   prctl(PR_SET_NAME, "signal-witness");

   dup2(channel, STDIN_FILENO);
   closefrom(STDIN_FILENO + 1);

   for (int number; read(STDIN_FILENO, &number, sizeof(number)) == sizeof(number);) {
      sigset_t only;
      sigemptyset(&only);
      sigaddset(&only, number);

      const bool has = sigtimedwait(&only, NULL, &(struct timespec){0, GRACE_NS}) == number;
      if (write(STDIN_FILENO, &has, sizeof(has)) < 0)
         break;
   }
   _exit(0);
}

void
witness_init(struct witness *witness, char **argv)
{
   int ends[2];

   *witness = (struct witness){-1, -1};
   if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
      return;

   *witness = (struct witness){fork(), ends[0]};
   if (witness->pid == 0) {
      close(ends[0]);
      testify(ends[1], argv);
   }
   close(ends[1]);
}

void
witness_finish(struct witness *witness)
{
   if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
      waitpid(witness->pid, NULL, 0);
   close(witness->channel);
}

bool
witness_has_received(const struct witness *witness, int number)
{
   bool has = false;

   return send(witness->channel, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
          poll(&(struct pollfd){witness->channel, POLLIN}, 1, ANSWER_PATIENCE_MS) > 0 &&
          read(witness->channel, &has, sizeof(has)) > 0 && has;
}
