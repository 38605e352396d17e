/* SPDX-License-Identifier: MIT */

/* The folder in which each process of a run writes its part of the trace. */
#pragma once

#include <stdbool.h>

#include "record/gaps.h"

/* Creates OUTPUT.parts and returns its allocated path, or says why not and returns NULL. */
char *parts_create(const char *output);

/* Allocated. */
char *parts_path(const char *folder, uint32_t number);

/* Creates the first free part from *number on, and leaves its number there. -1 and errno. */
int parts_add(const char *folder, uint32_t *number);

/* Writes them as a part of their own. False after a message. */
bool parts_add_gaps(const char *folder, const struct gaps *gaps);

/* Whether a process could not write all of its part. */
bool parts_are_incomplete(const char *folder);

/* Whether any process has loaded a layer. */
bool parts_exist(const char *folder);

/* The flight recorder's copies of a part; see util/keep.h. -1 or false, and errno. */
int parts_create_copy(const char *folder, uint32_t number, unsigned slot);
bool parts_promote_copy(const char *folder, uint32_t number, unsigned slot);
void parts_drop(const char *folder, uint32_t number, bool only_copies);

/* Removes the folder. Captures are moved to `destination` if there is one, and never deleted. */
void parts_remove(const char *folder, const char *destination);
