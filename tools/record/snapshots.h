/* SPDX-License-Identifier: MIT */
/* --snapshot-on: a thread that saves the end of the run so far, when a process asks for it. */

#pragma once

#include "util/options.h"

struct snapshots;

/* NULL if none are wanted. Both must outlive it. The other two accept NULL. */
struct snapshots *snapshots_create(const char *folder, const struct gt_options *options);

/* `cause` completes "because ". One that is on its way answers for this too. Thread safe. */
void snapshots_ask(struct snapshots *snapshots, const char *cause);

/* First saves the one that is on its way. */
void snapshots_destroy(struct snapshots *snapshots);
