/* SPDX-License-Identifier: MIT */

/* Files beside the trace. Each is written by a thread of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the descriptor and the allocated bytes. False and errno. */
bool gt_sibling_write(int fd, const char *path, char *bytes, size_t size);

/* Whether all are written. Waits for as long as no write takes more than `patience`. */
bool gt_siblings_wait(uint64_t patience);

/* In a forked child. */
void gt_siblings_forget(void);
