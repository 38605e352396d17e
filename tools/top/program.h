/* SPDX-License-Identifier: MIT */

/* The `gputap record` that runs the program for `top`. */
#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include "record/witness.h"
#include "top/transcript.h"

struct top_program {
   char **arguments;   /* for `record`: the user's flags, "--" and the program; the end of main's */
   const char *output; /* that those flags name; NULL to keep no trace */

   char *trace, *parts;
   char *scratch; /* the folder of a trace that is not kept */

   pid_t record; /* 0 once it has ended */
   int wait_status;
   struct witness witness;
};

/* Finds the paths. False, after a message and with nothing to finish, if it cannot. */
bool program_init(struct top_program *program, char **arguments, const char *output);
void program_finish(struct top_program *program);

/*
 * The signals that may be passed on must be blocked, and `mask` is what the program is to have.
 * With a transcript, that takes the terminal's place. False after a message.
 */
bool program_start(struct top_program *program, const sigset_t *mask,
                   const struct transcript *transcript);

/* Asks all of the program's processes to end. `record` then finishes the trace. */
void program_end(const struct top_program *program);

/* Notices its end, or passes the signal on unless the program has received it too. */
void program_take_signal(struct top_program *program, const struct signalfd_siginfo *signal);
