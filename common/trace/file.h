/* SPDX-License-Identifier: MIT */

/* Where this process's packets go: a file of its own, or a part in the folder of `record`. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct gt_file {
   char path[PATH_MAX];
   char parts[PATH_MAX]; /* empty outside `record` */
   uint32_t part;        /* unique among the processes of one trace */

   int fd; /* -1 once writing has failed */
   struct stat identity;
   uint64_t size;
};

/* Never replaces a file. Says why when it returns false. */
bool gt_file_init(struct gt_file *file, const char *output);
void gt_file_finish(struct gt_file *file);

/* Appends all of the data or none of it. After a failure, which it reports, it does nothing. */
void gt_file_append(struct gt_file *file, const void *data, size_t size);

/* Creates `output` with its extension replaced by `suffix`; if that exists, with the pid too. */
int gt_file_create_beside(const char *output, const char *suffix, char path[PATH_MAX]);

/*
 * Perfetto numbers GPUs across the whole trace. Offers `key` for number `id`,
 * and replaces it with the key of whichever process asked first.
 */
void gt_file_claim_gpu(const struct gt_file *file, unsigned id, char *key, size_t size);
