/* SPDX-License-Identifier: MIT */

/* The whole packets of a trace: of a file, or of a folder of parts, in order. */
#pragma once

#include <dirent.h>

#include "formats/input.h"
#include "formats/trace/decode.h"

struct gt_packets_result {
   uint64_t packets;
   unsigned files;
   unsigned cut;     /* files that end inside a packet, as after kill -9 */
   unsigned damaged; /* files with something other than a packet in them */
};

/* A packet, and those of its fields that a reader goes by. One that it lacks is all zeroes. */
struct gt_packet {
   struct pb_message bytes;
   uint64_t time;
   uint32_t sequence, machine;
   struct pb_message interned, defaults, compressed;
   struct pb_message payload; /* a slice, an event, a track or a system's description */
   unsigned payload_id;
};

/* False if it is not well formed. The fields before the flaw are then filled in. */
bool gt_packet_parse(struct gt_packet *packet, struct pb_message bytes);

/* Returning false stops the walk. The bytes last only for the call. */
typedef bool gt_packet_visitor(void *data, const struct gt_packet *packet);

/* False, after a message, if the path cannot be read; and false if the visitor stopped it. */
bool gt_packets_walk(const char *path, gt_packet_visitor *visit, void *data,
                     struct gt_packets_result *result);

/*
 * For a file that is still growing: walks a bounded number of the whole packets from `offset`, and
 * moves that past them. False, with no message, at damage, a failed read or the visitor's stop.
 */
bool gt_packets_walk_further(int fd, uint64_t *offset, gt_packet_visitor *visit, void *data);

/* Whether a file of this name is a part, and which. */
bool gt_packets_is_part(const char *name, uint32_t *number);

/* The parts in a folder, in order, as scandir() gives them. */
int gt_packets_list_parts(const char *folder, struct dirent ***parts);

/* The same, for an open input, which may have been gzipped. */
bool gt_packets_walk_from(const struct input *input, gt_packet_visitor *visit, void *data,
                          struct gt_packets_result *result);

/* A walk in steps, over an input whose bytes are all in memory. */
struct gt_packets_cursor {
   const struct input *input;
   gt_packet_visitor *visit;
   void *data;
   struct gt_packets_result *result;

   size_t offset, released;
   bool has_ended;   /* at the end of the bytes, at damage, or by the visitor */
   bool was_stopped; /* by the visitor */
};

struct gt_packets_cursor gt_packets_start(const struct input *input, gt_packet_visitor *visit,
                                          void *data, struct gt_packets_result *result);

/* Walks the packets that start before this offset. */
void gt_packets_advance(struct gt_packets_cursor *cursor, size_t until);

/* Goes on to a later offset, at which a packet starts. */
void gt_packets_skip(struct gt_packets_cursor *cursor, size_t to);
