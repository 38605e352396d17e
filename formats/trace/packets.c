/* SPDX-License-Identifier: MIT */
#include "formats/trace/packets.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "util/text.h"

/* Also the largest packet. Ours stay below 32 KiB, and Perfetto's own below 1 MiB. */
#define BUFFER_SIZE (4u << 20)
#define PACKET_TAG (PB_TRACE_PACKET << 3 | PB_WIRE_BYTES)

/* Our traces start with it. Perfetto's own put their configuration first. */
#define MAX_PACKETS_BEFORE_SNAPSHOT 16

struct packet_walk {
   gt_packet_visitor *visit;
   void *data;
   struct gt_packets_result *result;
   uint8_t *buffer;
};

static bool
is_well_formed(struct pb_message packet)
{
   for (struct pb_field field; pb_next(&packet, &field);)
      continue;
   return pb_size(packet) == 0;
}

enum walk_progress {
   WANTS_MORE,
   MET_DAMAGE,
   WAS_STOPPED,
};

/* Takes the whole packets off the front of `rest`. */
static enum walk_progress
walk_packets(const struct packet_walk *walk, struct pb_message *rest)
{
   for (struct pb_field packet; pb_size(*rest);) {
      const bool is_packet = *rest->at == PACKET_TAG;
      if (is_packet && !pb_next(rest, &packet))
         break;
      if (!is_packet || !is_well_formed(packet.bytes)) {
         walk->result->damaged++;
         return MET_DAMAGE;
      }

      walk->result->packets++;
      if (!walk->visit(walk->data, packet.bytes))
         return WAS_STOPPED;
   }
   return WANTS_MORE;
}

static bool
walk_stream(const struct packet_walk *walk, gzFile file, const char *path)
{
   struct pb_message rest = {walk->buffer, walk->buffer};

   for (int got = 1; got > 0;) {
      const size_t kept = pb_size(rest);
      memmove(walk->buffer, rest.at, kept);
      got = gzread(file, walk->buffer + kept, BUFFER_SIZE - kept);
      rest = (struct pb_message){walk->buffer, walk->buffer + kept + MAX2(got, 0)};

      const enum walk_progress progress = walk_packets(walk, &rest);
      if (progress != WANTS_MORE)
         return progress != WAS_STOPPED;
   }

   int error;
   gzerror(file, &error);
   if (error == Z_ERRNO) {
      gt_message("cannot read %s: %m", path);
      return false;
   }

   if (pb_size(rest) == BUFFER_SIZE || (error != Z_OK && error != Z_BUF_ERROR))
      walk->result->damaged++;
   else if (pb_size(rest) || error == Z_BUF_ERROR)
      walk->result->cut++;
   return true;
}

static bool
walk_file(const struct packet_walk *walk, const char *path)
{
   gzFile file = gzopen(path, "rbe");
   if (!file) {
      gt_message("cannot read %s: %m", path);
      return false;
   }

   walk->result->files++;
   const bool finished = walk_stream(walk, file, path);
   gzclose(file);
   return finished;
}

static int
is_part(const struct dirent *entry)
{
   const size_t prefix = strlen(GT_PART_PREFIX);
   return strncmp(entry->d_name, GT_PART_PREFIX, prefix) == 0 &&
          prefix + strspn(entry->d_name + prefix, "0123456789") == strlen(entry->d_name);
}

int
gt_packets_list_parts(const char *folder, struct dirent ***parts)
{
   return scandir(folder, parts, is_part, versionsort);
}

bool
gt_packets_walk(const char *path, gt_packet_visitor *visit, void *data,
                struct gt_packets_result *result)
{
   const struct packet_walk walk = {visit, data, result, malloc(BUFFER_SIZE)};
   if (!walk.buffer) {
      gt_message("out of memory");
      return false;
   }

   *result = (struct gt_packets_result){0};

   struct dirent **parts = NULL;
   const int part_count = gt_packets_list_parts(path, &parts);
   bool going = part_count >= 0 || walk_file(&walk, path);

   for (int i = 0; i < part_count; i++) {
      char part[PATH_MAX + NAME_MAX + 1];
      snprintf(part, sizeof(part), "%s/%s", path, parts[i]->d_name);
      going = going && walk_file(&walk, part);
      free(parts[i]);
   }

   free(parts);
   free(walk.buffer);
   return going;
}

bool
gt_packets_walk_from(const struct gt_packets_source *source, gt_packet_visitor *visit, void *data,
                     struct gt_packets_result *result)
{
   if (!source->bytes.at)
      return gt_packets_walk(source->path, visit, data, result);

   const struct packet_walk walk = {visit, data, result};
   *result = (struct gt_packets_result){.files = 1, .cut = source->is_cut};

   for (struct pb_message rest = source->bytes; pb_size(rest);) {
      struct pb_message window = {rest.at, rest.at + MIN2(pb_size(rest), BUFFER_SIZE)};
      const enum walk_progress progress = walk_packets(&walk, &window);
      if (progress != WANTS_MORE)
         return progress != WAS_STOPPED;

      if (window.at == rest.at) {
         ++*(pb_size(window) == BUFFER_SIZE ? &result->damaged : &result->cut);
         break;
      }
      if (source->release)
         source->release(source->owner, (struct pb_message){rest.at, window.at});
      rest.at = window.at;
   }
   return true;
}

/*
 * An empty line is a packet's tag, and much text parses as fields, 'P' as a
 * sequence id. So this asks for the clock snapshot that every trace needs.
 */
bool
gt_packets_recognise(struct pb_message bytes)
{
   struct pb_field packet;

   for (unsigned i = 0; i < MAX_PACKETS_BEFORE_SNAPSHOT; i++) {
      if (!pb_size(bytes) || *bytes.at != PACKET_TAG || !pb_next(&bytes, &packet) ||
          !is_well_formed(packet.bytes))
         return false;

      const struct pb_message snapshot = pb_find(packet.bytes, PB_PACKET_CLOCK_SNAPSHOT).bytes;
      const struct pb_message clock = pb_find(snapshot, PB_SNAPSHOT_CLOCK).bytes;
      if (pb_find(clock, PB_CLOCK_ID).number && pb_find(clock, PB_CLOCK_TIME).id)
         return is_well_formed(snapshot) && is_well_formed(clock);
   }
   return false;
}
