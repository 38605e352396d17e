/* SPDX-License-Identifier: MIT */
#include "parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool.h"
#include "trace/encode.h"
#include "trace/packets.h"

char *
parts_create(const char *output)
{
   struct stat existing;
   const bool exists = stat(output, &existing) == 0;
   if (exists && !S_ISREG(existing.st_mode)) {
      gt_message("cannot write %s: it is not a regular file", output);
      return NULL;
   }

   /* Private, and never taken over: what an earlier run left there is somebody's only trace. */
   char *folder = format("%s.parts", output);
   if ((!exists || access(output, W_OK) == 0) && mkdir(folder, 0700) == 0)
      return folder;

   if (errno == EEXIST)
      gt_message("%s exists: another run is using it, or was killed; 'gputap report' reads it, and "
                 "then you can remove it",
                 folder);
   else
      gt_message("cannot write %s: %m", output);
   free(folder);
   return NULL;
}

static bool
holds(const char *folder, const char *name)
{
   char *path = format("%s/%s", folder, name);
   const bool exists = lstat(path, &(struct stat){0}) == 0;

   free(path);
   return exists;
}

bool
parts_exist(const char *folder)
{
   return holds(folder, GT_PART_PREFIX "0");
}

bool
parts_are_incomplete(const char *folder)
{
   return holds(folder, GT_INCOMPLETE_MARK);
}

struct join {
   FILE *file;
   bool has_clock_snapshot;
};

static bool
append_packet(void *data, struct pb_message packet)
{
   struct join *join = data;

   /* Perfetto wants snapshots to rise through the file, and the first says all that is needed. */
   if (pb_find(packet, PB_PACKET_CLOCK_SNAPSHOT).id) {
      if (join->has_clock_snapshot)
         return true;
      join->has_clock_snapshot = true;
   }

   uint8_t header[16], *end = header;
   pb_varint(&end, PB_TRACE_PACKET << 3 | PB_WIRE_BYTES);
   pb_varint(&end, pb_size(packet));
   fwrite_unlocked(header, 1, end - header, join->file);
   fwrite_unlocked(packet.at, 1, pb_size(packet), join->file);
   return true;
}

static bool
is_capture(const char *name)
{
   const char *extension = strrchr(name, '.');
   return extension && strcmp(extension, ".rgp") == 0;
}

/* Removes the folder. Captures are moved to `destination` if there is one, and never deleted. */
static void
clear_out(const char *folder, const char *destination)
{
   DIR *listing = opendir(folder);

   for (const struct dirent *entry; listing && (entry = readdir(listing));) {
      if (!is_capture(entry->d_name)) {
         unlinkat(dirfd(listing), entry->d_name, 0);
      } else if (destination) {
         char *path = format("%s/%s", destination, entry->d_name);
         if (renameat(dirfd(listing), entry->d_name, AT_FDCWD, path) != 0)
            gt_message("cannot write %s: %m; the capture stays in %s", path, folder);
         free(path);
      }
   }
   if (listing)
      closedir(listing);
   rmdir(folder);
}

void
parts_remove(const char *folder)
{
   clear_out(folder, NULL);
}

bool
parts_join(const char *folder, const char *output)
{
   char *joined = format("%s/joined", folder), *destination = format("%s", output);
   struct join join = {.file = fopen(joined, "wxe")};
   struct gt_packets_result result;

   bool done =
      join.file && gt_packets_walk(folder, append_packet, &join, &result) && !ferror(join.file);
   if (join.file)
      done &= fclose(join.file) == 0;
   done = done && rename(joined, output) == 0;

   if (done) {
      clear_out(folder, dirname(destination));
   } else {
      gt_message("cannot write %s: %m; the trace is in %s", output, folder);
      unlink(joined);
   }
   free(joined);
   free(destination);
   return done;
}
