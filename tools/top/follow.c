/* SPDX-License-Identifier: MIT */
#include "top/follow.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock/host.h"
#include "record/parts.h"
#include "tool.h"
#include "top/tail.h"
#include "util/channel.h"
#include "util/roll.h"

#define READING_TIME (100 * GT_MS)
#define SWEEP_ENTRIES 16

struct followed_part {
   uint32_t number;
   struct tail *tail;
};

struct follower {
   char *path;
   struct meter *meter;
   DIR *listing; /* NULL for a single file, which is the one part */

   GT_ARRAY(struct followed_part) parts;
   uint32_t next_number; /* after the highest that was seen */
};

static bool
is_followed(const struct follower *follower, uint32_t number)
{
   gt_array_foreach(part, &follower->parts) {
      if (part->number == number)
         return true;
   }
   return false;
}

/* False if there is no such part, or it cannot be opened. */
static bool
adopt_part(struct follower *follower, uint32_t number)
{
   char *path = parts_path(follower->path, number);
   struct tail *tail = tail_open(path, follower->meter);

   if (!tail && errno != ENOENT) {
      char *text = format("%s, which cannot be read: %m", path);
      meter_add_loss(follower->meter, text);
      free(text);
   }
   free(path);
   if (!tail)
      return false;

   /* Its first packets name its process. */
   tail_read(tail);
   if (tail_is_active(tail) || !tail_is_stale(tail))
      need_memory(gt_array_push(&follower->parts, (struct followed_part){number, tail}));
   else
      tail_close(tail);

   follower->next_number = MAX2(follower->next_number, number + 1);
   return true;
}

static void
adopt_all_parts(struct follower *follower)
{
   uint32_t number;

   for (const struct dirent *entry; (entry = readdir(follower->listing));) {
      if (gt_packets_is_part(entry->d_name, &number) && !is_followed(follower, number))
         adopt_part(follower, number);
   }
}

/* Goes round the folder a few entries at a time, for a part that was wrongly taken to have ended.
 */
static void
sweep(struct follower *follower)
{
   for (unsigned i = 0; i < SWEEP_ENTRIES; i++) {
      const struct dirent *entry = readdir(follower->listing);
      struct stat status;
      uint32_t number;

      if (!entry) {
         rewinddir(follower->listing);
         return;
      }
      if (gt_packets_is_part(entry->d_name, &number) && !is_followed(follower, number) &&
          fstatat(dirfd(follower->listing), entry->d_name, &status, 0) == 0 &&
          !file_time_is_stale(status.st_mtim))
         adopt_part(follower, number);
   }
}

struct follower *
follower_open(const char *path, struct meter *meter)
{
   DIR *listing = opendir(path);
   struct tail *tail = !listing && errno == ENOTDIR ? tail_open(path, meter) : NULL;
   if (!listing && !tail)
      return NULL;

   struct follower *follower = allocate(sizeof(*follower));
   *follower = (struct follower){format("%s", path), meter, listing};
   if (listing) {
      adopt_all_parts(follower);
   } else {
      need_memory(gt_array_push(&follower->parts, (struct followed_part){0, tail}));
      tail_read(tail);
   }
   return follower;
}

void
follower_close(struct follower *follower)
{
   gt_array_foreach(part, &follower->parts)
      tail_close(part->tail);
   gt_array_finish(&follower->parts);

   if (follower->listing)
      closedir(follower->listing);
   free(follower->path);
   free(follower);
}

bool
follower_read(struct follower *follower)
{
   const uint64_t deadline = gt_now() + READING_TIME;
   bool has_more;

   if (follower->listing) {
      while (adopt_part(follower, follower->next_number))
         continue;
      sweep(follower);
   }

   do {
      has_more = false;
      gt_array_foreach(part, &follower->parts)
         has_more |= tail_read(part->tail);
   } while (has_more && gt_now() < deadline);
   return !has_more;
}

void
follower_report(struct follower *follower)
{
   for (uint32_t i = follower->parts.count; i-- > 0;) {
      struct tail *tail = follower->parts.items[i].tail;
      const bool is_active = tail_is_active(tail);

      tail_report(tail, is_active);
      if (follower->listing && !is_active && tail_is_stale(tail)) {
         tail_close(tail);
         follower->parts.items[i] = follower->parts.items[--follower->parts.count];
      }
   }
}

/* A `record` that was killed leaves its socket behind, but nobody listens there. */
static bool
record_is_running(const char *folder)
{
   const int fd = gt_channel_open(folder, GT_ROLL_SOCKET, false);

   if (fd >= 0)
      close(fd);
   return fd >= 0;
}

bool
follower_is_active(struct follower *follower)
{
   if (follower->listing && access(follower->path, F_OK) != 0)
      return false;

   gt_array_foreach(part, &follower->parts) {
      if (tail_is_active(part->tail))
         return true;
   }
   return follower->listing && record_is_running(follower->path);
}

bool
follower_has_seen_a_process(const struct follower *follower)
{
   return follower->next_number || follower->parts.count;
}
