/* SPDX-License-Identifier: MIT */

/* Shows a recording second by second, until it ends or the user has seen enough. */
#pragma once

#include <stdbool.h>

struct top_request {
   bool is_batch;
   const char *subject; /* for the title */

   /* To run a program, as in struct top_program; NULL to follow the subject. */
   char **record_arguments;
   const char *output;
};

/* Each returns the exit status, or dies of the signal that ended the program or the following. */
int top_run_program(const struct top_request *request);
int top_follow(const struct top_request *request);
