/* SPDX-License-Identifier: MIT */

/* One open file that takes a process's packets. There are several only under --keep-last. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct gt_copy {
   char path[PATH_MAX];
   _Atomic int fd;
   struct stat identity;
   uint64_t size;
};

/* Never replaces a file. -1 and errno. */
int gt_copy_create(const char *path);

/* Takes the descriptor of an empty file, which may be -1. False and errno. */
bool gt_copy_init(struct gt_copy *copy, const char *path, int fd);
void gt_copy_finish(struct gt_copy *copy);

/* Whether some other file has taken its name. */
bool gt_copy_is_displaced(const struct gt_copy *copy);

/*
 * Writes all or nothing after `size`, which the caller advances. Fails unless `spare`
 * more bytes would fit too. False and errno.
 */
bool gt_copy_write(struct gt_copy *copy, const char *data, size_t size, size_t spare);

/* Takes and returns a descriptor, or -1. */
int gt_descriptor_hide(int fd);
