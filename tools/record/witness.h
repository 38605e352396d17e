/* SPDX-License-Identifier: MIT */

/*
 * A signal does not say whether it was sent to one process or to its group. So an idle
 * process of ours sits in the group: what it has received too, the program has as well.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
   pid_t pid; /* -1 if it could not be started */
   int channel;
};

/* The signals must be blocked. It blanks `argv`, which is main's, in its own process. */
void witness_init(struct witness *witness, char **argv);
void witness_finish(struct witness *witness);

bool witness_has_received(const struct witness *witness, int number);
