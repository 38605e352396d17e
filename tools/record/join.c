/* SPDX-License-Identifier: MIT */
#include "record/join.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/trace/packets.h"
#include "record/parts.h"
#include "symbols/annotator.h"
#include "tool.h"
#include "trace/pack.h"

struct join {
   FILE *file;
   struct annotator *annotator;
   uint64_t from;
   bool compresses;
   GT_ARRAY(uint8_t) unpacked;
   bool is_live; /* the parts are still being written */
   bool has_clock_snapshot, is_in_old_segment;
   const char *output;
   struct gaps gaps;
   GT_ARRAY(uint32_t) damaged;
};

static uint64_t
time_of(struct pb_message snapshot)
{
   for (struct pb_field clock; pb_next(&snapshot, &clock);) {
      if (clock.id == PB_SNAPSHOT_CLOCK &&
          pb_find(clock.bytes, PB_CLOCK_ID).number == PB_CLOCK_MONOTONIC)
         return pb_find(clock.bytes, PB_CLOCK_TIME).number;
   }
   return UINT64_MAX;
}

static void
write_packed(struct join *join)
{
   const size_t size = join->unpacked.count;
   if (!size)
      return;

   uint8_t *packed = allocate(size);
   const uint8_t *end =
      gt_pack(packed, join->unpacked.items, size, compress2, Z_DEFAULT_COMPRESSION);

   fwrite(packed, 1, end - packed, join->file);
   join->unpacked.count = 0;
   free(packed);
}

static void
write_bytes(struct join *join, const uint8_t *start, const uint8_t *end, bool is_packed)
{
   if (!is_packed) {
      fwrite_unlocked(start, 1, end - start, join->file);
      return;
   }

   need_memory(gt_array_reserve(&join->unpacked, (uint32_t)(end - start)));
   memcpy(join->unpacked.items + join->unpacked.count, start, end - start);
   join->unpacked.count += end - start;
}

static bool
append_packet(void *data, const struct gt_packet *parsed)
{
   struct join *join = data;
   struct pb_message packet = parsed->bytes;
   const struct pb_field snapshot = pb_find(packet, PB_PACKET_CLOCK_SNAPSHOT);

   /* Each segment begins with one. Perfetto wants them to rise, and the first says enough. */
   if (snapshot.id)
      join->is_in_old_segment = time_of(snapshot.bytes) < join->from;
   if (join->is_in_old_segment || (snapshot.id && join->has_clock_snapshot))
      return true;
   join->has_clock_snapshot |= snapshot.id != 0;

   /* By the snapshot a trace is recognised. */
   const bool is_packed = join->compresses && join->has_clock_snapshot && !snapshot.id;
   uint8_t header[16], *end = header;

   packet = annotator_take(join->annotator, packet);
   pb_varint(&end, PB_TRACE_PACKET << 3 | PB_WIRE_BYTES);
   pb_varint(&end, pb_size(packet));
   write_bytes(join, header, end, is_packed);
   write_bytes(join, packet.at, packet.end, is_packed);
   if (join->unpacked.count >= GT_PACK_SIZE)
      write_packed(join);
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

   join->is_in_old_segment = false;
   if (join->is_live && access(path, F_OK) != 0)
      return true;
   if (!gt_packets_walk(path, append_packet, join, &result))
      return false;
   if (join->is_live)
      return true;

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

   write_packed(join);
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

/* Into a file among the parts first, so that the output appears whole or not at all. */
static bool
write_joined(struct join *join, const char *folder)
{
   char *joined = format("%s/joined", folder);
   struct stat earlier;

   /* A file system that has no modes refuses this, and then there is none to keep. */
   join->file = fopen(joined, "wxe");
   if (join->file && stat(join->output, &earlier) == 0)
      fchmod(fileno(join->file), earlier.st_mode & ACCESSPERMS);

   join->annotator = annotator_create(folder);
   bool done = join->file && append_parts(join, folder);
   if (join->file)
      done &= fclose(join->file) == 0;
   done = done && rename(joined, join->output) == 0;

   const int error = errno;
   if (!done)
      unlink(joined);
   annotator_destroy(join->annotator);
   gaps_finish(&join->gaps);
   gt_array_finish(&join->unpacked);
   free(joined);
   errno = error;
   return done;
}

bool
parts_join(const char *folder, const char *output, uint64_t from, bool compresses)
{
   struct join join = {.from = from, .compresses = compresses, .output = output};
   const bool done = write_joined(&join, folder);

   if (!done) {
      gt_message("cannot write %s: %m; the trace is in %s", output, folder);
   } else if (keep_damaged(&join, folder)) {
      char *destination = format("%s", output);

      *basename(destination) = '\0';
      parts_remove(folder, *destination ? destination : ".");
      free(destination);
   }
   gt_array_finish(&join.damaged);
   return done;
}

bool
parts_save(const char *folder, const char *output, uint64_t from, bool compresses, const char *note)
{
   struct join join = {
      .from = from, .compresses = compresses, .is_live = true, .output = output, .gaps.note = note};
   return write_joined(&join, folder);
}
