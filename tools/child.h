/* SPDX-License-Identifier: MIT */

/* Runs a program to its end, and outlives the signals that are meant for it. */
#pragma once

/* As env(1) uses them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Returns 0 and the wait status, or says why it could not start and returns one of the above. */
int child_run(char **argv, int *wait_status);

/* The exit status that passes the child's on. If a signal killed it, dies of the same. */
int child_pass_on(int wait_status);
