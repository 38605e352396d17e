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

/* Returning false stops the walk. The bytes last only for the call. */
typedef bool gt_packet_visitor(void *data, struct pb_message packet);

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
