/* SPDX-License-Identifier: MIT */

/* Runs shell commands under `gputap record`, one at a time, and keeps their output aside. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct bench_shell {
   char *folder;
   char *trace, *output; /* of the last command */

   sigset_t awaited, original;
   int interruption; /* the signal that has asked us to stop, or 0 */
};

/* Blocks the signals that would end us. False, after a message and with nothing to finish. */
bool bench_shell_init(struct bench_shell *shell);

/* Removes its files. */
void bench_shell_finish(struct bench_shell *shell);

/* Returns the command's status as a shell would give it. A signal to us is passed on to it. */
int bench_shell_run(struct bench_shell *shell, const char *command);

/* Copies all that the last command printed to stderr. */
void bench_shell_show_output(const struct bench_shell *shell);
