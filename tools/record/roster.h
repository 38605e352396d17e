/* SPDX-License-Identifier: MIT */

/*
 * The processes of a run, as `record` knows them: the other end of util/roll.h.
 *
 * A thread gives each its part. When one is over, it completes the part from the
 * memory that they shared, and works out what the end has cost.
 */
#pragma once

#include "record/gaps.h"
#include "record/snapshots.h"

struct roster;

/* Sets the variable by which the children find it. NULL, after a message, if it cannot listen. */
struct roster *roster_create(const char *folder, const struct gt_options *options,
                             struct snapshots *snapshots);

struct roster_outcome {
   bool is_incomplete; /* a process could not write all of its part */
   bool has_hung;      /* and --kill-on-hang has ended the program */
   uint64_t kept_from; /* the time before which --keep-last keeps no segment */
};

/* Cuts off the processes that still run, and adds what the trace lacks. Accepts NULL. */
struct roster_outcome roster_destroy(struct roster *roster, struct gaps *gaps);
