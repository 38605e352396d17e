/* SPDX-License-Identifier: MIT */
#include "trace/sibling.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "trace/helper.h"
#include "trace/trace.h"
#include "util/patience.h"
#include "util/text.h"

#define PIECE (4u << 20)

struct sibling {
   struct gt_helper helper;
   int fd;
   char *bytes;
   size_t size;
   char path[PATH_MAX];
};

static atomic_uint unwritten;
static _Atomic uint64_t last_progress;

static void
write_out(struct gt_helper *helper)
{
   struct sibling *sibling = container_of(helper, struct sibling, helper);
   size_t done = 0;

   for (ssize_t written = 1; done < sibling->size && written > 0; done += MAX2(written, 0)) {
      last_progress = gt_now();
      written =
         pwrite(sibling->fd, sibling->bytes + done, MIN2(sibling->size - done, PIECE), (off_t)done);
   }

   if (done < sibling->size) {
      const char *why = strerror(errno);

      unlink(sibling->path);
      gt_message(GT_NO_CAPTURE "cannot write %s: %s", sibling->path, why);
      gt_record_loss(GT_LOSS_CAPTURE, 1);
   }
   close(sibling->fd);
   free(sibling->bytes);
   free(sibling);
   unwritten--;
}

bool
gt_sibling_write(int fd, const char *path, char *bytes, size_t size)
{
   struct sibling *sibling = fd >= 0 ? malloc(sizeof(*sibling)) : NULL;

   if (sibling) {
      *sibling = (struct sibling){{"gputap-capture", write_out}, fd, bytes, size};
      snprintf(sibling->path, sizeof(sibling->path), "%s", path);
      last_progress = gt_now();
      unwritten++;
      if (gt_helper_start(&sibling->helper))
         return true;
      unwritten--;
   }

   const int error = errno;
   if (fd >= 0) {
      close(fd);
      unlink(path);
   }
   free(sibling);
   free(bytes);
   errno = error;
   return false;
}

static bool
has_stalled(uint64_t patience)
{
   const uint64_t since = last_progress;
   return gt_now() - since >= patience;
}

bool
gt_siblings_wait(uint64_t patience)
{
   GT_AWAIT(!unwritten || has_stalled(patience), UINT64_MAX);
   return !unwritten;
}

void
gt_siblings_forget(void)
{
   unwritten = 0;
}
