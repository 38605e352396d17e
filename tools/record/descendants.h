/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/types.h>

/* Parents before their children, as /proc shows them at the moment. */
void descendants_visit(pid_t parent, void (*visit)(void *data, pid_t pid), void *data);
