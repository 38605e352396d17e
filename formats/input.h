/* SPDX-License-Identifier: MIT */

/* A file that the user named, as bytes in memory: mapped, and unpacked first if it is gzipped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct input {
   const char *path;
   const uint8_t *data; /* not terminated; never NULL */
   size_t size;
   bool is_folder; /* with no bytes */
   bool is_mapped; /* false for bytes that the caller supplied */
   bool is_cut;    /* gzipped, and the bytes are only those before a cut or damage */

   /* Address space is short, so the bytes are only a trace's first. The whole is in `fd`. */
   bool is_only_head;
   int fd;
};

/* False, after a message and with nothing to close, if it cannot be read. "-" is stdin. */
bool input_open(struct input *input, const char *path);
void input_close(struct input *input);

/*
 * Gives back the memory of bytes that have been read, so that a long file does
 * not stay resident, and counts them as progress. They stay readable. Thread safe.
 * Does nothing for bytes that the caller supplied.
 */
void input_release(const struct input *input, const void *from, size_t size);

/* For the sake of progress: says that all the bytes will be released once more. */
void input_expect_another_pass(const struct input *input);
