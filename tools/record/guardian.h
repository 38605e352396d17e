/* SPDX-License-Identifier: MIT */

/* Switches a thread trace off when its process dies with it armed. See amd/rescue.h. */
#pragma once

/* Listens in the folder of parts, on a thread of its own. NULL, after a message, if it cannot. */
struct guardian *guardian_create(const char *folder);

/* First sees to those that have died. Accepts NULL. */
void guardian_destroy(struct guardian *guardian);
