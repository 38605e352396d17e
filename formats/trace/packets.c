/* SPDX-License-Identifier: MIT */
#include "formats/trace/packets.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/need.h"

/* Also the largest packet. Ours stay below 32 KiB, and Perfetto's own below 1 MiB. */
#define BUFFER_SIZE (4u << 20)

/* The same, for a file that a layer is writing. */
#define STEP_SIZE (256u << 10)

#define MAX_INFLATED_MIB 16

struct packet_walk {
   gt_packet_visitor *visit;
   void *data;
   struct gt_packets_result *result;
   bool is_inside_compressed;
};

enum walk_progress {
   WANTS_MORE,
   MET_DAMAGE,
   WAS_STOPPED,
};

static enum walk_progress walk_packets(const struct packet_walk *walk, struct pb_message *rest);

static enum walk_progress
walk_compressed(struct packet_walk walk, struct pb_message deflated)
{
   static bool has_said;
   unsigned long size = MAX_INFLATED_MIB << 20;
   uint8_t *bytes = malloc(size);
   enum walk_progress progress = MET_DAMAGE;

   need_memory(bytes);
   const int error = uncompress(bytes, &size, deflated.at, pb_size(deflated));
   struct pb_message packets = {bytes, bytes + size};

   walk.is_inside_compressed = true;
   if (!error)
      progress = walk_packets(&walk, &packets);
   if (error == Z_BUF_ERROR && !has_said) {
      gt_message("a compressed packet is refused: it inflates to over %u MiB", MAX_INFLATED_MIB);
      has_said = true;
   }
   if (error || (progress == WANTS_MORE && pb_size(packets))) {
      walk.result->damaged++;
      progress = MET_DAMAGE;
   }
   free(bytes);
   return progress;
}

/* False if it is not well formed. */
static bool
find_compressed(struct pb_message packet, struct pb_message *deflated)
{
   for (struct pb_field field; pb_next(&packet, &field);) {
      if (unlikely(field.id == PB_PACKET_COMPRESSED))
         *deflated = field.bytes;
   }
   return !pb_size(packet);
}

/* Takes the whole packets off the front of `rest`. */
static enum walk_progress
walk_packets(const struct packet_walk *walk, struct pb_message *rest)
{
   enum walk_progress progress = WANTS_MORE;

   for (struct pb_field packet; progress == WANTS_MORE && pb_size(*rest);) {
      const bool is_packet = *rest->at == PB_PACKET_TAG;
      struct pb_message deflated = {0};

      if (is_packet && !pb_next(rest, &packet))
         break;
      if (!is_packet || !find_compressed(packet.bytes, &deflated) ||
          (deflated.at && walk->is_inside_compressed)) {
         walk->result->damaged++;
         return MET_DAMAGE;
      }

      walk->result->packets++;
      if (deflated.at)
         progress = walk_compressed(*walk, deflated);
      else if (!walk->visit(walk->data, packet.bytes))
         return WAS_STOPPED;
   }
   return progress;
}

/* Bytes that hold no whole packet are the start of one, unless no packet is that long. */
static void
count_unread(struct gt_packets_result *result, struct pb_message rest)
{
   if (pb_size(rest) == BUFFER_SIZE)
      result->damaged++;
   else
      result->cut++;
}

static bool
walk_stream(const struct packet_walk *walk, int fd, const char *path)
{
   uint8_t *buffer = malloc(BUFFER_SIZE);
   struct pb_message rest = {buffer, buffer};
   enum walk_progress progress = WANTS_MORE;
   ssize_t got = 1;

   need_memory(buffer);
   while (got > 0 && progress == WANTS_MORE) {
      const size_t kept = pb_size(rest);
      memmove(buffer, rest.at, kept);
      got = TEMP_FAILURE_RETRY(read(fd, buffer + kept, BUFFER_SIZE - kept));
      rest = (struct pb_message){buffer, buffer + kept + MAX2(got, 0)};
      progress = walk_packets(walk, &rest);
   }

   if (got < 0)
      gt_message("cannot read %s: %m", path);
   else if (progress == WANTS_MORE && pb_size(rest))
      count_unread(walk->result, rest);
   free(buffer);
   return got >= 0 && progress != WAS_STOPPED;
}

static bool
walk_file(const struct packet_walk *walk, const char *path)
{
   const int fd = open(path, O_RDONLY | O_CLOEXEC);
   if (fd < 0) {
      gt_message("cannot read %s: %m", path);
      return false;
   }

   walk->result->files++;
   const bool finished = walk_stream(walk, fd, path);
   close(fd);
   return finished;
}

bool
gt_packets_walk_further(int fd, uint64_t *offset, gt_packet_visitor *visit, void *data)
{
   static uint8_t buffer[STEP_SIZE];
   const struct packet_walk walk = {visit, data, &(struct gt_packets_result){0}};
   const ssize_t got = TEMP_FAILURE_RETRY(pread(fd, buffer, sizeof(buffer), (off_t)*offset));
   struct pb_message rest = {buffer, buffer + MAX2(got, 0)};
   const enum walk_progress progress = walk_packets(&walk, &rest);

   *offset += rest.at - buffer;
   return got >= 0 && progress == WANTS_MORE && pb_size(rest) < sizeof(buffer);
}

bool
gt_packets_is_part(const char *name, uint32_t *number)
{
   const size_t prefix = strlen(GT_PART_PREFIX);
   char *end;

   if (strncmp(name, GT_PART_PREFIX, prefix) != 0 || !isdigit((unsigned char)name[prefix]))
      return false;

   *number = strtoul(name + prefix, &end, 10);
   return !*end;
}

static int
is_part(const struct dirent *entry)
{
   return gt_packets_is_part(entry->d_name, &(uint32_t){0});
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
   const struct packet_walk walk = {visit, data, result};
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
   return going;
}

bool
gt_packets_walk_from(const struct input *input, gt_packet_visitor *visit, void *data,
                     struct gt_packets_result *result)
{
   if (input->is_folder)
      return gt_packets_walk(input->path, visit, data, result);

   const struct packet_walk walk = {visit, data, result};
   *result = (struct gt_packets_result){.files = 1, .cut = input->is_cut};

   if (input->is_only_head) {
      lseek(input->fd, 0, SEEK_SET);
      return walk_stream(&walk, input->fd, input->path);
   }

   for (struct pb_message rest = {input->data, input->data + input->size}; pb_size(rest);) {
      struct pb_message window = {rest.at, rest.at + MIN2(pb_size(rest), BUFFER_SIZE)};
      const enum walk_progress progress = walk_packets(&walk, &window);
      if (progress != WANTS_MORE)
         return progress != WAS_STOPPED;

      if (window.at == rest.at) {
         count_unread(result, window);
         break;
      }
      input_release(input, rest.at, window.at - rest.at);
      rest.at = window.at;
   }
   return true;
}
