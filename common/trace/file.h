/* SPDX-License-Identifier: MIT */

/*
 * Where this process's packets go: a file of its own, or a part in the folder of `record`.
 *
 * A thread of the file's own writes one block at a time, so a disk that hangs
 * holds up neither the collector nor the program.
 *
 * A block is written whole or not at all. The first that fails ends the trace,
 * but a little room is always kept for a last word: every later block goes
 * there, in place of the one before.
 */
#pragma once

#include <limits.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/copy.h"
#include "trace/helper.h"
#include "util/roll.h"

struct gt_file {
   char path[PATH_MAX];
   char parts[PATH_MAX]; /* empty outside `record` */
   uint32_t part;        /* unique among the processes of one trace */
   bool compresses;

   /* Called on the file's thread, while no block comes. It may give one. Set before the first. */
   void (*when_idle)(void);

   /* The collector's. */
   struct gt_helper helper;
   bool has_thread, is_busy;
   uint64_t busy_since;

   /* The thread's while it is busy, and otherwise the collector's. */
   sem_t given, done;
   const char *block;
   size_t block_size;
   bool begins_segment, has_ended;

   struct gt_copy copies[GT_COPIES]; /* a ring; see util/keep.h */
   unsigned oldest, copy_count;
   uint64_t size; /* of all blocks so far, without the last word */
};

/* Never replaces a file. Says why when it returns false. */
bool gt_file_init(struct gt_file *file, const char *output, bool compresses);
void gt_file_finish(struct gt_file *file);

/* Of the idle file, at the end: leaves only the copy that has its name. */
void gt_file_remove_copies(struct gt_file *file);

/* Starts the file's thread, if it can. A write does so too. */
void gt_file_wake(struct gt_file *file);

/* Ends the file's thread until the next write. False if it is busy. */
bool gt_file_rest(struct gt_file *file);

/* Whether the file is idle. Waits until the write in progress is `patience` old. */
bool gt_file_wait(struct gt_file *file, uint64_t patience);

/* Starts a write to the idle file. The data must last until it is idle again. */
void gt_file_give(struct gt_file *file, const void *data, size_t size, bool begins_segment);

/* A file beside the trace, or -1 and errno. `output` is the name that the whole trace will have. */
int gt_file_create_sibling(const struct gt_file *file, const char *output, const char *suffix,
                           char path[PATH_MAX]);

/* As gt_recorder_claim_gpu(), also where `record` is out of reach. */
void gt_file_claim_gpu(const struct gt_file *file, unsigned id, char key[GT_GPU_KEY_SIZE]);
