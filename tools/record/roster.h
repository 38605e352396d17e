/* SPDX-License-Identifier: MIT */

/*
 * The processes of a run, as `record` knows them: the other end of util/roll.h.
 *
 * A thread gives each its part. When one is over, it completes the part from the
 * memory that they shared, and works out what the end has cost.
 */
#pragma once

#include "record/gaps.h"

struct roster;

/* Sets the variable by which the children find it. NULL, after a message, if it cannot listen. */
struct roster *roster_create(const char *folder);

/*
 * Cuts off the processes that still run, and adds what the trace lacks. Accepts NULL.
 * Returns whether one of them could not write all of its part.
 */
bool roster_destroy(struct roster *roster, struct gaps *gaps);
