/* SPDX-License-Identifier: MIT */

/* The whole packets of a trace: of a file, gzipped or not, or of a folder of parts, in order. */
#pragma once

#include <dirent.h>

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

/* The parts in a folder, in order, as scandir() gives them. */
int gt_packets_list_parts(const char *folder, struct dirent ***parts);

/* A path to read, or a file's bytes. */
struct gt_packets_source {
   const char *path;
   struct pb_message bytes; /* all zeroes: read the path */
   bool is_cut;             /* the bytes are known to be only the first */

   /* Unless NULL, it is told of the bytes that the walk is done with, a few MiB at a time. */
   void (*release)(const void *owner, struct pb_message bytes);
   const void *owner;
};

bool gt_packets_walk_from(const struct gt_packets_source *source, gt_packet_visitor *visit,
                          void *data, struct gt_packets_result *result);

/* Whether these bytes begin as a trace does, and as text and other formats do not. */
bool gt_packets_recognise(struct pb_message bytes);
