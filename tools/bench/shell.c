/* SPDX-License-Identifier: MIT */
#include "bench/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/temporary.h"
#include "record/child.h"
#include "record/descendants.h"
#include "tool.h"

bool
bench_shell_init(struct bench_shell *shell)
{
   static const int endings[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

   *shell = (struct bench_shell){temporary_folder()};
   if (!shell->folder) {
      gt_message("cannot create a folder in TMPDIR: %m");
      return false;
   }
   shell->trace = format("%s/run.pftrace", shell->folder);
   shell->output = format("%s/output", shell->folder);

   sigemptyset(&shell->awaited);
   sigaddset(&shell->awaited, SIGCHLD);
   signal(SIGCHLD, SIG_DFL);
   for (unsigned i = 0; i < ARRAY_SIZE(endings); i++) {
      struct sigaction action;

      /* As under nohup. */
      if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
         sigaddset(&shell->awaited, endings[i]);
   }
   sigprocmask(SIG_BLOCK, &shell->awaited, &shell->original);
   return true;
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
   return remove(path);
}

void
bench_shell_finish(struct bench_shell *shell)
{
   if (nftw(shell->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
      gt_message("cannot remove %s: %m", shell->folder);
   free(shell->folder);
   free(shell->trace);
   free(shell->output);
   sigprocmask(SIG_SETMASK, &shell->original, NULL);
}

/* 0 after a message. */
static pid_t
start_record(const struct bench_shell *shell, const char *command)
{
   const char *const arguments[] = {"gputap", "record",  "--quiet", "--output", shell->trace,
                                    "--",     "/bin/sh", "-c",      command,    NULL};
   char *self = realpath("/proc/self/exe", NULL);
   posix_spawn_file_actions_t actions;
   posix_spawnattr_t attributes;
   pid_t record = 0;

   need_memory(!posix_spawn_file_actions_init(&actions) && !posix_spawnattr_init(&attributes));
   posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
   posix_spawnattr_setsigmask(&attributes, &shell->original);
   posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
   posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, shell->output,
                                    O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
   posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

   const int error =
      self ? posix_spawn(&record, self, &actions, &attributes, (char **)arguments, environ) : errno;
   if (error)
      gt_message("cannot run 'gputap record': %s", strerror(error));

   posix_spawn_file_actions_destroy(&actions);
   posix_spawnattr_destroy(&attributes);
   free(self);
   return error ? 0 : record;
}

static void
send_signal(void *number, pid_t pid)
{
   kill(pid, *(int *)number);
}

int
bench_shell_run(struct bench_shell *shell, const char *command)
{
   int status = 0;

   unlink(shell->trace);
   const pid_t record = start_record(shell, command);
   if (!record)
      return EXIT_OWN_FAILURE;

   while (waitpid(record, &status, WNOHANG) == 0) {
      int number = sigwaitinfo(&shell->awaited, NULL);

      /* A shell passes no signal on to the programs that it has started. */
      if (number > 0 && number != SIGCHLD) {
         shell->interruption = number;
         descendants_visit(record, send_signal, &number);
         kill(record, number);
      }
   }
   return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void
bench_shell_show_output(const struct bench_shell *shell)
{
   FILE *file = fopen(shell->output, "re");
   char block[BUFSIZ];
   if (!file)
      return;

   for (size_t size; (size = fread(block, 1, sizeof(block), file));)
      fwrite(block, 1, size, stderr);
   fclose(file);
}
