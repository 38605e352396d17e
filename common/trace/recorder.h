/* SPDX-License-Identifier: MIT */

/* This process's side of its link with `record`; see util/roll.h. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "util/roll.h"

struct gt_recorder {
   struct gt_mailbox *mailbox; /* never NULL: without `record`, nobody reads it */
   uint8_t *buffers;           /* or NULL */
   struct gt_gpu_table *gpus;  /* or NULL */
   pid_t pid;                  /* unique in the trace, even across pid namespaces */
   size_t mapped_size;
};

extern struct gt_recorder gt_recorder __attribute__((visibility("hidden")));

/* Returns the open part and its number, or -1 if no `record` gives one. */
int gt_recorder_enrol(uint32_t *part);

/* Has `record` create or promote a copy of the part. Only the first gives a descriptor. */
bool gt_recorder_ask(enum gt_roll_wish wish, uint32_t part, unsigned slot, int *fd);

/* In a forked child. `record` knows that a process is over by its mapping having gone. */
void gt_recorder_forget(void);

/* Offers `key` for GPU number `id`, and replaces it with that of whichever process asked first. */
void gt_recorder_claim_gpu(unsigned id, char key[GT_GPU_KEY_SIZE]);
