/* SPDX-License-Identifier: MIT */

/*
 * An output that appears whole or not at all. It is written under another name
 * and renamed, so a failure or a signal leaves an earlier file as it was. One
 * can be open at a time. "-", pipes and devices are written directly.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Whether one of the paths leads to the same file. "-" is stdin. */
bool path_is_among(const char *path, char *const *paths, int count);

/* NULL after a message. It refuses to replace one of the inputs. */
FILE *output_open(const char *path, char *const *inputs, int input_count);

/* Without `keep`, the file is dropped. Returns whether it is in place; says why, if it should be.
 */
bool output_close(FILE *file, const char *path, bool keep);

/* Follows `output` if it is a link that is the user's own, or root's. False after a message. */
bool output_follow_links(char output[PATH_MAX]);
