/* SPDX-License-Identifier: MIT */

/* Local sockets between `record` and the processes that it runs. None of these calls blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define GT_CHANNEL_MAX_FDS 3

/* Listens or connects, in `folder`, or in the abstract namespace if that is NULL. -1 and errno. */
int gt_channel_open(const char *folder, const char *name, bool listens);

bool gt_channel_send(int channel, const void *data, size_t size, const int *fds, unsigned fd_count);

/* False unless a message of this size has come. Descriptors that it lacks are -1. */
bool gt_channel_receive(int channel, void *data, size_t size, int *fds, unsigned fd_count);
