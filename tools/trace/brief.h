/* SPDX-License-Identifier: MIT */

/* For `record`. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether the trace has a GPU slice or a loss. It reads no further than the first. */
bool trace_holds_work(const char *path);

/* Prints a short report, from one pass. False after a message. */
bool trace_print_brief(const char *path, FILE *out);
