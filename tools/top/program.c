/* SPDX-License-Identifier: MIT */
#include "top/program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/temporary.h"
#include "output/file.h"
#include "record/descendants.h"
#include "tool.h"
#include "util/array.h"

/* Longer than the meter has seconds open. */
#define KEPT_TIME "5s"

bool
program_init(struct top_program *program, char **arguments, const char *output)
{
   char path[PATH_MAX];

   *program = (struct top_program){arguments, output};
   if (output) {
      /* `record` puts the parts beside a link's target. */
      snprintf(path, sizeof(path), "%s", output);
      if (!output_follow_links(path))
         return false;
      program->trace = format("%s", path);
   } else if ((program->scratch = temporary_folder())) {
      program->trace = format("%s/top.pftrace", program->scratch);
   } else {
      gt_message("cannot create a folder in TMPDIR: %m");
      return false;
   }

   program->parts = format("%s.parts", program->trace);
   return true;
}

void
program_finish(struct top_program *program)
{
   if (program->witness.pid)
      witness_finish(&program->witness);

   /* Snapshots and thread traces were asked for, so they are not ours to delete. */
   if (program->scratch) {
      unlink(program->trace);
      if (rmdir(program->scratch) != 0)
         gt_message("the run has left files in %s; -o chooses their place", program->scratch);
   }
   free(program->scratch);
   free(program->trace);
   free(program->parts);
}

/* Allocated. The user's flags come last, so that they win. */
static const char **
list_arguments(const struct top_program *program)
{
   const char *const own[] = {"gputap",       "record",      "--quiet", "--output",
                              program->trace, "--keep-last", KEPT_TIME};
   GT_ARRAY(const char *) list = {0};

   for (unsigned i = 0; i < ARRAY_SIZE(own) - (program->output ? 2 : 0); i++)
      need_memory(gt_array_push(&list, own[i]));
   for (char **argument = program->arguments; *argument; argument++)
      need_memory(gt_array_push(&list, *argument));
   need_memory(gt_array_push(&list, NULL));
   return list.items;
}

/* What the user has redirected stays as it is. */
static void
take_terminal_away(posix_spawn_file_actions_t *actions, const struct transcript *transcript)
{
   if (isatty(STDIN_FILENO))
      posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
   for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
      if (isatty(fd))
         posix_spawn_file_actions_adddup2(actions, transcript->slave, fd);
   }
}

bool
program_start(struct top_program *program, const sigset_t *mask,
              const struct transcript *transcript)
{
   const char **arguments = list_arguments(program);
   char *self = realpath("/proc/self/exe", NULL);
   posix_spawn_file_actions_t actions;
   posix_spawnattr_t attributes;

   need_memory(!posix_spawn_file_actions_init(&actions) && !posix_spawnattr_init(&attributes));
   posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
   posix_spawnattr_setsigmask(&attributes, mask);
   if (transcript)
      take_terminal_away(&actions, transcript);

   witness_init(&program->witness, program->arguments);
   const int error =
      self ? posix_spawn(&program->record, self, &actions, &attributes, (char **)arguments, environ)
           : errno;
   if (error)
      gt_message("cannot run 'gputap record': %s", strerror(error));

   posix_spawn_file_actions_destroy(&actions);
   posix_spawnattr_destroy(&attributes);
   free(arguments);
   free(self);
   return !error;
}

struct pid_list {
   GT_ARRAY(pid_t) pids;
};

static void
list_pid(void *list, pid_t pid)
{
   need_memory(gt_array_push(&((struct pid_list *)list)->pids, pid));
}

void
program_end(const struct top_program *program)
{
   struct pid_list list = {0};

   /* All are found first, since the children of one that has ended move elsewhere in the tree. */
   if (program->record)
      descendants_visit(program->record, list_pid, &list);
   gt_array_foreach(pid, &list.pids)
      kill(*pid, SIGTERM);
   gt_array_finish(&list.pids);
}

void
program_take_signal(struct top_program *program, const struct signalfd_siginfo *signal)
{
   const int number = (int)signal->ssi_signo;

   if (!program->record)
      return;

   if (number == SIGCHLD) {
      if (waitpid(program->record, &program->wait_status, WNOHANG) > 0)
         program->record = 0;
   } else if (!witness_has_received(&program->witness, number)) {
      kill(program->record, number);
   }
}
