/* SPDX-License-Identifier: MIT */

/* The folder in which each process of a run writes its part of the trace. */
#pragma once

#include <stdbool.h>

#include "record/gaps.h"

/* Creates OUTPUT.parts and returns its allocated path, or says why not and returns NULL. */
char *parts_create(const char *output);

/* Allocated. */
char *parts_path(const char *folder, uint32_t number);

/* Creates the first part from *number on that is free, and leaves its number there. -1 and errno.
 */
int parts_add(const char *folder, uint32_t *number);

/* Writes them as a part of their own. False after a message. */
bool parts_add_gaps(const char *folder, const struct gaps *gaps);

/*
 * Joins the parts into `output`, moves any captures and damaged parts beside it and removes the
 * folder. After a failure, which it reports, the folder is left as it was.
 */
bool parts_join(const char *folder, const char *output);

/* Whether a process could not write all of its part. */
bool parts_are_incomplete(const char *folder);

/* Whether any process has loaded a layer. */
bool parts_exist(const char *folder);

void parts_remove(const char *folder);
