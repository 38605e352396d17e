/* SPDX-License-Identifier: MIT */

/* Runs a program to its end, and outlives the signals that are meant for it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* As env(1) uses them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child_ending {
   int wait_status;
   bool has_left_processes; /* that are still running */
};

/*
 * Returns 0, or says why it could not start and returns one of the above. With
 * `waits_for_all` it also outlasts the program's descendants, until a signal comes.
 */
int child_run(char **argv, bool waits_for_all, struct child_ending *ending);

/* From another thread: has child_run() end the program and all its descendants, and return. */
void child_doom(void);

/* As pthread_create(), for a thread that leaves every signal to child_run(). */
int start_deaf_thread(pthread_t *thread, void *(*run)(void *data), void *data);

/* The exit status that passes the child's on. If a signal killed it, dies of the same. */
int child_pass_on(int wait_status);
