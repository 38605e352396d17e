/* SPDX-License-Identifier: MIT */

/* Finds the files that came with this command, in the build tree or installed. */
#pragma once

#include <stdbool.h>

/*
 * Sets the variables that load the layers into our children, and names an API
 * that this build lacks. Says why when it returns false.
 */
bool layers_enable(void);

/* The allocated path of one of doctor's programs, or NULL. */
char *probe_path(const char *name);
