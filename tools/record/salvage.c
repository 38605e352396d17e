/* SPDX-License-Identifier: MIT */
#include "record/salvage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the file begins, in all that the process has written. */
static uint64_t
start_of(const struct stat *part, const struct gt_mailbox *mailbox)
{
   uint64_t start = 0;

   /* A deleted copy's inode may have gone to a newer one. */
   for (unsigned i = 0; i < GT_COPIES; i++) {
      if (mailbox->copies[i].inode == part->st_ino)
         start = MAX2(start, mailbox->copies[i].offset);
   }
   return start;
}

static bool
append_buffer(int part, int memory, const struct gt_mailbox *mailbox, unsigned index)
{
   static char bytes[GT_BUFFER_SIZE];
   const uint64_t offset = mailbox->blocks[index].offset, size = mailbox->blocks[index].size;
   struct stat status;

   if (fstat(part, &status) != 0)
      return false;

   /* Without room for the buffers, the mailbox is on its own. */
   const uint64_t end = start_of(&status, mailbox) + status.st_size;
   if (lseek(memory, 0, SEEK_END) == GT_MAILBOX_SIZE || size > GT_BUFFER_SIZE || end < offset ||
       end >= offset + size)
      return true;

   const size_t rest = offset + size - end;
   const off_t from = GT_MAILBOX_SIZE + (off_t)index * GT_BUFFER_SIZE + (off_t)(end - offset);
   return pread(memory, bytes, rest, from) == (ssize_t)rest &&
          pwrite(part, bytes, rest, status.st_size) == (ssize_t)rest;
}

bool
salvage_part(const char *path, int memory, const struct gt_mailbox *mailbox)
{
   const int part = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
   const unsigned older = mailbox->blocks[1].offset < mailbox->blocks[0].offset;
   const bool is_complete = part >= 0 && append_buffer(part, memory, mailbox, older) &&
                            append_buffer(part, memory, mailbox, !older);

   if (part >= 0)
      close(part);
   return is_complete;
}
