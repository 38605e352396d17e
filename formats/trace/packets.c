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

/* How much of a mapped file is read before its memory is given back. */
#define RELEASE_SIZE (1u << 20)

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

static enum walk_progress walk_packets(const struct packet_walk *walk, struct pb_message *rest,
                                       const uint8_t *until);

static GT_COLD enum walk_progress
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
      progress = walk_packets(&walk, &packets, packets.end);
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

static void
keep_field(struct gt_packet *packet, const struct pb_field *field)
{
   switch (field->id) {
   case PB_PACKET_RENDER_STAGE:
   case PB_PACKET_TRACK_EVENT:
   case PB_PACKET_TRACK:
   case PB_PACKET_SYSTEM_INFO:
      packet->payload = field->bytes;
      packet->payload_id = field->id;
      break;
   case PB_PACKET_TIMESTAMP:
      packet->time = field->number;
      break;
   case PB_PACKET_SEQUENCE:
      packet->sequence = field->number;
      break;
   case PB_PACKET_MACHINE:
      packet->machine = field->number;
      break;
   case PB_PACKET_INTERNED:
      packet->interned = field->bytes;
      break;
   case PB_PACKET_DEFAULTS:
      packet->defaults = field->bytes;
      break;
   case PB_PACKET_COMPRESSED:
      packet->compressed = field->bytes;
      break;
   }
}

bool
gt_packet_parse(struct gt_packet *packet, struct pb_message bytes)
{
   static const struct gt_packet empty;

   *packet = empty;
   packet->bytes = bytes;

   /* That is how an event begins. */
   pb_take_number(&bytes, PB_PACKET_TIMESTAMP, &packet->time);
   uint64_t number;
   if (pb_take_number(&bytes, PB_PACKET_SEQUENCE, &number))
      packet->sequence = number;
   pb_take_number(&bytes, PB_PACKET_FLAGS, &number);

   for (struct pb_field field; pb_next_inline(&bytes, &field);)
      keep_field(packet, &field);
   return !pb_size(bytes);
}

/* Takes the whole packets that start before `until` off the front of `rest`. */
static enum walk_progress
walk_packets(const struct packet_walk *walk, struct pb_message *rest, const uint8_t *until)
{
   enum walk_progress progress = WANTS_MORE;

   for (struct pb_field field; progress == WANTS_MORE && rest->at < until;) {
      const bool is_packet = *rest->at == PB_PACKET_TAG;
      struct gt_packet packet;

      if (is_packet && !pb_next_inline(rest, &field))
         break;
      if (!is_packet || !gt_packet_parse(&packet, field.bytes) ||
          (packet.compressed.at && walk->is_inside_compressed)) {
         walk->result->damaged++;
         return MET_DAMAGE;
      }

      walk->result->packets++;
      if (packet.compressed.at)
         progress = walk_compressed(*walk, packet.compressed);
      else if (!walk->visit(walk->data, &packet))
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
      progress = walk_packets(walk, &rest, rest.end);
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
   const enum walk_progress progress = walk_packets(&walk, &rest, rest.end);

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

struct gt_packets_cursor
gt_packets_start(const struct input *input, gt_packet_visitor *visit, void *data,
                 struct gt_packets_result *result)
{
   *result = (struct gt_packets_result){.files = 1, .cut = input->is_cut};
   return (struct gt_packets_cursor){input, visit, data, result, .has_ended = !input->size};
}

void
gt_packets_skip(struct gt_packets_cursor *cursor, size_t to)
{
   const struct input *input = cursor->input;

   assert(to <= input->size);
   if (to < cursor->offset)
      return; /* the file has been rewritten since that offset was noted */

   cursor->offset = to;
   cursor->has_ended |= to == input->size;
   if (to - cursor->released >= RELEASE_SIZE || cursor->has_ended) {
      input_release(input, input->data + cursor->released, to - cursor->released);
      cursor->released = to;
   }
}

void
gt_packets_advance(struct gt_packets_cursor *cursor, size_t until)
{
   const struct packet_walk walk = {cursor->visit, cursor->data, cursor->result};
   const struct input *input = cursor->input;

   while (!cursor->has_ended && cursor->offset < until) {
      const uint8_t *start = input->data + cursor->offset;
      const size_t size = MIN2(input->size - cursor->offset, BUFFER_SIZE);
      const size_t step = MIN2(MIN2(until - cursor->offset, RELEASE_SIZE), size);
      struct pb_message window = {start, start + size};
      const enum walk_progress progress = walk_packets(&walk, &window, start + step);

      if (progress == WANTS_MORE && window.at == start)
         count_unread(cursor->result, window);
      cursor->was_stopped = progress == WAS_STOPPED;
      cursor->has_ended = progress != WANTS_MORE || window.at == start;
      gt_packets_skip(cursor, window.at - input->data);
   }
}

bool
gt_packets_walk_from(const struct input *input, gt_packet_visitor *visit, void *data,
                     struct gt_packets_result *result)
{
   if (input->is_folder)
      return gt_packets_walk(input->path, visit, data, result);

   struct gt_packets_cursor cursor = gt_packets_start(input, visit, data, result);

   if (input->is_only_head) {
      lseek(input->fd, 0, SEEK_SET);
      return walk_stream(&(struct packet_walk){visit, data, result}, input->fd, input->path);
   }

   gt_packets_advance(&cursor, input->size);
   return !cursor.was_stopped;
}
