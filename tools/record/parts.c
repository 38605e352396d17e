/* SPDX-License-Identifier: MIT */
#include "record/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/trace/packets.h"
#include "tool.h"
#include "trace/encode.h"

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

char *
parts_path(const char *folder, uint32_t number)
{
   return format("%s/" GT_PART_PREFIX "%u", folder, number);
}

int
parts_add(const char *folder, uint32_t *number)
{
   for (;; ++*number) {
      char *path = parts_path(folder, *number);
      const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

      free(path);
      if (fd >= 0 || errno != EEXIST)
         return fd;
   }
}

bool
parts_add_gaps(const char *folder, const struct gaps *gaps)
{
   if (!gaps->list.count && !gaps->note)
      return true;

   uint32_t number = 0;
   const int fd = parts_add(folder, &number);
   FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;

   if (file)
      gaps_write(gaps, file, number);
   if (file && fclose(file) == 0)
      return true;

   gt_message("cannot write into %s what the trace lacks: %m", folder);
   return false;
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
   const char *output;
   struct gaps gaps;
   GT_ARRAY(uint32_t) damaged;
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

static char *
keepsake_path(const char *output, uint32_t number)
{
   return format("%s.damaged-" GT_PART_PREFIX "%u", output, number);
}

static bool
append_part(struct join *join, const char *path, uint32_t number)
{
   struct gt_packets_result result;
   if (!gt_packets_walk(path, append_packet, join, &result))
      return false;

   if (result.damaged) {
      char *kept = keepsake_path(join->output, number);
      gaps_add(&join->gaps, GAP_DAMAGED, 1, "the rest of a damaged part, which is kept as %s",
               basename(kept));
      need_memory(gt_array_push(&join->damaged, number));
      free(kept);
   } else if (result.cut) {
      gaps_add(&join->gaps, GAP_CUT, 1, "the end of a part that breaks off");
   }
   return true;
}

static bool
append_parts(struct join *join, const char *folder)
{
   struct dirent **parts = NULL;
   const int count = gt_packets_list_parts(folder, &parts);
   uint32_t number = 0;
   bool done = count >= 0;

   for (int i = 0; i < count; i++) {
      number = strtoul(parts[i]->d_name + strlen(GT_PART_PREFIX), NULL, 10);

      char *path = format("%s/%s", folder, parts[i]->d_name);
      done = done && append_part(join, path, number);
      free(path);
      free(parts[i]);
   }
   free(parts);

   gaps_write(&join->gaps, join->file, number + 1);
   return done && !ferror(join->file);
}

static bool
keep_damaged(const struct join *join, const char *folder)
{
   bool done = true;

   gt_array_foreach(number, &join->damaged) {
      char *from = parts_path(folder, *number), *to = keepsake_path(join->output, *number);

      if (rename(from, to) != 0) {
         gt_message("cannot write %s: %m; the damaged part stays in %s", to, folder);
         done = false;
      }
      free(from);
      free(to);
   }
   return done;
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
   struct join join = {.file = fopen(joined, "wxe"), .output = output};
   struct stat earlier;

   /* A file system that has no modes refuses this, and then there is none to keep. */
   if (join.file && stat(output, &earlier) == 0)
      fchmod(fileno(join.file), earlier.st_mode & ACCESSPERMS);

   bool done = join.file && append_parts(&join, folder);
   if (join.file)
      done &= fclose(join.file) == 0;
   done = done && rename(joined, output) == 0;

   if (done && keep_damaged(&join, folder)) {
      *basename(destination) = '\0';
      clear_out(folder, *destination ? destination : ".");
   } else if (!done) {
      gt_message("cannot write %s: %m; the trace is in %s", output, folder);
      unlink(joined);
   }
   gaps_finish(&join.gaps);
   gt_array_finish(&join.damaged);
   free(joined);
   free(destination);
   return done;
}
