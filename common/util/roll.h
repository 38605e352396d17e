/* SPDX-License-Identifier: MIT */

/*
 * How a process enrols with `record`, and the memory that they then share.
 *
 * It needs no writable folder. `record` listens both in the abstract namespace,
 * which a process reaches under any uid, and among the parts, which it reaches
 * from any network namespace. The answer is the open part and two memory files.
 *
 * The layouts are the same for 32-bit and 64-bit processes.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/keep.h"

/* Holds a struct gt_roll_key. Not for users. */
#define GT_ROLL_VARIABLE "GPUTAP_RECORDER"
#define GT_ROLL_SOCKET "roll"
#define GT_ROLL_WORD 16

/* Anyone may connect to an abstract socket, or take its name. So each end has a password. */
struct gt_roll_key {
   char request[GT_ROLL_WORD], reply[GT_ROLL_WORD];
   char socket[2 * GT_ROLL_WORD];
};

enum gt_roll_wish {
   GT_ROLL_ENROL,
   GT_ROLL_RECORD, /* an inner `record`, which takes its processes for itself */

   /* For a process that cannot write into the folder; see util/keep.h. */
   GT_ROLL_CREATE_COPY,
   GT_ROLL_PROMOTE_COPY,
};

struct gt_roll_request {
   char password[GT_ROLL_WORD];
   uint32_t wish;
   uint32_t part, slot; /* of a copy */
   char name[64];
};

struct gt_roll_reply {
   char password[GT_ROLL_WORD];
   uint32_t part;
   int32_t pid; /* as `record` sees it, from outside any namespace */
};

/* A reply lacks those from the first on that could not be made. */
enum {
   GT_ROLL_PART,
   GT_ROLL_MAILBOX,
   GT_ROLL_GPUS,
   GT_ROLL_FDS,
};

#define GT_BUFFER_SIZE (4u << 20)
#define GT_CAUSE_SIZE 256

/*
 * One process's. The writer's two buffers follow at GT_MAILBOX_SIZE, unless a
 * file-size limit forbids it. From them `record` completes the part of a
 * process that ends without warning.
 */
struct gt_mailbox {
   /* Batches, commands and counts of losses: those that the process has, and has written. */
   _Alignas(64) _Atomic uint64_t begun;
   _Alignas(64) _Atomic uint64_t written;

   struct gt_block {
      _Alignas(8) _Atomic uint64_t offset; /* in all that the process has written */
      _Alignas(8) _Atomic uint64_t size;
   } blocks[2];

   /* The offset at which each copy of the part begins. */
   struct gt_copy_start {
      _Alignas(8) _Atomic uint64_t inode;
      _Alignas(8) _Atomic uint64_t offset;
   } copies[GT_COPIES];

   _Alignas(8) _Atomic uint64_t alive_at; /* the collector's latest round */

   char snapshot_cause[GT_CAUSE_SIZE];
   atomic_uint snapshots; /* that the process has asked for */
   atomic_uint has_hung;  /* and is to be killed */

   atomic_uint is_incomplete; /* the part could take no more */
   atomic_uint has_last_word; /* but it says so */
   atomic_uint is_exiting;
   atomic_uint is_cut; /* by `record`, which takes nothing more */
};

#define GT_MAILBOX_SIZE 4096
#define GT_MAX_GPUS 64
#define GT_GPU_KEY_SIZE 280

/* All processes'. Perfetto numbers GPUs across the whole trace. */
struct gt_gpu_table {
   struct gt_gpu_slot {
      atomic_uint is_taken, is_filled;
      char key[GT_GPU_KEY_SIZE];
   } slots[GT_MAX_GPUS];
};

struct gt_roll_address {
   struct gt_roll_key key;
   char folder[PATH_MAX];
};

/* From the variables. False outside `record`. */
bool gt_roll_find(struct gt_roll_address *address);

/* Fills in the password and the name. False if `record` gives no answer within a few seconds. */
bool gt_roll_ask(const struct gt_roll_address *address, struct gt_roll_request request,
                 struct gt_roll_reply *reply, int fds[GT_ROLL_FDS], int *connection);
