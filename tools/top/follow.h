/* SPDX-License-Identifier: MIT */

/*
 * A recording in progress: the folder of a `record`, or the file of one process. Only the parts of
 * living processes stay open, so those that have come and gone cost nothing.
 */
#pragma once

#include "top/meter.h"

struct follower;

/* NULL and errno. */
struct follower *follower_open(const char *path, struct meter *meter);
void follower_close(struct follower *follower);

/* Feeds the meter with what is new, for a bounded time. Returns whether it has caught up. */
bool follower_read(struct follower *follower);

/* Lists the living processes in the meter's oldest second, and lets go of the others' parts. */
void follower_report(struct follower *follower);

/* Whether a process or `record` may still add to it. */
bool follower_is_active(struct follower *follower);

bool follower_has_seen_a_process(const struct follower *follower);
