/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

/* Prints the last second of a recording that has ended. False after a message. */
bool top_print_ended(const char *path, const char *subject);
