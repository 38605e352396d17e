/* SPDX-License-Identifier: MIT */
#include "trace/recorder.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "trace/trace.h"
#include "util/patience.h"

static struct gt_mailbox unread;
static struct gt_roll_address address;
struct gt_recorder gt_recorder = {.mailbox = &unread};

/* Takes the descriptor, which may be -1. */
static void *
map(int fd, size_t least, size_t *size)
{
   struct stat status;
   void *memory = MAP_FAILED;

   if (fd >= 0 && fstat(fd, &status) == 0 && (size_t)status.st_size >= least) {
      *size = status.st_size;
      memory = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
   }
   if (fd >= 0)
      close(fd);
   return memory == MAP_FAILED ? NULL : memory;
}

int
gt_recorder_enrol(uint32_t *part)
{
   struct gt_roll_reply reply;
   int fds[GT_ROLL_FDS], connection;

   if (!gt_roll_find(&address) ||
       !gt_roll_ask(&address, (struct gt_roll_request){.wish = GT_ROLL_ENROL}, &reply, fds,
                    &connection))
      return -1;

   uint8_t *mailbox = map(fds[GT_ROLL_MAILBOX], sizeof(unread), &gt_recorder.mapped_size);
   if (mailbox)
      gt_recorder.mailbox = (struct gt_mailbox *)mailbox;
   if (mailbox && gt_recorder.mapped_size == GT_MAILBOX_SIZE + 2 * GT_BUFFER_SIZE)
      gt_recorder.buffers = mailbox + GT_MAILBOX_SIZE;
   gt_recorder.gpus = map(fds[GT_ROLL_GPUS], sizeof(struct gt_gpu_table), &(size_t){0});

   /* Only now, for `record` takes it to mean that the mailbox is mapped. */
   close(connection);
   gt_recorder.pid = reply.pid ? reply.pid : gt_recorder.pid;
   *part = reply.part;
   return fds[GT_ROLL_PART];
}

bool
gt_recorder_ask(enum gt_roll_wish wish, uint32_t part, unsigned slot, int *fd)
{
   const struct gt_roll_request request = {.wish = wish, .part = part, .slot = slot};
   int fds[GT_ROLL_FDS], connection;

   if (!gt_recorder.mapped_size ||
       !gt_roll_ask(&address, request, &(struct gt_roll_reply){0}, fds, &connection))
      return false;

   close(connection);
   *fd = fds[GT_ROLL_PART];
   return true;
}

void
gt_recorder_forget(void)
{
   if (gt_recorder.mailbox != &unread)
      munmap(gt_recorder.mailbox, gt_recorder.mapped_size);
   if (gt_recorder.gpus)
      munmap(gt_recorder.gpus, sizeof(*gt_recorder.gpus));
   gt_recorder = (struct gt_recorder){.mailbox = &unread};
}

void
gt_recorder_claim_gpu(unsigned id, char key[GT_GPU_KEY_SIZE])
{
   struct gt_gpu_slot *slot = &gt_recorder.gpus->slots[id];

   if (!atomic_exchange(&slot->is_taken, true)) {
      memcpy(slot->key, key, GT_GPU_KEY_SIZE - 1);
      slot->is_filled = true;
   } else if (GT_AWAIT(slot->is_filled, GT_LOCK_PATIENCE)) {
      memcpy(key, slot->key, GT_GPU_KEY_SIZE - 1);
   }
}

void
gt_work_begun(void)
{
   atomic_fetch_add_explicit(&gt_recorder.mailbox->begun, 1, memory_order_relaxed);
}
